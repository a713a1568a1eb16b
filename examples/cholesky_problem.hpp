#pragma once

#include "support/host.hpp"

#include <yoke/yoke.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

namespace example {

/// A random symmetric positive definite matrix, as separate pinned tiles of its lower triangle. Its elements are a
/// function of their position, so the factor can be checked without a second copy.
template <class T>
class CholeskyProblem {
public:
    CholeskyProblem(yoke::Runtime& rt, std::size_t n, std::size_t tile)
        : rt_{&rt}, n_{n}, ranges_{yoke::Blocks::of_size(tile).cut(n)}, views_(ranges_.size() * ranges_.size()) {
        std::vector<yoke::Matrix<T>> handles(views_.size());
        for (std::size_t j = 0; j < count(); ++j) {
            for (std::size_t i = j; i < count(); ++i) {
                views_[i + j * count()] = allocate(ranges_[i].count, ranges_[j].count);
                handles[i + j * count()] = rt.borrow(view(i, j));
            }
        }
        tiles_ = {ranges_, ranges_, std::move(handles)};
    }

    /// The memory it takes, with an allowance for each tile's handle.
    static double bytes(std::size_t n, std::size_t tile) {
        const auto size = static_cast<double>(n);
        const auto width = static_cast<double>(std::min(tile, n));
        const double per_side = std::ceil(size / static_cast<double>(tile));
        return size * (size + width) / 2 * sizeof(T) + per_side * per_side * 512;
    }

    [[nodiscard]] const yoke::TiledMatrix<T>& tiles() const { return tiles_; }

    void fill() {
        for (std::size_t j = 0; j < count(); ++j) {
            for (std::size_t i = j; i < count(); ++i) {
                fill_on_host(*rt_, tiles_(i, j), [n = n_, top = ranges_[i].first, left = ranges_[j].first](auto a) {
                    for (std::size_t col = 0; col < a.cols(); ++col) {
                        for (std::size_t row = 0; row < a.rows(); ++row) {
                            a(row, col) = element(n, top + row, left + col);
                        }
                    }
                });
            }
        }
    }

    /// ‖A x − L Lᵀ x‖ / ‖A x‖ for a random x, which takes O(n²) operations. Call it after `Runtime::wait`.
    [[nodiscard]] double residual() const {
        std::vector<double> x(n_);
        for (std::size_t i = 0; i < n_; ++i) x[i] = uniform(~i);
        std::vector<double> expected(n_);
        std::vector<double> half(n_);
        std::vector<double> actual(n_);

        parallel_for(*rt_, count(), [&](std::size_t block) {
            multiply_by_original(ranges_[block], x, expected);
            for (std::size_t i = block; i < count(); ++i) {
                for_each_in_factor(i, block, [&](auto row, auto col, double l) { half[col] += l * x[row]; });
            }
        });
        parallel_for(*rt_, count(), [&](std::size_t block) {
            for (std::size_t j = 0; j <= block; ++j) {
                for_each_in_factor(block, j, [&](auto row, auto col, double l) { actual[row] += l * half[col]; });
            }
        });

        double error = 0;
        double norm = 0;
        for (std::size_t i = 0; i < n_; ++i) {
            error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
            norm += expected[i] * expected[i];
        }
        return n_ == 0 ? 0 : std::sqrt(error / norm);
    }

    /// Rounding errors add up like a random walk.
    [[nodiscard]] double tolerance() const {
        return (16 + 2 * std::sqrt(static_cast<double>(n_))) * std::numeric_limits<T>::epsilon();
    }

private:
    /// A number in [-0.5, 0.5), from SplitMix64's mixing steps.
    static double uniform(std::uint64_t key) {
        key *= 0x9e3779b97f4a7c15;
        key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9;
        key = (key ^ (key >> 27)) * 0x94d049bb133111eb;
        return static_cast<double>(static_cast<std::int64_t>(key)) * 0x1p-64;
    }

    /// The random part has eigenvalues within 0.6 √n. A much heavier diagonal would hide a wrong tile.
    static T element(std::size_t n, std::size_t row, std::size_t col) {
        if (row == col) return static_cast<T>(std::sqrt(static_cast<double>(n)) + 1);
        return static_cast<T>(uniform(std::max(row, col) * n + std::min(row, col)));
    }

    void multiply_by_original(yoke::Range rows, const std::vector<double>& x, std::vector<double>& y) const {
        for (std::size_t row = rows.first; row < rows.first + rows.count; ++row) {
            double sum = 0;
            for (std::size_t col = 0; col < n_; ++col) sum += element(n_, row, col) * x[col];
            y[row] = sum;
        }
    }

    /// Calls `visit(row, col, value)` for the elements of L in tile (`i`, `j`).
    void for_each_in_factor(std::size_t i, std::size_t j, auto visit) const {
        const yoke::MatrixView<T> l = view(i, j);
        const std::size_t top = ranges_[i].first;
        const std::size_t left = ranges_[j].first;
        for (std::size_t col = 0; col < l.cols(); ++col) {
            for (std::size_t row = i == j ? col : 0; row < l.rows(); ++row) visit(top + row, left + col, l(row, col));
        }
    }

    yoke::MatrixView<T> allocate(std::size_t rows, std::size_t cols) {
        constexpr std::size_t cache_line = 64;
        const auto pinned = rt_->pinned_allocator<T>().resource();
        const std::size_t size = rows * cols * sizeof(T);
        memory_.emplace_back(pinned->allocate(size, cache_line),
                             [pinned, size](void* address) { pinned->deallocate(address, size, cache_line); });
        return {static_cast<T*>(memory_.back().get()), rows, cols};
    }

    [[nodiscard]] std::size_t count() const { return ranges_.size(); }
    [[nodiscard]] yoke::MatrixView<T> view(std::size_t i, std::size_t j) const { return views_[i + j * count()]; }

    yoke::Runtime* rt_;
    std::size_t n_;
    std::vector<yoke::Range> ranges_;
    std::vector<std::shared_ptr<void>> memory_; ///< Before `tiles_`, so that it outlives the handles.
    std::vector<yoke::MatrixView<T>> views_;
    yoke::TiledMatrix<T> tiles_;
};

} // namespace example
