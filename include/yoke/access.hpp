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
    /// Enough of an iterator for a range-based `for`.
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
template <Mode M, Layout L>
Access<L, M> access(const Data<L>& handle) {
    return {&handle};
}

template <Mode M, class Handles, std::derived_from<Handle> H = typename Handles::value_type>
AccessList<H, M> access(const Handles& handles) {
    return {handles};
}
} // namespace detail

/// A handle, or a vector or span of them.
template <class T>
concept Accessible = requires(const T& data) { detail::access<Mode::read>(data); };

/// The task reads the data, and gets a const view.
auto read(const Accessible auto& data) {
    return detail::access<Mode::read>(data);
}
/// The task overwrites all of the data, so its old contents are not fetched.
auto write(const Accessible auto& data) {
    return detail::access<Mode::write>(data);
}
/// The task updates the data, and runs beside no other that uses it.
auto read_write(const Accessible auto& data) {
    return detail::access<Mode::read_write>(data);
}
/// As `read_write`, but consecutive commuting tasks run in any order, one at a time.
auto commute(const Accessible auto& data) {
    return detail::access<Mode::commute>(data);
}
/// The task accumulates into its worker's own copy; see `Runtime::set_reduction`.
auto reduce(const Accessible auto& data) {
    return detail::access<Mode::reduce>(data);
}
/// The task gets temporary memory of the data's shape, with undefined contents. The data itself is untouched.
auto scratch(const Accessible auto& data) {
    return detail::access<Mode::scratch>(data);
}

} // namespace yoke
