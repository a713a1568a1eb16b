#pragma once

#include "runtime/thread.hpp"

#include <yoke/backend.hpp>

#include <functional>

namespace yoke::detail {

/// Takes the place of the clock and of all worker threads. It is the engine's only backend.
class VirtualTime : public Backend {
public:
    [[nodiscard]] virtual double now() const = 0;
    /// Runs the workers until `enough`, or until nothing more can happen. Returns whether anything did.
    virtual bool run_until(Thread& thread, const std::function<bool()>& enough) = 0;
    /// How long the task takes on a CPU worker, in place of calling its body.
    [[nodiscard]] virtual double cpu_seconds(Task& task) const = 0;
};

} // namespace yoke::detail
