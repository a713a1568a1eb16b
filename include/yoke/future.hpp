#pragma once

#include <yoke/data.hpp>
#include <yoke/error.hpp>
#include <yoke/guard.hpp>

#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

namespace yoke {
namespace detail {
YOKE_API void cancel(const DataPointer& token);
}

/// Something that happens once: the end of a task, or a tag being signalled. Copies refer to the same event.
class Completion {
public:
    Completion() = default;
    explicit Completion(Token token) : token_{std::move(token)} {}

    /// Blocks until it has happened, and rethrows its failure. Moves no data.
    void wait() const { detail::await(token_.state()); }
    /// Whether `wait` would return or throw at once.
    [[nodiscard]] bool ready() const { return detail::is_settled(token_.state()); }

    [[nodiscard]] const Token& token() const { return token_; }

private:
    Token token_;
};

/// The outcome of a task submitted with `Runtime::async`. Destroying it does not wait.
template <class T = void>
class Future;

/// The outcome of a task that returns nothing. Every other future converts to it.
template <>
class Future<void> : public Completion {
public:
    Future() = default;
    explicit Future(Token token) : Completion{std::move(token)} {}
    /// For work of several tasks, which `cancel` reaches through `stop`.
    Future(Token token, std::stop_source stop) : Completion{std::move(token)}, stop_{std::move(stop)} {}

    /// Waits, and rethrows the task's failure.
    void get() const { wait(); }
    /// Makes the task fail with `Cancelled`, unless it has started.
    void cancel() {
        stop_.request_stop();
        detail::cancel(token().state());
    }

private:
    std::stop_source stop_{std::nostopstate};
};

template <class T>
class Future : public Future<void> {
public:
    Future() = default;
    Future(Future<void> done, std::shared_ptr<std::optional<T>> value)
        : Future<void>{std::move(done)}, value_{std::move(value)} {}

    /// Waits, then gives what the body returned.
    [[nodiscard]] T& get() const& {
        wait();
        if (!*value_) throw UsageError{"the task has no result, as its body was only simulated"};
        return **value_;
    }
    /// On a temporary, which may be the value's last owner, gives the value itself.
    [[nodiscard]] T get() && {
        if constexpr (std::is_copy_constructible_v<T>) {
            return get();
        } else {
            return std::move(get());
        }
    }

private:
    std::shared_ptr<std::optional<T>> value_;
};

} // namespace yoke
