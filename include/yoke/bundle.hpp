#pragma once

#include <yoke/detail/task.hpp>
#include <yoke/future.hpp>

namespace yoke {

/// A group of tasks that all run on one worker. They are held back until the bundle is closed, which
/// destroying its last copy also does.
class YOKE_API Bundle {
public:
    explicit Bundle(std::shared_ptr<detail::BundleState> state) : state_{std::move(state)} {}

    /// Lets a member go, to be scheduled on its own.
    void remove(const Future<void>& member) const;
    /// Chooses the worker and releases the members. The bundle takes no more.
    void close() const;

private:
    friend struct InBundle;
    std::shared_ptr<detail::BundleState> state_;
};

/// Option: inserts the task into a bundle. `submit` throws `NoWorkerError` if no one worker could run them all.
struct InBundle {
    Bundle bundle;

    void apply_to(detail::RareOptions& options) const { options.bundle = bundle.state_; }
};

} // namespace yoke
