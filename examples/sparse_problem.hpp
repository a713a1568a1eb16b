#pragma once

// The matrices of the sparse examples, and plain loops to check their results with.

#include "support/host.hpp"
#include "support/options.hpp"

#include <yoke/linalg/matrix_market.hpp>
#include <yoke/linalg/sparse.hpp>

#include <algorithm>
#include <optional>

namespace example {

template <class T>
using HostMatrix = yoke::linalg::CsrArrays<T, std::int64_t>;

/// `diagonal` on the diagonal, and `neighbour` between the neighbours of a grid of `n` points that is `width` wide.
template <class T>
HostMatrix<T> grid_matrix(std::size_t n, std::size_t width, T diagonal, T neighbour) {
    // The arrays, the library's copy of them, and some vectors.
    require_memory(static_cast<double>(n) * (width < n ? 20 : 12) * (sizeof(T) + sizeof(std::int64_t)));
    HostMatrix<T> a{.rows = n, .cols = n};
    const auto add = [&](std::size_t column, T value) {
        a.columns.push_back(static_cast<std::int64_t>(column));
        a.values.push_back(value);
    };
    for (std::size_t i = 0; i < n; ++i) {
        if (i >= width) add(i - width, neighbour);
        if (i % width > 0) add(i - 1, neighbour);
        add(i, diagonal);
        if (i + 1 < n && (i + 1) % width > 0) add(i + 1, neighbour);
        if (i + width < n) add(i + width, neighbour);
        a.offsets.push_back(static_cast<std::int64_t>(a.values.size()));
    }
    return a;
}

/// Calls `body(options, matrix)` on the file at `path`, or with no path on `generate(T{})`. The options that it gets
/// have the matrix's size, and a complex precision if the file needs one.
bool with_matrix(Options options, const std::string& path, const auto& generate, const auto& body) {
    std::optional<yoke::linalg::MatrixMarketReader> file;
    if (!path.empty()) file.emplace(path);
    if (file && file->is_complex() && !options.precision.starts_with("complex-")) {
        options.precision = "complex-" + options.precision;
    }
    return with_number_type(options, [&]<class T>(T type) {
        HostMatrix<T> matrix = file ? file->template read<T, std::int64_t>() : generate(type);
        options.size = matrix.rows;
        return body(options, matrix);
    });
}

/// One element of A x, in more precision than the library has.
struct RowProduct {
    template <class T>
    RowProduct(const HostMatrix<T>& a, std::size_t row, const std::vector<T>& x)
        : terms{static_cast<std::size_t>(a.offsets[row + 1] - a.offsets[row])} {
        for (auto k = static_cast<std::size_t>(a.offsets[row]), end = k + terms; k < end; ++k) {
            const auto term = Wide{a.values[k]} * Wide{x[static_cast<std::size_t>(a.columns[k])]};
            value += term;
            magnitude += std::abs(term.real()) + std::abs(term.imag());
        }
    }

    using Wide = std::complex<long double>;
    std::size_t terms;
    Wide value = 0;
    long double magnitude = 0; ///< Of all the terms, which bounds the rounding error of their sum.
};

template <class T>
std::size_t most_rows_in_a_block(const yoke::linalg::SparseMatrix<T>& a) {
    return std::ranges::max(a.row_ranges(), {}, &yoke::Range::count).count;
}

} // namespace example
