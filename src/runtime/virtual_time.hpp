#pragma once

#include <yoke/backend.hpp>

#include <functional>

namespace yoke::detail {

class Engine;
struct Task;

/// Takes the place of the clock and of all worker threads. It is the engine's only backend.
/// It is exported for the tests, whose simulation chooses the order of events at random.
class YOKE_API VirtualTime : public Backend {
public:
    void attach(Engine& engine) { engine_ = &engine; }

    [[nodiscard]] virtual double now() const = 0;
    /// Runs the workers until `enough`, or until nothing more can happen. Returns whether anything did.
    virtual bool run_until(const std::function<bool()>& enough) = 0;
    /// How long the task takes on a CPU worker.
    [[nodiscard]] virtual double cpu_seconds(Task& task) const = 0;
    /// Whether data is real and bodies are called. If not, they only take time.
    [[nodiscard]] virtual bool computes() const = 0;

protected:
    /// @name What the workers' threads would do, a step at a time
    /// @{
    /// Returns whether the device's worker had anything to do.
    bool advance_device(std::size_t index);
    Task* find_task(WorkerId cpu);
    /// Returns false if the task has to wait for its operands, after which it is found again.
    bool start_task(WorkerId cpu, Task& task);
    /// Returns the successor that the worker keeps, if any.
    Task* end_task(WorkerId cpu, Task& task);
    /// @}

private:
    Engine* engine_ = nullptr;
};

} // namespace yoke::detail
