#pragma once

#include "tasklets.hpp"

#include <vector>

namespace yoke::upmem::emulator {

/// The DPUs of a set, which run one after another, and the memory of the one that is running.
class Dpus {
public:
    Dpus(int memory_descriptor, int image_descriptor, std::size_t count);

    [[nodiscard]] const Module& module() const { return module_; }
    [[nodiscard]] Tasklets& tasklets() { return tasklets_; }

    void launch(long milliseconds_each);

    /// @name For the running DPU's tasklets
    /// @{
    [[nodiscard]] Bytes mram_heap() const;
    void* allocate(std::size_t bytes);
    void* reset_heap();
    /// Faults unless the DMA engine could do the transfer. Returns where its MRAM side is.
    void* check_dma(const char* call, const void* mram, const void* wram, std::size_t bytes) const;
    /// @}

private:
    [[nodiscard]] std::byte* memory() const;
    [[nodiscard]] std::atomic<std::size_t>& heap_end() const;

    Module module_;
    Tasklets tasklets_{module_};
    std::byte* memory_;
    mutable std::vector<std::atomic<std::size_t>> heap_ends_; ///< In WRAM. A heap lasts until it is reset.
};

} // namespace yoke::upmem::emulator
