// The prefix sum of a partitioned vector of integers.

#include "support/host.hpp"
#include "support/report.hpp"

#include <yoke/linalg/vector.hpp>

#include <algorithm>
#include <random>

namespace {

/// Times one scan from host memory to host memory. The residual counts the sums that are wrong.
template <class T>
void scan_once(yoke::Runtime& rt, std::vector<T>& input, std::vector<T>& output, example::Report& report) {
    std::ranges::fill(output, 0);
    const auto in = rt.borrow(std::span{input}).split(yoke::Blocks::of_size(report.tile));
    const auto out = rt.borrow(std::span{output}).split(yoke::Blocks::of_size(report.tile));
    report.runs.push_back(example::timed(rt, [&] { yoke::linalg::scan(rt, in, out); }));

    std::make_unsigned_t<T> sum = 0; // it may wrap around
    for (std::size_t i = 0; i < input.size(); ++i) {
        sum += static_cast<decltype(sum)>(input[i]);
        if (output[i] != static_cast<T>(sum)) ++report.residual;
    }
}

template <class T>
bool scan_as(const example::Options& options) {
    const std::size_t n = options.size;
    const double bytes = 2 * static_cast<double>(n) * sizeof(T);
    example::require_memory(bytes);
    std::vector<T> input(n);
    std::vector<T> output(n);
    std::ranges::generate(input, [random = std::mt19937_64{}]() mutable { return static_cast<T>(random()); });

    const example::Stopwatch startup;
    yoke::Runtime rt;
    example::Report report{.name = "scan",
                           .tile = options.tile > 0 ? options.tile : yoke::linalg::block_size(rt, n, sizeof(T)),
                           .work = bytes,
                           .rate = example::gigabytes,
                           .startup_seconds = startup.seconds()};
    while (report.runs.size() < options.repeat && report.ok()) scan_once(rt, input, output, report);
    report.print(options);
    return report.ok();
}

} // namespace

int main(int argc, char** argv) {
    const auto run = [](const example::Options& options) {
        return options.precision == "int32" ? scan_as<std::int32_t>(options) : scan_as<std::int64_t>(options);
    };
    return example::run(
        {.description = "Inclusive prefix sum of random integers, timed from host memory to host memory",
         .defaults = {.size = 3'932'160, .precision = "int64"},
         .run = run,
         .precisions = {"int32", "int64"}},
        argc, argv);
}
