#pragma once

// The files of a checkpoint. Each function throws `FileError`.
//
//     yoke-checkpoint            text: the version, the generation, the number of ranks, and the data's names
//     generation-G/rank-R.data   that rank's pieces one after another, then a table of them, then a footer

#include <yoke/files.hpp>
#include <yoke/mpi/checkpoint.hpp>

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

class DataWriter {
public:
    explicit DataWriter(const std::filesystem::path& path) : file_{path} {}

    void add(std::uint64_t item, std::uint64_t index, const Memory& memory);
    void finish(std::uint64_t seal);

private:
    OutputFile file_;
    std::vector<Record> table_;
    std::uint64_t size_ = 0;
};

class DataReader {
public:
    explicit DataReader(const std::filesystem::path& path) : file_{InputFile::regular(path)} {}

    std::vector<Record> read_table(std::uint64_t seal);
    void verify(const Record& record);
    void load(const Record& record, const Memory& memory);

private:
    void read(std::span<std::byte> bytes);

    InputFile file_;
};

} // namespace yoke::mpi::detail
