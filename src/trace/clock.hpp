#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace yoke::trace {

using Ticks = std::int64_t;

struct Interval {
    Ticks start = 0;
    Ticks end = 0;
};

/// The processor's own counter, which costs half of what the system's clock does; or virtual time.
class Clock {
public:
    using Steady = std::chrono::steady_clock;

    /// With `virtual_seconds`, the ticks are nanoseconds of that.
    explicit Clock(std::function<double()> virtual_seconds);

    [[nodiscard]] Ticks now() const {
        if (virtual_seconds_) [[unlikely]]
            return virtual_now();
        return read_counter();
    }
    [[nodiscard]] Ticks origin() const { return origin_.ticks; }
    [[nodiscard]] Steady::time_point started() const { return origin_.time; }
    /// Measured from the origin until now, so it is exact to some nanoseconds over any interval in between.
    [[nodiscard]] double ticks_per_second() const;

private:
    struct Reading {
        Ticks ticks = 0;
        Steady::time_point time;
    };

    static Ticks read_counter() {
#if defined(__x86_64__)
        return static_cast<Ticks>(__builtin_ia32_rdtsc());
#else
        return Steady::now().time_since_epoch().count();
#endif
    }
    static Reading read_both();
    [[nodiscard]] Ticks virtual_now() const;

    std::function<double()> virtual_seconds_;
    Reading origin_;
};

} // namespace yoke::trace
