#include "bench.hpp"

#include <cmath>

namespace bench {
namespace {

using yoke::MatrixView;

class Yoke final : public Library {
public:
    Factored cholesky(const Problem& problem) override {
        const auto a = cluster_.tiled_matrix<double>(problem.matrix.rows, problem.matrix.rows, problem.tile,
                                                     yoke::mpi::BlockCyclic{problem.grid_rows, problem.grid_cols});
        const auto for_each_tile = [&](const auto& body, const auto& access) {
            for (std::size_t j = 0; j < problem.tiles(); ++j) {
                for (std::size_t i = j; i < problem.tiles(); ++i) cluster_.submit(body, i, j, access(a(i, j)));
            }
            cluster_.wait();
        };
        for_each_tile([&](std::size_t i, std::size_t j, MatrixView<double> tile) { problem.generate(i, j, tile); },
                      [](const auto& tile) { return write(tile); });
        const double seconds = seconds_on_all([&] {
            yoke::mpi::cholesky(cluster_, a);
            cluster_.wait();
        });
        std::atomic<double> squares{0};
        for_each_tile([&](std::size_t i, std::size_t j,
                          MatrixView<const double> tile) { squares += Problem::squares(i, j, tile); },
                      [](const auto& tile) { return read(tile); });
        return {seconds, squares};
    }

private:
    yoke::mpi::Cluster cluster_{MPI_COMM_WORLD, {}, on_cpus()};
};

} // namespace

std::unique_ptr<Library> make_yoke() {
    return std::make_unique<Yoke>();
}

void Problem::generate(std::size_t i, std::size_t j, MatrixView<double> view) const {
    example::fill_tile(view, matrix, i * tile, j * tile);
}

double Problem::squares(std::size_t i, std::size_t j, MatrixView<const double> view) {
    double sum = 0;
    for (std::size_t col = 0; col < view.cols(); ++col) {
        for (std::size_t row = i == j ? col : 0; row < view.rows(); ++row) sum += view(row, col) * view(row, col);
    }
    return sum;
}

double measure_cholesky(Library& library, const Problem& problem) {
    const auto [seconds, own_squares] = library.cholesky(problem);
    double trace = 0;
    for (std::size_t index = 0; index < problem.matrix.rows; ++index) trace += problem.matrix.at<double>(index, index);
    if (!(std::abs(reduced(own_squares, MPI_SUM) - trace) < 1e-10 * trace))
        throw std::runtime_error{"the factor is wrong"};
    return std::pow(static_cast<double>(problem.matrix.rows), 3) / 3 / seconds / 1e9;
}

} // namespace bench
