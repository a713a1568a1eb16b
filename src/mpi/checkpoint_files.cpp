#include "checkpoint_files.hpp"

#include "bytes.hpp"

#include <fmt/format.h>

#include <charconv>
#include <iomanip>
#include <sstream>

namespace yoke::mpi::detail {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr std::size_t largest_manifest = std::size_t{64} << 20;
constexpr std::string_view manifest_name = "yoke-checkpoint";
constexpr std::string_view generation_prefix = "generation-";

struct Footer {
    std::uint64_t version; ///< It also tells another byte order.
    std::uint64_t records;
    std::uint64_t table_checksum;
};

/// A checksum that does not depend on how the bytes are cut into pieces.
class RunningChecksum {
public:
    void add(std::span<const std::byte> bytes) {
        for (; !bytes.empty() && filled_ > 0; bytes = bytes.subspan(1)) add(bytes.front());
        const std::size_t whole = bytes.size() - bytes.size() % word_.size();
        hash_ = checksum(bytes.first(whole), hash_);
        for (const std::byte byte : bytes.subspan(whole)) add(byte);
    }
    [[nodiscard]] std::uint64_t value() const { return checksum(std::span{word_}.first(filled_), hash_); }

private:
    void add(std::byte byte) {
        word_[filled_++] = byte;
        filled_ %= word_.size();
        if (filled_ == 0) hash_ = checksum(word_, hash_);
    }

    std::uint64_t hash_ = 1;
    std::array<std::byte, sizeof(std::uint64_t)> word_{};
    std::size_t filled_ = 0;
};

fs::path generation_folder(const fs::path& folder, std::uint64_t generation) {
    return folder / fmt::format("{}{}", generation_prefix, generation);
}

std::vector<std::uint64_t> generations_in(const fs::path& folder) {
    std::vector<std::uint64_t> generations;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(generation_prefix)) continue;
        std::uint64_t generation = 0;
        std::from_chars(name.data() + generation_prefix.size(), name.data() + name.size(), generation);
        if (generation_folder({}, generation) == name) generations.push_back(generation);
    }
    return generations;
}

/// Removes only what a checkpoint writes, in case the folder has other uses. What is left harms nothing.
void remove_generation(const fs::path& generation) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator{generation, ignored}) {
        const fs::path& file = entry.path();
        const bool is_data = file.extension() == ".data" && file.filename().string().starts_with("rank-");
        if (is_data || OutputFile::is_draft(file)) fs::remove(file, ignored);
    }
    if (fs::is_directory(generation, ignored)) fs::remove(generation, ignored);
}

/// The manifest that names `generation` must be on the disk before any other goes.
void keep_only(const fs::path& folder, std::uint64_t generation) {
    sync_folder(folder);
    for (const std::uint64_t other : generations_in(folder)) {
        if (other != generation) remove_generation(generation_folder(folder, other));
    }
}

[[noreturn]] void refuse_as_damaged(const InputFile& file) {
    throw FileError{file.path(), 0, "the file is damaged or cut short"};
}

} // namespace

bool Manifest::exists(const fs::path& folder) {
    return fs::exists(folder / manifest_name);
}

Manifest Manifest::read(const fs::path& folder) {
    InputFile file = InputFile::regular(folder / manifest_name);
    std::istringstream input{file.read_text(largest_manifest)};
    input.imbue(std::locale::classic());
    const auto next_is = [&](std::string_view expected) {
        std::string word;
        return input >> word && word == expected;
    };

    int version = 0;
    if (!next_is(manifest_name) || !(input >> version)) refuse_as_damaged(file);
    if (version != format_version) {
        throw FileError{
            file.path(), 1,
            fmt::format("it has version {} of the format, and this Yoke reads version {}", version, format_version)};
    }
    Manifest manifest;
    std::size_t count = 0;
    if (!(next_is("generation") && input >> manifest.generation && next_is("ranks") && input >> manifest.ranks &&
          next_is("items") && input >> count))
        refuse_as_damaged(file);
    for (Item item;
         manifest.items.size() < count && input >> std::quoted(item.name) >> std::quoted(item.description);) {
        manifest.items.push_back(item);
    }
    if (!next_is("end") || manifest.ranks < 1) refuse_as_damaged(file);
    return manifest;
}

