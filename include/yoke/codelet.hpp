#pragma once

#include <yoke/export.hpp>
#include <yoke/options.hpp>
#include <yoke/views.hpp>
#include <yoke/worker.hpp>

#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace yoke {

/// A name that lasts as long as the process, so that tasks carry it as one pointer.
class Name {
public:
    /// Looks the text up in a table, so keep a name that many tasks use.
    YOKE_API explicit Name(std::string_view text);

    [[nodiscard]] const std::string& text() const { return *text_; }

private:
    const std::string* text_;
};

/// A body for one kind of worker. `Target` is a backend's description of that kind:
///
///     struct Target {
///         static constexpr Kind kind;
///         static constexpr Space space;   // which views the body gets
///         using Context = ...;            // passed by reference before the task's arguments, unless void
///     };
template <class Target, class Body>
struct Implementation {
    using TargetType = Target;
    [[no_unique_address]] Body body;
};

namespace cpu {
/// CPU bodies get host views, and no context.
struct Target {
    static constexpr Kind kind = cpu::kind;
    static constexpr Space space = Space::host;
    using Context = void;
};
} // namespace cpu

/// An implementation for CPU workers and sim devices.
template <class Body>
Implementation<cpu::Target, std::decay_t<Body>> on_cpu(Body&& body) {
    return {std::forward<Body>(body)};
}

/// A named set of implementations behind one call. Of several for one kind, Yoke times each and keeps the fastest.
/// A task holds its own copy of them, so the codelet need not outlive it.
template <class... Implementations>
class Codelet {
public:
    Codelet(Name name, Implementations... implementations)
        : name_{name}, implementations_{std::move(implementations)...} {}
    Codelet(std::string_view name, Implementations... implementations)
        : Codelet{Name{name}, std::move(implementations)...} {}

    /// The same codelet, with the option set for each of its tasks.
    [[nodiscard]] Codelet with(Retry retry) const {
        Codelet codelet = *this;
        codelet.retry_ = retry;
        return codelet;
    }

    [[nodiscard]] Name name() const { return name_; }
    [[nodiscard]] Retry retry() const { return retry_; }
    [[nodiscard]] const std::tuple<Implementations...>& implementations() const { return implementations_; }

private:
    Name name_;
    Retry retry_;
    std::tuple<Implementations...> implementations_;
};

} // namespace yoke
