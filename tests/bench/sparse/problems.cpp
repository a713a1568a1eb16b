#include "problems.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace bench {
namespace {

void add_entry(SparseArrays& a, std::size_t column, double value) {
    a.columns.push_back(static_cast<std::int32_t>(column));
    a.values.push_back(value);
}

void end_row(SparseArrays& a) {
    a.offsets.push_back(static_cast<std::int32_t>(a.values.size()));
}

double element_of_product(const SparseArrays& a, std::size_t row, std::span<const double> x) {
    double sum = 0;
    for (auto k = a.offsets[row]; k < a.offsets[row + 1]; ++k) sum += a.values[k] * x[a.columns[k]];
    return sum;
}

} // namespace

SparseArrays banded(std::size_t non_zeros, std::size_t width) {
    const std::size_t n = non_zeros / width + 1;
    const std::size_t reach = width / 2;
    SparseArrays a{n, n};
    for (std::size_t row = 0; row < n; ++row) {
        for (std::size_t column = row - std::min(row, reach); column <= std::min(row + reach, n - 1); ++column) {
            add_entry(a, column, column == row ? 5 : 1);
        }
        end_row(a);
    }
    return a;
}

SparseArrays power_law(std::size_t non_zeros) {
    constexpr std::size_t mean_length = 16;
    const std::size_t n = non_zeros / mean_length + 2;
    const double spread = std::log(static_cast<double>(n));
    // By Zipf's law, rank r has a share of 1 / (r spread). Ranks are dealt out in a random order.
    std::mt19937 random;
    std::vector<std::size_t> ranks(n);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::shuffle(ranks, random);

    SparseArrays a{n, n};
    for (const std::size_t rank : ranks) {
        const double length = static_cast<double>(non_zeros) / (static_cast<double>(rank + 1) * spread);
        for (std::size_t k = std::min(static_cast<std::size_t>(std::round(length)), n); k > 0; --k) {
            const double column_rank = std::exp(std::uniform_real_distribution{0.0, spread}(random));
            add_entry(a, ranks[static_cast<std::size_t>(column_rank) - 1], 1);
        }
        std::sort(a.columns.begin() + a.offsets.back(), a.columns.end());
        end_row(a);
    }
    return a;
}

SparseArrays poisson(std::size_t unknowns) {
    const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(unknowns)));
    SparseArrays a{side * side, side * side};
    for (std::size_t i = 0; i < a.rows; ++i) {
        if (i >= side) add_entry(a, i - side, -1);
        if (i % side > 0) add_entry(a, i - 1, -1);
        add_entry(a, i, 4);
        if (i % side + 1 < side) add_entry(a, i + 1, -1);
        if (i + side < a.rows) add_entry(a, i + side, -1);
        end_row(a);
    }
    return a;
}

void check_axpy(std::span<const double> y, std::size_t calls) {
    for (std::size_t i = 0; i < y.size(); ++i) check(y[i] == static_cast<double>((1 + 2 * calls) * (i % 5)));
}

void check_spmv(const SparseArrays& a, std::span<const double> y) {
    const std::vector<double> x = input_vector<double>(a.cols);
    for (std::size_t row = 0; row < a.rows; ++row) check(y[row] == element_of_product(a, row, x));
}

void check_cg(const SparseArrays& a, std::span<const double> x) {
    const std::vector<double> b = input_vector<double>(a.rows);
    double difference = 0;
    for (std::size_t row = 0; row < a.rows; ++row) difference += std::pow(b[row] - element_of_product(a, row, x), 2);
    check(std::sqrt(difference / std::inner_product(b.begin(), b.end(), b.begin(), 0.0)) < 2 * cg_tolerance);
}

double Calls::time(const std::function<void()>& call, const std::function<void()>& wait) const {
    const auto round = [&] {
        for (std::size_t made = 0; made < count; ++made) call();
        wait();
    };
    round();
    return Load{count, runs}.cost(round);
}

} // namespace bench
