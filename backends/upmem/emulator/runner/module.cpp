#include "module.hpp"

#include "fault.hpp"

#include "../runtime/yoke_dpu.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace yoke::upmem::emulator {
namespace {

/// The file of a module that the dynamic linker has accepted.
class ElfFile {
public:
    explicit ElfFile(int descriptor)
        : bytes_{static_cast<const char*>(mmap(nullptr, static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END)),
                                               PROT_READ, MAP_PRIVATE, descriptor, 0))} {}

    template <class T>
    [[nodiscard]] std::span<const T> table(std::size_t offset, std::size_t count) const {
        return {reinterpret_cast<const T*>(bytes_ + offset), count};
    }
    [[nodiscard]] const Elf64_Ehdr& header() const { return table<Elf64_Ehdr>(0, 1).front(); }
    [[nodiscard]] auto segments() const { return table<Elf64_Phdr>(header().e_phoff, header().e_phnum); }
    [[nodiscard]] auto sections() const { return table<Elf64_Shdr>(header().e_shoff, header().e_shnum); }
    [[nodiscard]] const char* text(std::size_t offset) const { return bytes_ + offset; }

private:
    const char* bytes_;
};

/// The addresses of the first byte that stays writable, and of the module's end.
std::pair<std::size_t, std::size_t> writable_range(const ElfFile& file) {
    std::size_t first = 0;
    std::size_t last = 0;
    for (const Elf64_Phdr& segment : file.segments()) {
        const std::size_t end = segment.p_vaddr + segment.p_memsz;
        if (segment.p_type == PT_LOAD) last = std::max(last, end);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) first = std::max(first, segment.p_vaddr);
        if (segment.p_type == PT_GNU_RELRO) first = std::max(first, end);
    }
    return {std::min(first, last), last};
}

/// Unlike `dlsym`, this gives sizes.
std::map<std::string_view, Bytes> exports_of(const ElfFile& file, std::byte* base) {
    std::map<std::string_view, Bytes> exports;
    for (const Elf64_Shdr& section : file.sections()) {
        if (section.sh_type != SHT_DYNSYM) continue;
        const std::size_t names = file.sections()[section.sh_link].sh_offset;
        for (const Elf64_Sym& symbol : file.table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
            exports[file.text(names + symbol.st_name)] = {base + symbol.st_value, symbol.st_size};
        }
    }
    return exports;
}

std::size_t position_in_dpu(std::size_t address) {
    return address >= mram_origin ? mram_position + address - mram_origin : address;
}

} // namespace

Module::Module(int descriptor) {
    void* handle = dlopen(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), RTLD_NOW);
    if (!handle) fault("%s", dlerror());
    const auto* kernel = static_cast<const YokeDpuKernel*>(dlsym(handle, "yoke_dpu_kernel"));
    if (!kernel || kernel->version != YOKE_DPU_VERSION) fault("this version's yoke_dpu_kernel did not build it");
    main_ = kernel->enter;
    tasklets_ = kernel->tasklets;
    if (tasklets_ < 1 || tasklets_ > max_tasklets) fault("it has %zu tasklets, of 1 to %zu", tasklets_, max_tasklets);

    Dl_info object{};
    dladdr(kernel, &object);
    const ElfFile file{descriptor};
    const auto [first_writable, end] = writable_range(file);
    image_ = {static_cast<std::byte*>(object.dli_fbase), end};
    writable_ = image_.subspan(first_writable);
    exports_ = exports_of(file, image_.data());
    mram_ = {reinterpret_cast<std::byte*>(kernel->mram_start), reinterpret_cast<std::byte*>(kernel->mram_end)};
    if (mram_.empty()) mram_ = writable_.last(0);

    const Piece last = pieces()[1];
    wram_used_ =
        round_up(last.address + last.bytes.size(), mram_word) + tasklets_ * round_up(kernel->stack_bytes, mram_word);
    if (wram_used_ > wram_bytes)
        fault("its variables and stacks take %zu bytes, but WRAM has %zu", wram_used_, wram_bytes);
}

/// WRAM's variables lie on both sides of MRAM's, and keep their alignment.
std::array<Module::Piece, 3> Module::pieces() const {
    const Bytes before{writable_.data(), mram_.data()};
    const Bytes after = writable_.subspan(before.size() + mram_.size());
    const auto skew = [](Bytes bytes) { return reinterpret_cast<std::uintptr_t>(bytes.data()) % mram_word; };
    return {{{before, skew(before)},
             {after, round_up(skew(before) + before.size(), mram_word) + skew(after)},
             {mram_, mram_origin}}};
}

bool Module::has_in_wram(const void* address, std::size_t bytes) const {
    return holds({image_.data(), mram_.data()}, address, bytes) || holds(pieces()[1].bytes, address, bytes);
}

Reply Module::find(const char* name) const {
    const auto found = [](std::size_t address, std::size_t size) {
        return Reply{{}, static_cast<std::uint32_t>(address), static_cast<std::uint32_t>(size), 1};
    };
    if (std::strcmp(name, "__sys_used_mram_end") == 0) {
        const std::size_t used = round_up(mram_.size(), mram_word);
        return found(mram_origin + used, mram_bytes - used);
    }
    const auto symbol = exports_.find(name);
    for (const Piece& piece : pieces()) {
        if (symbol == exports_.end() || !holds(piece.bytes, symbol->second.data(), 1)) continue;
        return found(piece.address + static_cast<std::size_t>(symbol->second.data() - piece.bytes.data()),
                     symbol->second.size());
    }
    return {};
}

void Module::restore(const std::byte* dpu) const {
    for (const auto& [bytes, address] : pieces())
        std::memcpy(bytes.data(), dpu + position_in_dpu(address), bytes.size());
}

void Module::save(std::byte* dpu) const {
    for (const auto& [bytes, address] : pieces())
        std::memcpy(dpu + position_in_dpu(address), bytes.data(), bytes.size());
}

} // namespace yoke::upmem::emulator
