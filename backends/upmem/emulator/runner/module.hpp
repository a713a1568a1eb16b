#pragma once

#include "../protocol.hpp"

#include <map>
#include <span>
#include <string_view>

namespace yoke::upmem::emulator {

using Bytes = std::span<std::byte>;

/// Whether all of `bytes` at `address` are in `region`.
inline bool holds(Bytes region, const void* address, std::size_t bytes) {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(region.data());
    return offset <= region.size() && bytes <= region.size() - offset;
}

/// A kernel that was compiled for the host. It has one set of variables, which each DPU fills in its turn.
class Module {
public:
    /// Faults if it cannot be loaded, or would not fit on a DPU.
    explicit Module(int descriptor);

    [[nodiscard]] std::size_t tasklets() const { return tasklets_; }
    /// Where the heap starts in WRAM, after the variables and the stacks.
    [[nodiscard]] std::size_t wram_used() const { return wram_used_; }
    [[nodiscard]] Bytes mram_variables() const { return mram_; }
    /// Whether the bytes are in its variables or constants, and not in MRAM.
    [[nodiscard]] bool has_in_wram(const void* address, std::size_t bytes) const;
    [[nodiscard]] Reply find(const char* name) const;

    /// @name Moving the variables between the module and a DPU's memory
    /// @{
    void restore(const std::byte* dpu) const;
    void save(std::byte* dpu) const;
    /// @}

    void enter() const { main_(); }

private:
    /// Variables, and their address on a DPU.
    struct Piece {
        Bytes bytes;
        std::size_t address;
    };

    [[nodiscard]] std::array<Piece, 3> pieces() const;

    int (*main_)() = nullptr;
    std::size_t tasklets_ = 0;
    std::size_t wram_used_ = 0;
    Bytes image_;
    Bytes writable_;
    Bytes mram_; ///< Within `writable_`.
    std::map<std::string_view, Bytes> exports_;
};

} // namespace yoke::upmem::emulator
