// axpy, scan, spmv and cg: on the cores beside OpenMP loops, or on a GPU beside its vendor's libraries.

#include "problems.hpp"

#include <fmt/format.h>

using namespace bench;

namespace {

const Unit per_call{"us/call"};
const Unit per_iteration{"us/iter"};

struct Sizes {
    std::vector<std::size_t> elements{100'000, 1'000'000, 10'000'000, 100'000'000};
    std::vector<std::size_t> non_zeros{100'000, 1'000'000, 10'000'000, 50'000'000};
    std::vector<std::size_t> unknowns{10'000, 100'000, 1'000'000};
};

/// A matrix that is made when it is first needed. Only the latest is kept.
struct NamedMatrix {
    std::string name;
    std::size_t non_zeros;
    std::function<SparseArrays()> make;

    [[nodiscard]] SparseArrays& get() const {
        static std::pair<std::string, SparseArrays> latest;
        if (latest.first != name) latest = {name, make()};
        return latest.second;
    }
};

std::vector<NamedMatrix> matrices(const Sizes& sizes) {
    std::vector<NamedMatrix> all;
    for (const std::size_t count : sizes.non_zeros) {
        all.push_back({fmt::format("spmv band 3, {}", count), count, [=] { return banded(count, 3); }});
        all.push_back({fmt::format("spmv band 33, {}", count), count, [=] { return banded(count, 33); }});
        all.push_back({fmt::format("spmv power law, {}", count), count, [=] { return power_law(count); }});
    }
    return all;
}

/// Enough calls on `size` elements to take some milliseconds.
Calls calls_for(std::size_t size, const Suite& suite) {
    return {std::clamp<std::size_t>(500'000'000 / size, 1, 1000), suite.repetitions()};
}

void add_cores(Suite& suite, const Sizes& sizes) {
    const auto add = [&](const std::string& name, const std::function<double(const WithYoke&)>& with_yoke) {
        for (const bool waits : {false, true}) {
            suite.add({name, per_call}, {waits ? "Yoke, waiting" : "Yoke"}, [=, &suite] {
                yoke::Runtime rt{suite.cpu_config()};
                return with_yoke({&rt, waits});
            });
        }
    };
    const int threads = static_cast<int>(suite.cores());
    for (const std::size_t size : sizes.elements) {
        const std::string name = fmt::format("axpy {}", size);
        const Calls calls = calls_for(4 * size, suite);
        add(name, [=](const WithYoke& yoke) { return yoke.axpy(size, calls); });
        if constexpr (BENCH_HAS_OPENMP) {
            suite.add({name, per_call}, {"OpenMP", {"OMP_PROC_BIND=true"}},
                      [=] { return with_openmp::axpy(size, calls, threads); });
        }
    }
    for (const NamedMatrix& matrix : matrices(sizes)) {
        const Calls calls = calls_for(4 * matrix.non_zeros, suite);
        add(matrix.name, [=](const WithYoke& yoke) { return yoke.spmv(matrix.get(), calls); });
        if constexpr (BENCH_HAS_OPENMP) {
            const Contender peer{
                "OpenMP", {"OMP_PROC_BIND=true OMP_SCHEDULE=static", "OMP_PROC_BIND=true OMP_SCHEDULE=dynamic,256"}};
            suite.add({matrix.name, per_call}, peer, [=] { return with_openmp::spmv(matrix.get(), calls, threads); });
        }
    }
    for (const std::size_t size : sizes.unknowns) {
        suite.add({fmt::format("cg {}", size), per_iteration}, {"Yoke"}, [=, &suite] {
            yoke::Runtime rt{suite.cpu_config()};
            SparseArrays a = poisson(size);
            return WithYoke{&rt}.cg(a, {1, suite.repetitions()});
        });
    }
}

#if BENCH_HAS_CUDA
template <class T>
void add_scan(Suite& suite, const WithYoke& yoke, std::size_t size) {
    const Row row{fmt::format("scan int{} {}", 8 * sizeof(T), size), per_call};
    const Calls calls = calls_for(size / 8 + 1, suite);
    suite.add(row, {"Yoke"}, [=] { return yoke.scan<T>(size, calls); });
    suite.add(row, {"CUB"}, [=] { return with_vendor::scan<T>(size, calls); });
}

/// All in one process, as starting CUDA takes longer than a measurement.
int run_on_gpu(Suite& suite, const Sizes& sizes) {
    auto config = yoke::Config::from_environment();
    config.cuda_devices = 1;
    yoke::Runtime rt{config};
    if (!rt.workers().back().is_device()) {
        fmt::print(stderr, "there is no GPU\n");
        return 1;
    }
    const WithYoke yoke{&rt};
    for (const std::size_t size : sizes.elements) {
        const Row row{fmt::format("axpy {}", size), per_call};
        const Calls calls = calls_for(size / 8 + 1, suite);
        suite.add(row, {"Yoke"}, [=] { return yoke.axpy(size, calls); });
        suite.add(row, {"cuBLAS"}, [=] { return with_vendor::axpy(size, calls); });
        add_scan<std::int32_t>(suite, yoke, size);
        add_scan<std::int64_t>(suite, yoke, size);
    }
    for (const NamedMatrix& matrix : matrices(sizes)) {
        const Calls calls = calls_for(matrix.non_zeros / 4 + 1, suite);
        suite.add({matrix.name, per_call}, {"Yoke"}, [=] { return yoke.spmv(matrix.get(), calls); });
        suite.add({matrix.name, per_call}, {"cuSPARSE"}, [=] { return with_vendor::spmv(matrix.get(), calls); });
    }
    for (const std::size_t size : sizes.unknowns) {
        const NamedMatrix matrix{fmt::format("cg {}", size), 5 * size, [=] { return poisson(size); }};
        const Calls calls{1, suite.repetitions()};
        suite.add({matrix.name, per_iteration}, {"Yoke"}, [=] { return yoke.cg(matrix.get(), calls); });
        suite.add({matrix.name, per_iteration}, {"cuSPARSE, cuBLAS"},
                  [=] { return with_vendor::cg(matrix.get(), calls); });
    }
    return suite.run_in_this_process();
}
#endif

} // namespace

int main(int argc, char** argv) {
    Sizes sizes;
    Suite suite{"Operations on vectors and sparse matrices"};
    suite.option("--elements", sizes.elements, "The sizes for axpy and scan");
    suite.option("--non-zeros", sizes.non_zeros, "The sizes for spmv");
    suite.option("--unknowns", sizes.unknowns, "The sizes for cg");
#if BENCH_HAS_CUDA
    std::size_t gpus = 0;
    suite.option("--gpu", gpus, "1 measures a GPU in place of the cores");
#endif
    suite.parse(argc, argv);
#if BENCH_HAS_CUDA
    if (gpus > 0) return run_on_gpu(suite, sizes);
#endif
    add_cores(suite, sizes);
    return suite.run();
}