void Manifest::commit(const fs::path& folder) const {
    std::ostringstream text;
    text << fmt::format("{} {}\ngeneration {}\nranks {}\nitems {}\n", manifest_name, format_version, generation, ranks,
                        items.size());
    for (const Item& item : items) text << std::quoted(item.name) << ' ' << std::quoted(item.description) << '\n';
    text << "end\n";
    if (text.view().size() > largest_manifest) throw FileError{folder, 0, "the data's names take more than 64 MiB"};

    sync_folder(folder); // the generation's own name
    OutputFile file{folder / manifest_name};
    file.write(text.view());
    file.commit();
    keep_only(folder, generation);
}

fs::path Manifest::data_file(const fs::path& folder, int rank) const {
    return generation_folder(folder, generation) / fmt::format("rank-{}.data", rank);
}

std::uint64_t Manifest::seal(int rank) const {
    return hash_of(generation, ranks, rank);
}

std::uint64_t start_generation(const fs::path& folder) {
    fs::create_directories(folder);
    std::uint64_t generation = 1;
    for (const std::uint64_t other : generations_in(folder)) generation = std::max(generation, other + 1);
    try {
        const std::uint64_t kept = Manifest::exists(folder) ? Manifest::read(folder).generation : 0;
        if (kept == 0 || fs::exists(generation_folder(folder, kept))) keep_only(folder, kept);
    } catch (const FileError&) { // NOLINT(bugprone-empty-catch): a manifest that cannot be read may name any
    }
    fs::create_directory(generation_folder(folder, generation));
    return generation;
}

void DataWriter::add(std::uint64_t item, std::uint64_t index, const Memory& memory) {
    RunningChecksum sum;
    for_each_run(memory, [&](std::span<const std::byte> run) {
        file_.write(run);
        sum.add(run);
    });
    table_.push_back({item, index, size_, bytes_of(*memory.layout), sum.value()});
    size_ += table_.back().bytes;
}

void DataWriter::finish(std::uint64_t seal) {
    const auto table = std::as_bytes(std::span{table_});
    const Footer footer{format_version, table_.size(), checksum(table, seal)};
    file_.write(table);
    file_.write(std::as_bytes(std::span{&footer, 1}));
    file_.commit();
}

void DataReader::read(std::span<std::byte> bytes) {
    if (file_.read(bytes) < bytes.size()) refuse_as_damaged(file_);
}

std::vector<Record> DataReader::read_table(std::uint64_t seal) {
    Footer footer{};
    const std::uint64_t size = *file_.size();
    if (size < sizeof footer) refuse_as_damaged(file_);
    const std::uint64_t end = size - sizeof footer;
    file_.seek(end);
    read(std::as_writable_bytes(std::span{&footer, 1}));
    if (footer.version != format_version || footer.records > end / sizeof(Record)) refuse_as_damaged(file_);

    std::vector<Record> table(footer.records);
    const auto bytes = std::as_writable_bytes(std::span{table});
    file_.seek(end - bytes.size());
    read(bytes);
    if (checksum(bytes, seal) != footer.table_checksum) refuse_as_damaged(file_);
    return table;
}

void DataReader::verify(const Record& record) {
    std::vector<std::byte> buffer(std::min<std::uint64_t>(record.bytes, 1 << 20));
    RunningChecksum sum;
    file_.seek(record.offset);
    for (std::uint64_t left = record.bytes; left > 0;) {
        const auto piece = std::span{buffer}.first(std::min<std::uint64_t>(left, buffer.size()));
        read(piece);
        sum.add(piece);
        left -= piece.size();
    }
    if (sum.value() != record.checksum) refuse_as_damaged(file_);
}

void DataReader::load(const Record& record, const Memory& memory) {
    file_.seek(record.offset);
    for_each_run(memory, [&](std::span<std::byte> run) { read(run); });
}

} // namespace yoke::mpi::detail
