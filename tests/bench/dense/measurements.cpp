#include "measurements.hpp"

namespace bench {

using Problems = example::Problems<double>;

DenseCase::DenseCase(const yoke::Config& config, Routine routine, std::size_t n, double beta)
    : rt_{config}, routine_{routine}, product_{.beta = beta} {
    using Shape = example::Formula::Shape;
    const std::size_t count = routine == Routine::gemm ? 3 : 1;
    example::require_memory(example::bytes_in_tiles({n, n}, n, count * sizeof(double)));
    for (std::size_t operand = 0; operand < count; ++operand) {
        const Shape shape = routine == Routine::cholesky ? Shape::positive_definite : Shape::general;
        operands_.emplace_back(rt_, example::Formula{n, n, shape, operand}, n);
        if (operand > 0) fill(operand);
    }
}

yoke::TiledMatrix<double> DenseCase::in_blocks(std::size_t operand) const {
    return operands_[operand].tiles()(0, 0).split(16, 16);
}

void DenseCase::fill(std::size_t operand) {
    Problems::fill(rt_, in_blocks(operand), operands_[operand].formula());
}

double DenseCase::best_seconds(std::size_t runs, const std::function<double()>& run) {
    const double seconds = best_of(runs, [&] {
        fill(0);
        // No copy of an input stays on a device.
        for (const auto& operand : operands_) {
            const auto guard = rt_.acquire(yoke::read_write(operand.tiles()(0, 0)));
        }
        rt_.wait();
        return run();
    });
    const example::Formula& formula = operands_[0].formula();
    if (routine_ == Routine::gemm) {
        check(Problems::gemm_residual(rt_, operands_[1].formula(), operands_[2].formula(), formula, product_,
                                      in_blocks(0)) <= Problems::tolerance(formula.rows));
    } else if (routine_ == Routine::cholesky) {
        check(Problems::cholesky_residual(rt_, formula, in_blocks(0)) <= Problems::tolerance(formula.rows));
    } else {
        check(Problems::lu_residual(rt_, formula, in_blocks(0), interchanges_) <= Problems::lu_tolerance(formula.rows));
    }
    return seconds;
}

double DenseCase::yoke_seconds(std::size_t runs) {
    const auto whole = [&](std::size_t operand) { return operands_[operand].tiles()(0, 0); };
    return best_seconds(runs, [&] {
        return seconds_of([&] {
            if (routine_ == Routine::gemm) yoke::linalg::gemm(rt_, whole(1), whole(2), whole(0), product_);
            if (routine_ == Routine::cholesky) yoke::linalg::cholesky(rt_, whole(0));
            if (routine_ == Routine::lu) interchanges_ = yoke::linalg::lu(rt_, whole(0)).interchanges(rt_);
            rt_.wait();
        });
    });
}

double DenseCase::peer_seconds(std::size_t runs,
                               const std::function<double(const std::vector<View>&, std::span<int>)>& run) {
    return best_seconds(runs, [&] {
        std::vector<yoke::Guard<yoke::MatrixLayout<double>, yoke::Mode::read_write>> guards;
        std::vector<View> arrays;
        for (const auto& operand : operands_) {
            arrays.push_back(*guards.emplace_back(rt_.acquire(yoke::read_write(operand.tiles()(0, 0)))));
        }
        std::vector<int> pivots(arrays[0].rows(), 1);
        const double seconds = run(arrays, pivots);
        interchanges_.clear();
        for (const int row : pivots) interchanges_.push_back(static_cast<std::size_t>(row - 1));
        return seconds;
    });
}

double gigaflops(Routine routine, std::size_t n, double seconds) {
    const double thirds = routine == Routine::gemm ? 6 : routine == Routine::lu ? 2 : 1;
    return thirds * std::pow(static_cast<double>(n), 3) / 3 / seconds / 1e9;
}

} // namespace bench
