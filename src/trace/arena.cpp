#include "trace/arena.hpp"

#include <yoke/error.hpp>

#include <fmt/format.h>

#include <sys/mman.h>

namespace yoke::trace {

Arena::Arena(std::size_t bytes) : size_{bytes} {
    void* pages = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw ConfigError{fmt::format("YOKE_TRACE_MEMORY: cannot reserve {} bytes", size_)};
    madvise(pages, size_, MADV_HUGEPAGE); // faults of small pages would cost more than all the rest
    start_ = static_cast<std::byte*>(pages);
}

Arena::~Arena() {
    munmap(start_, size_);
}

std::byte* Arena::take(std::size_t bytes, Ticks time) {
    Ticks earliest = full_at_;
    if (earliest == never) {
        if (const std::size_t offset = taken_.fetch_add(bytes); offset + bytes <= size_) return start_ + offset;
    }
    while (time < earliest && !full_at_.compare_exchange_weak(earliest, time)) {
    }
    return nullptr;
}

std::optional<Ticks> Arena::full_at() const {
    const Ticks time = full_at_;
    return time == never ? std::nullopt : std::optional{time};
}

} // namespace yoke::trace
