#pragma once

/// @file
/// How a task says what it does with each operand. An access refers to its handle as a `std::string_view` does
/// to its text, so write it in the call that takes it.

#include <yoke/data.hpp>

#include <iterator>
#include <span>

namespace yoke {

/// One operand.
template <Layout L, Mode M>
struct Access {
    const Data<L>* handle;
};

/// A run-time number of operands, which the body receives as one `Views` argument.
template <class H, Mode M>
struct AccessList {
    std::span<const H> handles;
};

/// The views of an `AccessList`, in its order.
template <Layout L, Space S, bool Writable>
class Views {
public:
    class Iterator {
    public:
        explicit Iterator(const detail::Binding* binding) : binding_{binding} {}
        decltype(auto) operator*() const { return binding_->template view<L, S, Writable>(); }
        Iterator& operator++() {
            ++binding_;
            return *this;
        }
        friend bool operator==(const Iterator&, const Iterator&) = default;

    private:
        const detail::Binding* binding_;
    };

    explicit Views(std::span<const detail::Binding> bindings) : bindings_{bindings} {}

    [[nodiscard]] std::size_t size() const { return bindings_.size(); }
    decltype(auto) operator[](std::size_t index) const { return *Iterator{&bindings_[index]}; }
    [[nodiscard]] Iterator begin() const { return Iterator{bindings_.data()}; }
    [[nodiscard]] Iterator end() const { return Iterator{bindings_.data() + bindings_.size()}; }

private:
    std::span<const detail::Binding> bindings_;
};

namespace detail {
template <Mode M>
struct AccessMaker {
    template <Layout L>
    Access<L, M> operator()(const Data<L>& handle) const {
        return {&handle};
    }

    template <class Handles, class H = typename Handles::value_type>
        requires std::derived_from<H, Handle>
    AccessList<H, M> operator()(const Handles& handles) const {
        return {handles};
    }
};
} // namespace detail

/// The task reads the data, and gets a const view. Each of these takes a handle, or a vector or span of them.
inline constexpr detail::AccessMaker<Mode::read> read;
/// The task overwrites all of the data, so its old contents are not fetched.
inline constexpr detail::AccessMaker<Mode::write> write;
inline constexpr detail::AccessMaker<Mode::read_write> read_write;
/// As `read_write`, but consecutive commuting tasks run in any order, one at a time.
inline constexpr detail::AccessMaker<Mode::commute> commute;
/// The task accumulates into its worker's own copy; see `Runtime::set_reduction`.
inline constexpr detail::AccessMaker<Mode::reduce> reduce;
/// The task gets temporary memory of the data's shape, with undefined contents. The data itself is untouched.
inline constexpr detail::AccessMaker<Mode::scratch> scratch;

} // namespace yoke
