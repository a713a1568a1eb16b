#pragma once

// Every rank runs every test, and each test has to pass on any number of ranks.

#include "support/helpers.hpp"

#include <yoke/mpi.hpp>

#include <filesystem>

namespace yoke::test {

inline int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/// A cluster of all ranks, with two workers each.
struct World : mpi::Cluster {
    explicit World(const mpi::Options& options = {}, const Config& config = machine(2))
        : Cluster{MPI_COMM_WORLD, options, config} {}

    /// Wraps around, so that it is a rank.
    [[nodiscard]] int at(int index) const { return index % size(); }
    [[nodiscard]] int last() const { return size() - 1; }

    /// The sum over all ranks.
    static std::uint64_t total(std::uint64_t value) {
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        return value;
    }
    [[nodiscard]] std::uint64_t messages() const { return total(statistics().messages); }

    mpi::Scalar<int> number(int value, int owner) {
        auto made = scalar<int>(owner);
        submit(set, value, write(made));
        return made;
    }
    mpi::Vector<int> filled(std::size_t count, int value, int owner) {
        auto made = vector<int>(count, owner);
        submit(fill, value, write(made));
        return made;
    }
    /// Sums the vector on `rank`.
    mpi::Scalar<int> sum_on(int rank, const mpi::Vector<int>& values) {
        auto result = scalar<int>(rank);
        submit([](std::span<const int> in, int& out) { out = sum(in); }, read(values), write(result));
        return result;
    }
    int value(const mpi::Scalar<int>& data) { return *acquire(read(data)); }
};

/// Enough ints to travel as a payload.
inline constexpr int many = 20000;

inline double element(std::size_t row, std::size_t col) {
    return static_cast<double>(row + 1000 * col);
}

/// Sets each element to `element` plus `offset`, on the rank that owns it.
inline void generate(mpi::Cluster& cluster, const mpi::TiledMatrix<double>& a, double offset = 0) {
    const auto body = [offset](std::size_t row, std::size_t col, MatrixView<double> tile) {
        for (std::size_t j = 0; j < tile.cols(); ++j) {
            for (std::size_t i = 0; i < tile.rows(); ++i) tile(i, j) = element(row + i, col + j) + offset;
        }
    };
    for (std::size_t j = 0; j < a.tile_cols(); ++j) {
        for (std::size_t i = 0; i < a.tile_rows(); ++i) {
            cluster.submit(body, a.row_ranges()[i].first, a.col_ranges()[j].first, write(a(i, j)));
        }
    }
}

/// Whether the matrix is as `generate` leaves it. Only rank 0 can find that it is not.
inline bool is_generated(mpi::Cluster& cluster, const mpi::TiledMatrix<double>& a, double offset = 0) {
    std::vector<double> whole(a.rows() * a.cols());
    gather(cluster, a, MatrixView{whole.data(), a.rows(), a.cols()});
    for (std::size_t index = 0; cluster.rank() == 0 && index < whole.size(); ++index) {
        if (whole[index] != element(index % a.rows(), index / a.rows()) + offset) return false;
    }
    return true;
}

} // namespace yoke::test
