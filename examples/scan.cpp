// The prefix sum of a partitioned vector of integers.

#include "scan_dpu_report.hpp"
#include "support/host.hpp"

#include <yoke/linalg/vector.hpp>

#include <algorithm>
#include <numeric>
#include <random>

namespace {

/// What each repetition pays for again, on DPUs.
struct Overheads {
    bool alloc = false;
    bool load = false;
    bool free = false;
};

/// Whoever asks for DPUs wants to time them, so CPU workers then take part only if they are asked for too.
yoke::Config scan_config() {
    yoke::Config config = yoke::Config::from_environment();
    if (config.dpus.value_or(config.dpu_profile.empty() ? 0 : 1) > 0) config.cpus = config.cpus.value_or(0);
    return config;
}

/// Times one scan from host memory to host memory.
template <class T>
example::Run scan_once(yoke::Runtime& rt, std::vector<T>& input, std::vector<T>& output, std::size_t tile) {
    std::ranges::fill(output, 0);
    const auto in = rt.borrow(std::span{input}).split(yoke::Blocks::of_size(tile));
    const auto out = rt.borrow(std::span{output}).split(yoke::Blocks::of_size(tile));
    return example::timed(rt, [&] { yoke::linalg::scan(rt, in, out); });
}

/// Returns the seconds that one core takes.
template <class T>
double scan_serially(const std::vector<T>& input, std::vector<T>& output) {
    const example::Stopwatch stopwatch;
    std::inclusive_scan(input.begin(), input.end(), output.begin(), std::plus<std::make_unsigned_t<T>>{});
    return stopwatch.seconds();
}

template <class T>
bool scan_as(const example::Options& options, Overheads overheads) {
    const std::size_t n = options.size;
    const double bytes = 2 * static_cast<double>(n) * sizeof(T);
    example::require_memory(1.5 * bytes);
    std::vector<T> input(n);
    std::vector<T> output(n);
    std::vector<T> expected(n);
    std::ranges::generate(input, [random = std::mt19937_64{}]() mutable { return static_cast<T>(random()); });

    const example::Stopwatch startup;
    std::optional<yoke::Runtime> rt{std::in_place, scan_config()};
    example::Report report{.name = "scan",
                           .tile = options.tile > 0 ? options.tile : yoke::linalg::block_size(*rt, n, sizeof(T)),
                           .work = bytes,
                           .rate = example::gigabytes,
                           .startup_seconds = startup.seconds()};
    const yoke::Codelet unload{"unload", yoke::on_upmem([](yoke::upmem::Context& dpus) { dpus.unload(); })};
    double cpu_seconds = 0;
    for (yoke::upmem::Usage before; report.runs.size() < options.repeat && report.ok();) {
        if (!rt) rt.emplace(scan_config());
        if (overheads.load) rt->run_on_each_worker(unload);
        example::Run& run = report.runs.emplace_back(scan_once(*rt, input, output, report.tile));
        if (overheads.alloc || overheads.free) rt.reset();

        const yoke::upmem::Usage after = yoke::upmem::backend()->usage();
        if (overheads.alloc) run.seconds += after.alloc.seconds - before.alloc.seconds;
        if (overheads.free) run.seconds += after.free.seconds - before.free.seconds;
        before = after;

        cpu_seconds += scan_serially(input, expected);
        for (std::size_t i = 0; i < n; ++i) report.residual += output[i] != expected[i] ? 1 : 0;
    }
    rt.reset();
    example::add_dpu_details(report, options, cpu_seconds);
    report.print(options);
    return report.ok();
}

} // namespace

int main(int argc, char** argv) {
    Overheads overheads;
    const auto run = [&](const example::Options& options) {
        return (options.precision == "int32" ? scan_as<std::int32_t> : scan_as<std::int64_t>)(options, overheads);
    };
    const example::Options defaults{.size = 3'932'160, .precision = "int64"};
    return example::run(
        {.description = "Inclusive prefix sum of random integers, timed from host memory to host memory",
         .defaults = defaults,
         .run = run,
         .precisions = {"int32", "int64"},
         .options = {{"--with-alloc", &overheads.alloc, "Each repetition allocates the DPUs, and so loads them too"},
                     {"--with-load", &overheads.load, "Each repetition loads the DPU program, not only the first"},
                     {"--with-free", &overheads.free, "Each repetition frees the DPUs, so that the next loads them"}}},
        argc, argv);
}
