#pragma once

#include <numeric>

namespace yoke::linalg {

/// A sum whose last additions are left to the reader. Each block of a CUDA kernel stores a term, so a reduction takes
/// no atomic, no clearing and no second kernel, and rounds the same way every time.
struct PartialSums {
    static constexpr unsigned max_terms = 2048;

    void assign(double value) {
        count = 1;
        terms[0] = value;
    }
    [[nodiscard]] double total() const { return std::accumulate(terms, terms + count, 0.0); }

    unsigned count;
    // A plain array, because kernels cannot call the members of std::array.
    double terms[max_terms]; // NOLINT(modernize-avoid-c-arrays)
};

} // namespace yoke::linalg
