#pragma once

#include <yoke/detail/task.hpp>
#include <yoke/future.hpp>

namespace yoke {

/// The name of a task that may not exist yet. Tasks can wait for it, and it can be given dependencies, before
/// the task that `Signals` it is submitted. If its last copy is destroyed first, what waits for it is cancelled.
class YOKE_API Tag : public Completion {
public:
    Tag() = default;
    Tag(Token token, std::shared_ptr<detail::TagState> state)
        : Completion{std::move(token)}, state_{std::move(state)} {}

    /// Makes the tag's task, submitted later, wait for `other`.
    void depends_on(const Completion& other) const;
    /// Signals the tag with no task, as soon as its dependencies are met.
    void signal() const;

private:
    friend struct Signals;
    [[nodiscard]] const std::shared_ptr<detail::TagState>& state() const;

    std::shared_ptr<detail::TagState> state_;
};

/// Option: the task starts after a future's task or a tag, and is cancelled if that fails.
struct After {
    Completion completion;

    void apply_to(detail::RareOptions& options) const { options.after.push_back(completion.token().state()); }
};

/// Option: the task is the one that the tag stands for. A tag is signalled once.
struct Signals {
    Tag tag;

    void apply_to(detail::RareOptions& options) const { options.signals = tag.state(); }
};

} // namespace yoke
