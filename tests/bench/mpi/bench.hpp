#pragma once

// Every rank makes each call, and gets the same result.

#include "mpi/problem.hpp"

namespace bench {

int world_rank();
int world_size();
double reduced(double value, MPI_Op operation);
/// From a barrier until the last rank is done.
double seconds_on_all(const std::function<void()>& work);
/// Prints on rank 0.
void print_row(const std::string& name, const std::string& contender, double value, const char* unit);
/// Yoke's settings from the environment, with no device.
yoke::Config on_cpus();
/// This rank's part of the cores.
std::size_t own_cores();

/// One factorization.
struct Problem {
    example::Formula matrix;
    std::size_t tile;
    int grid_rows;
    int grid_cols;

    [[nodiscard]] std::size_t tiles() const { return (matrix.rows + tile - 1) / tile; }
    [[nodiscard]] std::size_t width(std::size_t index) const { return std::min(tile, matrix.rows - index * tile); }
    [[nodiscard]] int owner(std::size_t i, std::size_t j) const {
        return static_cast<int>(i) % grid_rows * grid_cols + static_cast<int>(j) % grid_cols;
    }
    void generate(std::size_t i, std::size_t j, yoke::MatrixView<double> view) const;
    /// The sum of squares of what a tile holds of L. Over all tiles, it is the trace of A.
    static double squares(std::size_t i, std::size_t j, yoke::MatrixView<const double> view);
};

struct Factored {
    double seconds;
    double own_squares;
};

/// A library, which runs for as long as this object lives.
class Contender : public yoke::Interface {
public:
    virtual Factored cholesky(const Problem& problem) = 0;
};

std::unique_ptr<Contender> make_yoke();
std::unique_ptr<Contender> make_scalapack();
std::unique_ptr<Contender> make_starpu();

/// Returns the GFLOP/s. Throws if the factor is wrong.
double measure_cholesky(Contender& contender, const Problem& problem);
void measure_crossing(std::size_t rounds);
void measure_skipping(std::size_t tasks);
void measure_idling(double seconds);
void measure_playing(std::size_t tiles, bool is_pruned);

} // namespace bench
