// Random programs must give the result of running their tasks in submission order, on every shape of machine.
//
// Each program prints its command line before it starts. The last one printed reruns a failure, crash or hang:
//
//     YOKE_TEST_SEEDS=7 YOKE_TEST_FEATURES=pinning,reduce stress_test --gtest_filter='*AllButFailures/sim_only'
//
// YOKE_TEST_SEEDS is one seed or a range such as 0-9999. YOKE_TEST_FEATURES replaces the test's own features,
// and YOKE_TEST_POLICY its policy.

#include "random_program.hpp"
#include "seeds.hpp"
#include "support/gpu.hpp"

#include <yoke/scheduler.hpp>

#include <iostream>
#include <sstream>

namespace yoke::test {
namespace {

/// Room for the largest task and no more.
constexpr std::size_t minimal = max_uses * max_matrix_bytes;
/// The host also holds the data of a guard while tasks go on.
constexpr std::size_t small_host = minimal + max_matrix_bytes;

struct Shape {
    const char* name;
    std::size_t cpus = 0;
    std::size_t sims = 0;
    bool gpus = false;
    std::size_t opencl_devices = 0;
    std::size_t dpus = 0; ///< Emulated.
    bool delays = false;
    bool peer_copies = true;
    std::optional<std::size_t> device_memory;
    std::optional<std::size_t> host_memory;
    std::size_t window = Config{}.window;

    [[nodiscard]] Config config(std::uint64_t seed) const {
        const std::chrono::microseconds delay{delays ? 100 : 0};
        Config config = sims == 0 ? machine(cpus) : machine_with(cpus, {sims, 64 * mib, delay, seed, peer_copies});
        if (gpus) config.cuda_devices.reset();
        config.opencl_devices = opencl_devices;
        config.dpus = dpus;
        config.dpu_profile = dpus > 0 ? "emulator" : "";
        config.device_memory = device_memory;
        config.host_memory = host_memory;
        config.spill_directory = testing::TempDir();
        config.window = window;
        return config;
    }

    friend std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.name; }
};

const std::vector<Shape> shapes{
    {.name = "one_cpu", .cpus = 1},
    {.name = "two_cpus", .cpus = 2},
    {.name = "four_cpus", .cpus = 4},
    {.name = "tiny_window", .cpus = 2, .window = 2},
    {.name = "spilling", .cpus = 3, .host_memory = small_host},
    {.name = "one_sim", .cpus = 2, .sims = 1, .delays = true},
    {.name = "two_sims_no_peer", .cpus = 1, .sims = 2, .delays = true, .peer_copies = false},
    {.name = "three_sims", .cpus = 2, .sims = 3, .delays = true},
    {.name = "sim_only", .sims = 2},
    {.name = "minimal_sim", .sims = 1, .device_memory = minimal},
    {.name = "small_sims", .cpus = 2, .sims = 2, .delays = true, .device_memory = minimal + 2 * max_matrix_bytes},
    {.name = "small_everything",
     .cpus = 1,
     .sims = 2,
     .peer_copies = false,
     .device_memory = minimal,
     .host_memory = small_host,
     .window = 16},
#ifdef YOKE_TEST_CUDA
    {.name = "gpu", .cpus = 2, .gpus = true},
    {.name = "gpu_only", .gpus = true},
    {.name = "gpu_and_sim", .cpus = 1, .sims = 1, .gpus = true, .delays = true},
    {.name = "small_gpu", .cpus = 1, .gpus = true, .device_memory = minimal, .host_memory = small_host},
#endif
#ifdef YOKE_TEST_OPENCL
    {.name = "small_opencl", .opencl_devices = 1, .device_memory = minimal, .host_memory = small_host},
#endif
    // Whatever the build and the machine have. A GPU is then driven by both CUDA and OpenCL.
    {.name = "all_backends", .cpus = 1, .sims = 1, .gpus = true, .opencl_devices = 2, .dpus = 3},
};

Features parse_features(const std::string& list) {
    Features features;
    std::istringstream words{list};
    for (std::string word; std::getline(words, word, ',');) {
        const auto found = std::ranges::find(feature_names, word);
        if (found == feature_names.end()) throw std::invalid_argument{"YOKE_TEST_FEATURES: no feature " + word};
        features.set(static_cast<std::size_t>(found - feature_names.begin()));
    }
    return features;
}

class Property : public testing::TestWithParam<Shape> {
protected:
    void SetUp() override {
        const Shape& shape = GetParam();
        if (!shape.gpus && shape.opencl_devices == 0) return;
        if (shape.opencl_devices == 0) SKIP_WITHOUT_GPU();
        Config config = shape.config(0);
        config.cpus = 1;
        const Runtime rt{config};
        std::cout << "workers:";
        for (const WorkerInfo& worker : rt.workers()) std::cout << " [" << worker.name << ", " << worker.model << "]";
        std::cout << '\n';
        if (shape.dpus == 0 && rt.workers().size() == 1 + shape.sims) GTEST_SKIP() << "no OpenCL device";
    }

    /// Runs `count` programs, with the features that `choose` gives for each seed, up to the first failure.
    static void check(std::uint64_t count, const std::function<Features(std::uint64_t seed)>& choose,
                      const std::string& policy = "auto") {
        // Shapes get different programs, so that together they cover more.
        const auto shape = std::ranges::find(shapes, GetParam().name, &Shape::name);
        const std::uint64_t first = 1000 * static_cast<std::uint64_t>(shape - shapes.begin());
        const Seeds seeds = Seeds{first, first + count - 1}.unless_chosen();
        const char* chosen = std::getenv("YOKE_TEST_FEATURES");
        const char* chosen_policy = std::getenv("YOKE_TEST_POLICY");
        for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
            Config config = shape->config(seed);
            config.scheduler = chosen_policy ? chosen_policy : policy;
            const Features features = chosen ? parse_features(chosen) : choose(seed);
            const std::string command = "YOKE_TEST_SEEDS=" + std::to_string(seed) +
                                        " YOKE_TEST_FEATURES=" + to_string(features) +
                                        " YOKE_TEST_POLICY=" + config.scheduler +
                                        " stress_test --gtest_filter='*AllButFailures/" + shape->name + "'";
            std::cout << command << '\n' << std::flush;
            Surroundings real;
            ASSERT_NO_THROW(run_random_program(config, features, seed, {}, real)) << command;
        }
    }
};

INSTANTIATE_TEST_SUITE_P(On, Property, testing::ValuesIn(shapes), testing::PrintToStringParamName());

TEST_P(Property, EachFeatureAlone) {
    // Small tasks reach a device only when pinned there.
    const bool has_devices = GetParam().sims > 0 || GetParam().gpus || GetParam().opencl_devices > 0;
    check(feature_names.size(), [&](std::uint64_t seed) {
        return parse_features(has_devices ? "pinning" : "").set(seed % Features{}.size());
    });
}

TEST_P(Property, AllButFailures) {
    check(12, [](std::uint64_t) { return ~parse_features("failures"); });
}

TEST_P(Property, UnderEachPolicy) {
    for (const std::string& policy : policy_names()) {
        const auto choose = [](std::uint64_t seed) { return ~parse_features(seed % 2 == 0 ? "failures" : ""); };
        if (policy != "auto") check(2, choose, policy);
    }
}

TEST_P(Property, WithFailures) {
    check(6, [](std::uint64_t) { return ~Features{}; });
}

} // namespace
} // namespace yoke::test
