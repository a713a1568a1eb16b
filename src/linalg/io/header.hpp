#pragma once

#include "scanner.hpp"

#include <cstddef>
#include <cstdint>

namespace yoke::linalg::io {

enum class Format : std::uint8_t { coordinate, array };
enum class Field : std::uint8_t { real, complex, pattern };
enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

/// The banner and the size line of a Matrix Market file.
struct Header {
    Format format = Format::coordinate;
    Field field = Field::real;
    Symmetry symmetry = Symmetry::general;
    std::uint64_t rows = 0;
    std::uint64_t cols = 0;
    std::uint64_t entries = 0; ///< How many lines follow.
    std::size_t banner_line = 0;
    std::size_t size_line = 0;

    /// Counts mirror images too.
    [[nodiscard]] std::uint64_t most_non_zeros() const { return symmetry == Symmetry::general ? entries : 2 * entries; }
};

/// Refuses sizes that the file cannot back up. A row and a column of the matrix fit in 64 bits together.
Header read_header(Scanner& scanner, std::size_t spare_rows);

/// The bits that an index below `count` takes.
unsigned index_bits(std::uint64_t count);

} // namespace yoke::linalg::io
