// Double-precision Cholesky on CPUs, beside OpenBLAS's own threads.

#include "suite.hpp"

#include <yoke/linalg/dense.hpp>
#include <yoke/yoke.hpp>

#include <cblas.h>
#include <fmt/format.h>
#include <lapacke.h>

#include <cmath>

using namespace bench;

namespace {

using View = yoke::MatrixView<double>;

/// Symmetric, and positive definite because its diagonal dominates.
double entry(std::size_t row, std::size_t col, std::size_t n) {
    return row == col ? static_cast<double>(n) : static_cast<double>((row * col + row + col) % 64) / 64;
}

/// Fills the block of the matrix that starts at (`row`, `col`).
void fill(View block, std::size_t row, std::size_t col, std::size_t n) {
    for (std::size_t j = 0; j < block.cols(); ++j) {
        for (std::size_t i = 0; i < block.rows(); ++i) block(i, j) = entry(row + i, col + j, n);
    }
}

/// Compares L L' x with A x, for x all ones.
void verify(View factor) {
    const std::size_t n = factor.rows();
    const auto order = static_cast<blasint>(n);
    std::vector<double> product(n, 1);
    for (const auto operation : {CblasTrans, CblasNoTrans}) {
        cblas_dtrmv(CblasColMajor, CblasLower, operation, CblasNonUnit, order, factor.data(), order, product.data(), 1);
    }
    for (std::size_t row = 0; row < n; ++row) {
        double expected = 0;
        for (std::size_t col = 0; col < n; ++col) expected += entry(row, col, n);
        check(std::abs(product[row] - expected) < 1e-11 * expected);
    }
}

double openblas_seconds(View matrix, std::size_t repetitions) {
    const auto n = static_cast<lapack_int>(matrix.rows());
    return best_of(repetitions, [&] {
        fill(matrix, 0, 0, matrix.rows());
        // The _work form leaves out LAPACKE's scan for NaNs.
        return seconds_of([&] { check(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, matrix.data(), n) == 0); });
    });
}

/// Calls `visit(tile, first_row, first_col)` for the tiles of the lower triangle.
void for_lower_tiles(const yoke::TiledMatrix<double>& matrix, const auto& visit) {
    for (std::size_t j = 0; j < matrix.tile_cols(); ++j) {
        for (std::size_t i = j; i < matrix.tile_rows(); ++i) {
            visit(matrix(i, j), matrix.row_ranges()[i].first, matrix.col_ranges()[j].first);
        }
    }
}

double factor_seconds(yoke::Runtime& rt, const yoke::TiledMatrix<double>& matrix, std::size_t repetitions) {
    return best_of(repetitions, [&] {
        for_lower_tiles(matrix, [&](const auto& tile, std::size_t row, std::size_t col) {
            rt.submit(&fill, yoke::write(tile), row, col, matrix.rows());
        });
        rt.wait();
        return seconds_of([&] {
            yoke::linalg::cholesky(rt, matrix);
            rt.wait();
        });
    });
}

/// In place, on the array that OpenBLAS gets.
double borrowed_seconds(yoke::Runtime& rt, View matrix, std::size_t repetitions) {
    return factor_seconds(rt, rt.borrow(matrix).tiles(yoke::linalg::tile_size(rt, matrix.rows())), repetitions);
}

/// On contiguous tiles, which are copied to `result` once the clock has stopped.
double tiled_seconds(yoke::Runtime& rt, View result, std::size_t repetitions) {
    const std::size_t n = result.rows();
    const auto matrix = rt.tiled_matrix<double>(n, n, yoke::linalg::tile_size(rt, n));
    const double seconds = factor_seconds(rt, matrix, repetitions);
    for_lower_tiles(matrix, [&](const auto& tile, std::size_t row, std::size_t col) {
        const auto guard = rt.acquire(yoke::read(tile));
        for (std::size_t j = 0; j < tile.cols(); ++j) std::copy_n(&(*guard)(0, j), tile.rows(), &result(row, col + j));
    });
    return seconds;
}

/// `factor(matrix)` leaves the factor in `matrix` and returns its time.
double gigaflops(std::size_t n, const auto& factor) {
    std::vector<double> storage(n * n);
    const View matrix{storage.data(), n, n};
    const double seconds = factor(matrix);
    verify(matrix);
    return std::pow(static_cast<double>(n), 3) / 3 / seconds / 1e9;
}

} // namespace

int main(int argc, char** argv) {
    std::vector<std::size_t> sizes{2048, 8192};
    Suite suite{"Double-precision Cholesky on CPUs"};
    suite.option("--size", sizes, "Orders of the matrix");
    suite.parse(argc, argv);

    for (const std::size_t n : sizes) {
        const Row row{fmt::format("n = {}", n), {"GFLOP/s", true}};
        // A small matrix takes milliseconds, so it needs more runs to find a quiet one.
        const std::size_t repetitions = suite.repetitions() * (n <= 2048 ? 5 : 1);
        const auto add_yoke = [&](const std::string& name, auto seconds) {
            suite.add(row, {name}, [=, &suite] {
                yoke::Runtime rt{suite.cpu_config()};
                return gigaflops(n, [&](View matrix) { return seconds(rt, matrix, repetitions); });
            });
        };
        add_yoke("Yoke", borrowed_seconds);
        add_yoke("Yoke, own tiles", tiled_seconds);
        suite.add(row, {"OpenBLAS", {fmt::format("OPENBLAS_NUM_THREADS={}", suite.cores())}},
                  [=] { return gigaflops(n, [&](View matrix) { return openblas_seconds(matrix, repetitions); }); });
    }
    return suite.run();
}
