// How fast one core reads Matrix Market files of each sort from the page cache.

#include "signals.hpp"

#include <yoke/linalg/matrix_market.hpp>

#include <fmt/os.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <random>

namespace bench {
namespace {

enum class Order : std::uint8_t { by_row, by_column, none };

struct FileShape {
    const char* name;
    std::string_view field;
    bool symmetric;
    Order order;
    char exponent = 'e'; ///< Fortran writes D.
};

constexpr std::array file_shapes{FileShape{"real, by row", "real", false, Order::by_row},
                                 FileShape{"real, by column", "real", false, Order::by_column},
                                 FileShape{"real, unsorted", "real", false, Order::none},
                                 FileShape{"real, Fortran", "real", false, Order::by_column, 'D'},
                                 FileShape{"real symm., by column", "real", true, Order::by_column},
                                 FileShape{"real symm., unsorted", "real", true, Order::none},
                                 FileShape{"integer, unsorted", "integer", false, Order::none},
                                 FileShape{"integer symm., unsorted", "integer", true, Order::none},
                                 FileShape{"pattern, by column", "pattern", false, Order::by_column},
                                 FileShape{"pattern, unsorted", "pattern", false, Order::none},
                                 FileShape{"pattern symm., by column", "pattern", true, Order::by_column},
                                 FileShape{"pattern symm., unsorted", "pattern", true, Order::none}};

/// Entries lie anywhere in their row or column, so that no order of the file is near another. Returns the sum of the
/// matrix's elements.
double write_file(const std::filesystem::path& path, const FileShape& shape, std::size_t entries) {
    constexpr std::size_t per_line = 10;
    const std::size_t n = entries / per_line + 1;
    std::minstd_rand random;
    auto file = fmt::output_file(path.c_str());
    file.print("%%MatrixMarket matrix coordinate {} {}\n{} {} {}\n", shape.field,
               shape.symmetric ? "symmetric" : "general", n, n, entries);
    double sum = 0;
    for (std::size_t entry = 0; entry < entries; ++entry) {
        const std::size_t major = shape.order == Order::none ? random() % n : entry / per_line;
        const std::size_t lowest = shape.symmetric ? major : 0;
        const std::size_t minor = lowest + (entry % per_line * n + random() % n) * (n - lowest) / n / per_line;
        const auto [row, column] = shape.order == Order::by_row ? std::pair{major, minor} : std::pair{minor, major};
        const std::size_t digit = 1 + random() % 9;
        std::string value;
        if (shape.field == "integer") value = fmt::format(" {}", digit);
        if (shape.field == "real") value = fmt::format(" {}.{:016}{}+00", digit, random(), shape.exponent);
        file.print("{} {}{}\n", row + 1, column + 1, value);
        sum += static_cast<double>((value.empty() ? 1 : digit) * (shape.symmetric && row != column ? 2 : 1));
    }
    return sum;
}

class TemporaryFile {
public:
    TemporaryFile() = default;
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;
    ~TemporaryFile() { unlink(path.c_str()); }

    std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("yoke-bench-{}.mtx", getpid());
};

double megabytes_per_second(const FileShape& shape, std::size_t entries, std::size_t runs) {
    const TemporaryFile file;
    const double expected = write_file(file.path, shape, entries);
    const double seconds = best_of(runs, [&] {
        yoke::linalg::CsrArrays<double> matrix;
        const double time = seconds_of([&] { matrix = yoke::linalg::read_matrix_market<double>(file.path); });
        double sum = 0;
        for (const double value : matrix.values) sum += value;
        check(std::abs(sum / expected - 1) < 1e-6);
        return time;
    });
    return static_cast<double>(std::filesystem::file_size(file.path)) / seconds / 1e6;
}

} // namespace

void add_matrix_market_rows(Suite& suite, std::size_t entries) {
    for (const FileShape& shape : file_shapes) {
        suite.add({.name = shape.name,
                   .section = "Reading Matrix Market files",
                   .unit = {"MB/s", true},
                   .needs_fresh_process = true},
                  {"Yoke"}, [=, runs = suite.runs()] { return megabytes_per_second(shape, entries, runs); });
    }
}

} // namespace bench
