#include "trace/clock.hpp"

#include <cmath>
#include <limits>

namespace yoke::trace {
namespace {

constexpr double virtual_rate = 1e9;

} // namespace

Clock::Clock(std::function<double()> virtual_seconds)
    : virtual_seconds_{std::move(virtual_seconds)},
      origin_{virtual_seconds_ ? Reading{virtual_now(), Steady::now()} : read_both()} {}

/// The thread may be interrupted between the two clocks, so the quickest of some tries counts.
Clock::Reading Clock::read_both() {
    Reading best;
    Ticks shortest = std::numeric_limits<Ticks>::max();
    for (int tries = 0; tries < 3; ++tries) {
        const Ticks before = read_counter();
        const Steady::time_point time = Steady::now();
        const Ticks taken = read_counter() - before;
        if (taken >= shortest) continue;
        shortest = taken;
        best = {before + taken / 2, time};
    }
    return best;
}

Ticks Clock::virtual_now() const {
    return std::llround(virtual_seconds_() * virtual_rate);
}

double Clock::ticks_per_second() const {
    if (virtual_seconds_) return virtual_rate;
    const Reading latest = read_both();
    return static_cast<double>(latest.ticks - origin_.ticks) /
           std::chrono::duration<double>{latest.time - origin_.time}.count();
}

} // namespace yoke::trace
