#include "program.hpp"

#include "limits.hpp"

#include <yoke/files.hpp>

#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <optional>

namespace yoke::upmem {
namespace {

template <class T>
std::optional<T> record_at(Program::Image image, std::size_t offset) {
    if (offset > image.size() || sizeof(T) > image.size() - offset) return std::nullopt;
    T record;
    std::memcpy(&record, &image[offset], sizeof(T));
    return record;
}

/// UPMEM's compiler puts the variables in ".mram" and ".mram.noinit", and the emulator's headers in "yoke_mram".
template <class Header, class Section>
std::optional<std::size_t> sum_mram_sections(Program::Image image) {
    const auto header = record_at<Header>(image, 0);
    if (!header) return std::nullopt;
    const auto section = [&](std::size_t index) {
        return record_at<Section>(image, header->e_shoff + index * sizeof(Section));
    };
    const auto names = section(header->e_shstrndx);
    const std::string_view text{reinterpret_cast<const char*>(image.data()), image.size()};
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < header->e_shnum; ++index) {
        const auto next = section(index);
        if (!names || !next || names->sh_offset + next->sh_name >= text.size()) return std::nullopt;
        const std::string_view name = text.substr(names->sh_offset + next->sh_name);
        if (!name.starts_with(".mram") && !name.starts_with("yoke_mram")) continue;
        bytes = round_up(bytes, std::max<std::size_t>(next->sh_addralign, mram_word)) + next->sh_size;
    }
    return bytes;
}

} // namespace

Program Program::from_file(const std::string& path) try {
    const auto file = std::make_shared<std::string>(InputFile{path}.read_all(2 * mram_bytes));
    if (file->empty()) throw FileError{path, 0, "the file is empty"};
    Program program{path, std::as_bytes(std::span{*file}), {}};
    program.file_ = file;
    return program;
} catch (const FileError& error) {
    throw UsageError{fmt::format("cannot read the DPU program {}", error.what())};
}

bool Program::runs_on(const WorkerInfo& worker) const {
    return worker.kind == kind && !image(worker.model.starts_with(emulated_model)).empty();
}

bool is_same(Program::Image a, Program::Image b) {
    return a.size() == b.size() && (a.data() == b.data() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

std::size_t mram_variable_bytes(const Program& program, Program::Image image) {
    std::optional<std::size_t> bytes;
    if (image.size() > EI_CLASS && std::memcmp(image.data(), ELFMAG, SELFMAG) == 0) {
        bytes = image[EI_CLASS] == std::byte{ELFCLASS32} ? sum_mram_sections<Elf32_Ehdr, Elf32_Shdr>(image)
                                                         : sum_mram_sections<Elf64_Ehdr, Elf64_Shdr>(image);
    }
    if (!bytes)
        throw UsageError{fmt::format("the DPU program '{}' is not an ELF file, or is cut short", program.name())};
    return *bytes;
}

} // namespace yoke::upmem
