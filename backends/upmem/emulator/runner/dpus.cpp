#include "dpus.hpp"

#include "fault.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace yoke::upmem::emulator {
namespace {

constexpr std::size_t max_dma_bytes = 2048;

/// Addresses on a DPU have 32 bits, and kernels keep them in `uint32_t`. This gives back the rest.
std::byte* within(Bytes region, const void* address, std::size_t bytes) {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    std::size_t offset = number - reinterpret_cast<std::uintptr_t>(region.data());
    if (number <= UINT32_MAX) offset &= UINT32_MAX;
    return offset <= region.size() && bytes <= region.size() - offset ? region.data() + offset : nullptr;
}

} // namespace

Dpus::Dpus(int memory_descriptor, int image_descriptor, std::size_t count)
    : module_{image_descriptor},
      memory_{static_cast<std::byte*>(
          mmap(nullptr, count * dpu_stride, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory_descriptor, 0))},
      heap_ends_(count) {
    if (memory_ == MAP_FAILED) fault("the DPUs' memory cannot be mapped: %s", std::strerror(errno));
    for (std::size_t index = 0; index < count; ++index) {
        std::byte* dpu = memory_ + index * dpu_stride;
        for (const std::size_t gap : {wram_bytes, mram_position + mram_bytes}) {
            if (mprotect(dpu + gap, gap_bytes, PROT_NONE) != 0) fault("the system cannot keep %zu DPUs apart", count);
        }
        module_.save(dpu);
        heap_ends_[index] = module_.wram_used();
    }
}

void Dpus::launch(long milliseconds_each) {
    for (running_dpu = 0; running_dpu < std::ssize(heap_ends_); ++running_dpu) {
        limit_time(milliseconds_each);
        module_.restore(memory());
        tasklets_.run();
        module_.save(memory());
    }
    limit_time(0);
    running_dpu = -1;
    std::fflush(stdout);
}

std::byte* Dpus::memory() const {
    return memory_ + static_cast<std::size_t>(running_dpu) * dpu_stride;
}

std::atomic<std::size_t>& Dpus::heap_end() const {
    return heap_ends_[static_cast<std::size_t>(running_dpu)];
}

Bytes Dpus::mram_heap() const {
    return Bytes{memory() + mram_position, mram_bytes}.subspan(round_up(module_.mram_variables().size(), mram_word));
}

void* Dpus::allocate(std::size_t bytes) {
    const std::size_t start = heap_end().fetch_add(round_up(std::min(bytes, wram_bytes), mram_word));
    if (start > wram_bytes || bytes > wram_bytes - start) {
        fault("mem_alloc of %zu bytes, but WRAM has %zu left", bytes, wram_bytes - std::min(start, wram_bytes));
    }
    return memory() + start;
}

void* Dpus::reset_heap() {
    heap_end() = module_.wram_used();
    return memory() + module_.wram_used();
}

void* Dpus::check_dma(const char* call, const void* mram, const void* wram, std::size_t bytes) const {
    if (bytes == 0 || bytes > max_dma_bytes || bytes % mram_word != 0) {
        fault("%s of %zu bytes, but a DMA moves 8 to 2048, in steps of 8", call, bytes);
    }
    for (const void* address : {mram, wram}) {
        if (reinterpret_cast<std::uintptr_t>(address) % mram_word == 0) continue;
        fault("%s with a %s address that is not aligned to 8 bytes", call, address == mram ? "MRAM" : "WRAM");
    }
    if (!holds({memory() + module_.wram_used(), memory() + heap_end()}, wram, bytes) &&
        !module_.has_in_wram(wram, bytes) && !tasklets_.has_on_stack(wram, bytes)) {
        fault("%s of %zu bytes reaches outside the WRAM that is in use", call, bytes);
    }
    for (const Bytes region : {mram_heap(), module_.mram_variables()}) {
        if (std::byte* address = within(region, mram, bytes)) return address;
    }
    fault("%s of %zu bytes reaches outside MRAM", call, bytes);
}

} // namespace yoke::upmem::emulator
