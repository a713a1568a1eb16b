#pragma once

/// @file
/// Reading matrices from Matrix Market files, and writing vectors to them.
/// Values are `float`, `double`, or `std::complex` of either; indices are `std::int32_t` or `std::int64_t`.

#include <yoke/csr.hpp>
#include <yoke/files.hpp>
#include <yoke/linalg/number.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace yoke::linalg {

/// A sparse matrix in host memory. Indices count from 0, and the columns of each row strictly increase.
template <Number T, CsrIndex Index = std::int32_t>
struct CsrArrays {
    std::size_t rows = 0;
    std::size_t cols = 0;
    std::vector<Index> offsets{0}; ///< One more than there are rows.
    std::vector<Index> columns;
    std::vector<T> values;

    /// A handle to these arrays, which must outlive it.
    [[nodiscard]] Csr<T, Index> borrow(Runtime& rt) & { return borrow_csr(rt, cols, offsets, columns, values); }

    friend bool operator==(const CsrArrays&, const CsrArrays&) = default;
};

/// A file or pipe whose header has been read, so that a program can choose its types to suit.
/// Every member throws `FileError` if the file is at fault.
class YOKE_API MatrixMarketReader {
public:
    /// Each row takes memory even if the file holds nothing for it, so a header may claim only this many more rows
    /// than entries.
    static constexpr std::size_t default_spare_rows = std::size_t{1} << 25;

    explicit MatrixMarketReader(const std::filesystem::path& path, std::size_t spare_rows = default_spare_rows);
    MatrixMarketReader(MatrixMarketReader&& other) noexcept;
    MatrixMarketReader& operator=(MatrixMarketReader&& other) noexcept;
    ~MatrixMarketReader();

    [[nodiscard]] std::size_t rows() const;
    [[nodiscard]] std::size_t cols() const;
    [[nodiscard]] bool is_complex() const;

    /// Reads the rest of the file; a second call is a `UsageError`. Fills in the other triangle of a symmetric, skew
    /// or Hermitian matrix, sums duplicates, and leaves out the zeros of an array file. A pattern's values are 1.
    /// A complex file needs a complex `T`.
    template <Number T, CsrIndex Index = std::int32_t>
    [[nodiscard]] CsrArrays<T, Index> read();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Reads a whole file, as `MatrixMarketReader::read` does.
template <Number T, CsrIndex Index = std::int32_t>
[[nodiscard]] CsrArrays<T, Index> read_matrix_market(const std::filesystem::path& path) {
    return MatrixMarketReader{path}.read<T, Index>();
}

/// Writes an array file of one column, with the digits that read back exactly. Throws `FileError`, and leaves an
/// existing file as it was, if a value is not finite or the file cannot be written in full.
template <Number T>
YOKE_API void write_matrix_market(const std::filesystem::path& path, std::span<const T> values);

/// The same for a vector, from which a span's type cannot be deduced.
template <Number T>
void write_matrix_market(const std::filesystem::path& path, const std::vector<T>& values) {
    write_matrix_market(path, std::span<const T>{values});
}

} // namespace yoke::linalg
