#pragma once

// The files of a checkpoint. Each function throws `CheckpointError`, naming the file.
//
//     yoke-checkpoint            text: the version, the generation, the number of ranks, and the data's names
//     generation-G/rank-R.data   that rank's pieces one after another, then a table of them, then a footer

#include <yoke/mpi/checkpoint.hpp>

#include <cstdio>

namespace yoke::mpi::detail {

struct Manifest {
    struct Item {
        std::string name;
        std::string description;
    };

    std::uint64_t generation = 0;
    int ranks = 0;
    std::vector<Item> items;

    [[nodiscard]] static bool exists(const std::filesystem::path& folder);
    static Manifest read(const std::filesystem::path& folder);
    /// Makes it the folder's checkpoint in one step, then removes the other generations.
    void commit(const std::filesystem::path& folder) const;
    [[nodiscard]] std::filesystem::path data_file(const std::filesystem::path& folder, int rank) const;
    /// Goes into the checksum of a rank's table, so that its file cannot pass for any other.
    [[nodiscard]] std::uint64_t seal(int rank) const;
};

/// Makes an empty generation that no manifest names, and returns its number. Removes what failed saves have left.
std::uint64_t start_generation(const std::filesystem::path& folder);

/// One piece of data in a rank's file.
struct Record {
    std::uint64_t item; ///< Its place in the manifest.
    std::uint64_t index;
    std::uint64_t offset;
    std::uint64_t bytes;
    std::uint64_t checksum;
};

class File {
public:
    File(std::filesystem::path path, const char* mode);

    void write(std::span<const std::byte> bytes);
    void read(std::span<std::byte> bytes);
    void seek(std::uint64_t offset);
    /// Returns once the disk has what was written.
    void sync();
    [[noreturn]] void refuse_as_damaged() const;
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    struct Close {
        void operator()(std::FILE* stream) const { std::fclose(stream); }
    };

    [[noreturn]] void fail(std::string_view action) const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Close> stream_;
};

class DataWriter {
public:
    explicit DataWriter(const std::filesystem::path& path) : file_{path, "wb"} {}

    void add(std::uint64_t item, std::uint64_t index, const Memory& memory);
    void finish(std::uint64_t seal);

private:
    File file_;
    std::vector<Record> table_;
    std::uint64_t size_ = 0;
};

class DataReader {
public:
    explicit DataReader(const std::filesystem::path& path) : file_{path, "rb"} {}

    std::vector<Record> read_table(std::uint64_t seal);
    void verify(const Record& record);
    void load(const Record& record, const Memory& memory);

private:
    File file_;
};

} // namespace yoke::mpi::detail
