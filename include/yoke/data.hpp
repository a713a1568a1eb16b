#pragma once

#include <yoke/detail/data.hpp>

#include <optional>
#include <vector>

namespace yoke {

/// Where the host copy of owned data is allocated.
struct Placement {
    enum class Policy : std::uint8_t {
        first_touch, ///< On the NUMA node of the worker that first writes each page.
        pinned,      ///< In page-locked memory, which devices copy without staging.
        interleaved, ///< Page by page over all NUMA nodes.
        bound,       ///< On `numa_node`.
    };
    Policy policy = Policy::first_touch;
    unsigned numa_node = 0;

    static constexpr Placement pinned() { return {Policy::pinned}; }
    static constexpr Placement interleaved() { return {Policy::interleaved}; }
    static constexpr Placement bound_to(unsigned numa_node) { return {Policy::bound, numa_node}; }
};

/// A cheap, copyable reference to registered data of any layout.
///
/// When the last handle to borrowed data is destroyed, it waits for the data's tasks and writes the result back.
/// Owned data is freed after its last task, without blocking.
class Handle {
public:
    Handle() = default;
    explicit Handle(detail::DataPointer state) : state_{std::move(state)} {}

    explicit operator bool() const { return state_ != nullptr; }
    friend bool operator==(const Handle&, const Handle&) = default;

    /// Where a part of the host copy starts. It never moves, but only a task or a guard may use its contents.
    [[nodiscard]] std::byte* host_address(std::size_t part) const { return detail::host_address(state_.get(), part); }

    /// For Yoke's own templates.
    [[nodiscard]] const detail::DataPointer& state() const { return state_; }

private:
    detail::DataPointer state_;
};

template <Layout L>
class Data;

namespace detail {
template <class L>
struct HandleChoice {
    using Type = Data<L>;
};
template <class L>
    requires requires { typename L::Handle; }
struct HandleChoice<L> {
    using Type = typename L::Handle;
};
} // namespace detail

/// `Data<L>`, or the class derived from it that the layout names as `L::Handle`.
template <class L>
using HandleFor = typename detail::HandleChoice<L>::Type;

/// A handle to data with layout `L`.
template <Layout L>
class Data : public Handle {
public:
    using LayoutType = L;
    using Handle::Handle;

    [[nodiscard]] const L& layout() const {
        return static_cast<const detail::LayoutOf<L>&>(detail::layout_of(state().get())).get();
    }

    /// Handles to pieces of this data, sharing its host memory. Tasks may use parent and children in any order.
    /// Throws `UsageError` if a piece reaches outside the parent, or if pieces overlap against `overlap`.
    template <Layout Child>
    [[nodiscard]] std::vector<HandleFor<Child>> partition(const std::vector<Piece<Child>>& pieces,
                                                          Overlap overlap = Overlap::none) const {
        std::vector<detail::AnyPiece> erased;
        erased.reserve(pieces.size());
        for (const auto& [layout, offsets] : pieces) {
            erased.push_back({detail::erase_layout(layout), {offsets.begin(), offsets.end()}});
        }
        return children_of<Child>(std::move(erased), overlap);
    }
    /// The same by host address, so that a child can have other parts than its parent.
    template <Layout Child>
    [[nodiscard]] std::vector<HandleFor<Child>> partition(std::vector<Section<Child>> sections,
                                                          Overlap overlap = Overlap::none) const {
        std::vector<detail::AnyPiece> erased;
        erased.reserve(sections.size());
        for (auto& [layout, addresses] : sections) {
            erased.push_back({detail::erase_layout(std::move(layout)), {}, std::move(addresses)});
        }
        return children_of<Child>(std::move(erased), overlap);
    }

private:
    template <Layout Child>
    [[nodiscard]] std::vector<HandleFor<Child>> children_of(std::vector<detail::AnyPiece> pieces,
                                                            Overlap overlap) const {
        const auto children = detail::partition(state(), std::move(pieces), overlap);
        return std::vector<HandleFor<Child>>(children.begin(), children.end());
    }
};

/// The layout of data with no contents.
struct TokenLayout {
    [[nodiscard]] static std::array<Part, 0> parts() { return {}; }
};

/// Orders tasks like any other data, but holds nothing and gives the task's body no argument.
using Token = Data<TokenLayout>;

} // namespace yoke
