#pragma once

#include "runtime/thread.hpp"

#include <functional>

namespace yoke::detail {

/// Holds tasks back until it is closed, and then pins them all to one worker.
class BundleState {
public:
    explicit BundleState(std::shared_ptr<Engine> engine);
    BundleState(const BundleState&) = delete;
    BundleState& operator=(const BundleState&) = delete;
    ~BundleState() { close(); }

    /// Checks that the task can join, calls `link_task`, and blocks the task, which is not yet sealed.
    void insert(Thread& thread, Task& task, const std::function<void()>& link_task);
    void remove(const DataPointer& completion);
    void close();

private:
    [[nodiscard]] WorkerId choose_worker() const;

    std::shared_ptr<Engine> engine_;
    std::mutex mutex_;
    std::vector<Task*> members_;
    std::vector<std::size_t> runnable_; ///< By worker, how many of the members it can run.
    bool closed_ = false;
};

} // namespace yoke::detail
