#pragma once

#include "trace/clock.hpp"

#include <atomic>
#include <cstddef>
#include <optional>

namespace yoke::trace {

/// All the memory of a trace's records. It takes RAM as it is used. Any thread may call it.
class Arena {
public:
    /// Throws `ConfigError` if the address space has no room.
    explicit Arena(std::size_t bytes);
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    /// Returns null if it is full. `time` is that of the record that needs the room.
    std::byte* take(std::size_t bytes, Ticks time);
    /// The time of the earliest record that found no room.
    [[nodiscard]] std::optional<Ticks> full_at() const;

private:
    static constexpr Ticks never = INT64_MAX;

    std::size_t size_;
    std::byte* start_ = nullptr;
    std::atomic<std::size_t> taken_{0};
    std::atomic<Ticks> full_at_{never};
};

} // namespace yoke::trace
