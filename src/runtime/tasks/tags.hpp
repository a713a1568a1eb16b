#pragma once

#include "runtime/thread.hpp"

namespace yoke::detail {

/// A tag is a token whose first writer is a gate: a step that stays blocked until the tag's task is known.
class TagState {
public:
    /// The right to signal the tag, which is given back unless it is fulfilled.
    class Claim {
    public:
        /// Appends the tag's dependencies to `after`. Throws `UsageError` if the tag has been signalled.
        Claim(TagState& tag, std::vector<DataPointer>& after);
        Claim(const Claim&) = delete;
        Claim& operator=(const Claim&) = delete;
        ~Claim();

        /// The task writes the token, but from before the gate, so this operand must not be linked.
        [[nodiscard]] Operand operand() const { return {tag_->token_.get(), Mode::write}; }
        /// Opens the gate behind `task`, which is not yet sealed.
        void fulfil(Thread& thread, Task& task);

    private:
        TagState* tag_;
        bool fulfilled_ = false;
    };

    TagState(Thread& thread, DataPointer token, std::string name);
    TagState(const TagState&) = delete;
    TagState& operator=(const TagState&) = delete;
    ~TagState();

    void depend_on(const DataPointer& token);
    void signal();

private:
    DataPointer token_;
    std::string name_;
    Task* gate_;
    std::mutex mutex_;
    std::vector<DataPointer> dependencies_;
    bool claimed_ = false;
};

/// Cancels what waits behind the gate of a tag that will never be signalled.
void break_gate(Thread& thread, Task& gate);

} // namespace yoke::detail
