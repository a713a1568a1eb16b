#pragma once

#include "cpu_blas.hpp"
#include "cpu_kernels.hpp"
#include "recursive.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <thread>

namespace yoke::linalg::dense {

/// For waits of about a microsecond, where `Team::barrier` would sleep.
class SpinBarrier {
public:
    explicit SpinBarrier(std::size_t members) : members_{members} {}

    void arrive_and_wait() {
        constexpr unsigned spins_before_yielding = 1U << 14;
        const std::size_t all_arrived = (arrivals_++ / members_ + 1) * members_;
        for (unsigned spins = 0; arrivals_ < all_arrived; ++spins) {
            if (spins >= spins_before_yielding) std::this_thread::yield();
        }
    }

private:
    std::size_t members_;
    alignas(64) std::atomic<std::size_t> arrivals_{0};
};

/// Recursive LU of a tall matrix by the members of a team. Each keeps to its own rows, which stay in its cache.
template <Number T>
class CpuPanel {
public:
    /// Stores the sequence of interchanges in `sequence`, or makes none if that is null.
    CpuPanel(MatrixView<T> a, int* sequence, std::size_t members)
        : a_{a}, sequence_{sequence}, members_{members}, barrier_{members}, offers_(2 * members) {}

    /// The first member has the whole top square.
    [[nodiscard]] Range rows_of(std::size_t member) const {
        const std::size_t share = std::max(a_.cols(), (a_.rows() + members_ - 1) / members_);
        const std::size_t first = std::min(member * share, a_.rows());
        return {first, std::min(share, a_.rows() - first)};
    }

    /// Every member calls this. It reads other members' rows only after they have called it too.
    void factor(std::size_t member) { factor(member, 0, a_.cols()); }

private:
    static constexpr std::size_t leaf = 8;
    using LeafRow = std::array<T, leaf>;

    /// A member's best row for one pivot.
    struct alignas(64) Offer {
        RealOf<T> size;
        std::size_t row;
        LeafRow values;
        LeafRow displaced; ///< From the first member: the row now in the pivot's place.
    };

    void factor(std::size_t member, std::size_t first, std::size_t count) {
        if (count <= leaf) {
            for (std::size_t col = first; col < first + count; ++col) eliminate(member, {first, count}, col);
            if (sequence_) exchange_outside(member, {first, count});
            return barrier_.arrive_and_wait();
        }
        const std::size_t head = first_half(count);
        const std::size_t middle = first + head;
        const MatrixView<T> u = a_.block(first, middle, head, count - head);
        factor(member, first, head);
        if (member == 0) {
            trsm(CpuKernels<T>{}, unit_lower, a_.block(first, first, head, head), u);
        }
        barrier_.arrive_and_wait();
        if (const Range own = rows_from(member, middle); own.count > 0) {
            CpuKernels<T>::gemm({.alpha = -1, .beta = 1}, a_.block(own.first, first, own.count, head), u,
                                a_.block(own.first, middle, own.count, u.cols()));
        }
        factor(member, middle, u.cols());
    }

    /// Chooses the pivot of `col`, and updates the leaf's columns.
    void eliminate(std::size_t member, Range cols, std::size_t col) {
        // Two sets take turns, so that one barrier a column is enough.
        const std::span<Offer> offers{&offers_[col % 2 * members_], members_};
        make_offer(offers[member], rows_from(member, col), cols, col);
        if (member == 0) offers[0].displaced = load(col, cols);
        barrier_.arrive_and_wait();

        const Offer& best = *std::ranges::max_element(offers, {}, &Offer::size);
        if (&best == &offers[member]) store(best.row, cols, offers[0].displaced);
        if (member == 0) store(col, cols, best.values);
        if (member == 0 && sequence_) sequence_[col] = static_cast<int>(best.row);

        const Range own = rows_from(member, col + 1);
        if (own.count == 0) return;
        T* multipliers = &a_(own.first, col);
        divide({multipliers, own.count}, best.values[col - cols.first]);
        for (std::size_t later = col + 1; later < cols.first + cols.count; ++later) {
            const T factor = -best.values[later - cols.first];
            routine<T>(cblas_saxpy, cblas_daxpy, cblas_caxpy, cblas_zaxpy)(
                static_cast<int>(own.count), cblas_scalar(factor), multipliers, 1, &a_(own.first, later), 1);
        }
    }

    void make_offer(Offer& offer, Range rows, Range cols, std::size_t col) const {
        offer.size = -1;
        if (rows.count == 0) return;
        offer.row = rows.first + (sequence_ ? best_of({&a_(rows.first, col), rows.count}) : 0);
        offer.size = magnitude(a_(offer.row, col));
        offer.values = load(offer.row, cols);
    }

    /// Among NaNs, BLAS may name any element, or none. A zero would have the matrix reported as singular.
    static std::size_t best_of(std::span<const T> values) {
        constexpr auto largest = routine<T>(cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax);
        const std::size_t index = largest(static_cast<int>(values.size()), values.data(), 1);
        if (index < values.size() && values[index] != T{0}) return index;
        const auto other = std::ranges::find_if(values, [](T value) { return value != T{0}; });
        return other == values.end() ? 0 : static_cast<std::size_t>(other - values.begin());
    }

    /// A zero pivot is left for `check_lu` to report.
    static void divide(std::span<T> values, T pivot) {
        const RealOf<T> size = magnitude(pivot);
        if (size >= std::numeric_limits<RealOf<T>>::min()) {
            const T reciprocal = T{1} / pivot;
            routine<T>(cblas_sscal, cblas_dscal, cblas_cscal, cblas_zscal)(static_cast<int>(values.size()),
                                                                           cblas_scalar(reciprocal), values.data(), 1);
        } else if (size > 0) { // its reciprocal could overflow
            for (T& value : values) value /= pivot;
        }
    }

    /// Applies the leaf's interchanges to the member's share of the other columns.
    void exchange_outside(std::size_t member, Range cols) {
        barrier_.arrive_and_wait();
        const std::size_t end = cols.first + cols.count;
        for (std::size_t col = a_.cols() * member / members_; col < a_.cols() * (member + 1) / members_; ++col) {
            if (col >= cols.first && col < end) continue;
            for (std::size_t row = cols.first; row < end; ++row) {
                std::swap(a_(row, col), a_(static_cast<std::size_t>(sequence_[row]), col));
            }
        }
    }

    [[nodiscard]] Range rows_from(std::size_t member, std::size_t row) const {
        const Range own = rows_of(member);
        return member == 0 ? Range{row, own.count - row} : own;
    }

    [[nodiscard]] LeafRow load(std::size_t row, Range cols) const {
        LeafRow values{};
        for (std::size_t index = 0; index < cols.count; ++index) values[index] = a_(row, cols.first + index);
        return values;
    }

    void store(std::size_t row, Range cols, const LeafRow& values) {
        for (std::size_t index = 0; index < cols.count; ++index) a_(row, cols.first + index) = values[index];
    }

    MatrixView<T> a_;
    int* sequence_;
    std::size_t members_;
    SpinBarrier barrier_;
    std::vector<Offer> offers_;
};

} // namespace yoke::linalg::dense
