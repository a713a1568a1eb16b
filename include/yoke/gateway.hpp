#pragma once

/// @file
/// For layers that carry data into and out of a runtime, such as over a network. They are lent the memory of handles
/// in the order of tasks, and idle workers poll them, so they need no busy thread of their own.

#include <yoke/backend.hpp>
#include <yoke/runtime.hpp>

namespace yoke {
namespace detail {
class Gateways;
struct Operation;
} // namespace detail

/// A layout of any type.
using Shape = detail::LayoutPointer;
/// The memory of one copy of some data: `parts[i]` holds `layout->part(i)`, without its gaps if `packed`.
using Memory = detail::Binding;

/// Erases the layout's type.
template <Layout L>
[[nodiscard]] Shape shape_of(L layout) {
    return detail::erase_layout(std::move(layout));
}
/// The layout that the data was registered with.
[[nodiscard]] YOKE_API Shape shape_of(const Handle& data);

/// Access to one handle that lasts until `end`. To the runtime it is a task: it has its place in the order, counts
/// towards the window, and `Runtime::wait` waits for it.
class YOKE_API Loan : public Interface {
public:
    /// What a loan has in place of a task's options.
    struct Terms {
        int priority = 0;
        /// Data that is only on a device of this kind may be lent from there, for reading.
        std::optional<Kind> device;
        /// Called after `end`, as a task's `OnDone` is.
        decltype(OnDone::callback) on_done;
    };

    /// Called on any thread once the earlier tasks that conflict with it are over. It must not block.
    virtual void granted() noexcept = 0;

    /// @name Between `granted` and `end`
    /// @{

    /// Why the data cannot be read, or null.
    [[nodiscard]] const FailureInfo* failure() const;
    /// The first call allocates the memory of data from `Gateway::create_lent`.
    [[nodiscard]] Memory memory();
    [[nodiscard]] bool is_on_device() const { return pin_ != nullptr; }
    /// Makes `memory` that of a device of this kind, if one has room to spare. For writing only.
    void prefer_device(Kind kind);
    /// For a trace: the data now starts to go to `peer`, or to come from it. Both ends give one `number`, below 2^53.
    void note_message(int peer, std::uint64_t number, std::size_t bytes) const;
    /// With a failure, it fails as a task does. The loan can be destroyed at once.
    void end(std::optional<FailureInfo> failure = std::nullopt);
    /// @}

private:
    friend class Gateway;
    friend class detail::Gateways;

    detail::Task* task_ = nullptr;
    detail::Operation* pin_ = nullptr;
    std::optional<Kind> device_;
};

/// The base of such a layer. It must not outlive its runtime, and its loans must end before it does.
class YOKE_API Gateway : public Interface {
public:
    /// `buffers` supplies the memory of data from `create_lent`.
    Gateway(Runtime& rt, std::shared_ptr<std::pmr::memory_resource> buffers);

    /// Asks for `Mode::read` or `Mode::write` access. Throws `UsageError` where `submit` would.
    void lend(const Handle& data, Mode mode, Loan& loan, Loan::Terms terms);
    /// Makes data that `loan` is the first to write, and that has no memory until the loan asks for it.
    /// It cannot be partitioned.
    [[nodiscard]] Handle create_lent(Shape shape, Loan& loan, Loan::Terms terms);
    /// As `Runtime::create`.
    [[nodiscard]] Handle create(Shape shape);

    /// Polls the runtime's gateways, unless another thread is doing so. Returns whether anything happened.
    bool progress();
    /// Whether any loan of the runtime has been granted and has not ended.
    [[nodiscard]] bool has_loans() const;
    /// A hint: how many workers are neither looking for a task nor asleep.
    [[nodiscard]] std::size_t busy_workers() const;
    /// Whether tasks are running at the far end. A full window and the stall report take that as they do a slow task
    /// of the runtime's own.
    [[nodiscard]] virtual bool is_busy_elsewhere() const { return false; }
    /// Whether it is certain that no pending task can run until one of these loans ends. They must have been granted,
    /// and must not end during the call, which looks at every task behind them.
    [[nodiscard]] bool is_stuck_behind(std::span<const Loan* const> loans) const;

protected:
    /// From `open` until `close`, workers call `poll` between tasks and for a while when idle, as long as there are
    /// loans. They do not wake up for it: call `progress` now and then as well.
    void open();
    /// Stops the polling. Call it before destroying what `poll` uses.
    void close();

private:
    friend class detail::Gateways;

    /// Called by one thread at a time. Returns whether anything happened.
    virtual bool poll() noexcept = 0;
    /// The last idle worker is going to sleep while there are loans: time to start calling `progress`. It must not
    /// block.
    virtual void unattended() noexcept {}
    /// For the report on a stalled wait: whole lines that say what its loans wait for. It never overlaps `poll`.
    [[nodiscard]] virtual std::string describe() const = 0;

    detail::Engine* engine_;
    std::shared_ptr<std::pmr::memory_resource> buffers_;
};

} // namespace yoke
