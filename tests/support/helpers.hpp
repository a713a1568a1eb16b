#pragma once

// What the integration and stress tests have in common.

#include <yoke/sim.hpp>
#include <yoke/yoke.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <numeric>
#include <thread>

namespace yoke::test {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

/// A machine that is the same wherever the test runs: it ignores the environment and any real GPU.
inline Config machine(std::size_t cpus, std::size_t sim_devices = 0) {
    Config config;
    config.cpus = cpus;
    config.cuda_devices = 0;
    config.opencl_devices = 0;
    config.dpus = 0;
    config.cache_directory = "";
    config.sim_devices = sim_devices;
    return config;
}

/// For tests of a bound that would give way if a busy machine held a thread up for a second.
inline Config patient(Config config) {
    config.stall_seconds = 60;
    return config;
}

inline Config machine_with(std::size_t cpus, sim::Options devices) {
    Config config = machine(cpus);
    config.backends.push_back(sim::make_backend(std::move(devices)));
    return config;
}

/// For tests that run on CPUs alone, and again on a device alone.
struct Anywhere : testing::TestWithParam<bool> {
    static std::string name(const testing::TestParamInfo<bool>& on_sim) { return on_sim.param ? "sim" : "cpu"; }

    Runtime rt{GetParam() ? machine(0, 1) : machine(2)};
};

/// The option that pins a task to the runtime's device number `index`.
inline OnWorker on_device(const Runtime& rt, std::size_t index = 0) {
    for (const WorkerInfo& worker : rt.workers()) {
        if (worker.is_device() && index-- == 0) return {worker.id};
    }
    throw std::logic_error{"the runtime has too few devices"};
}

inline constexpr OnKind on_host{cpu::kind};

inline std::size_t allocated_bytes(const Runtime& rt) {
    const auto bytes = rt.statistics().allocated_bytes;
    return std::accumulate(bytes.begin(), bytes.end(), std::size_t{0});
}

/// A task's own exception, which nothing in Yoke can have made.
struct Boom : std::runtime_error {
    explicit Boom(const std::string& text = "boom") : std::runtime_error{text} {}
};

/// Succeeds if `call` throws an `E` whose message has all of `words`.
template <class E>
testing::AssertionResult throws(const std::function<void()>& call, std::initializer_list<std::string> words = {}) {
    try {
        call();
    } catch (const E& error) {
        const std::string message = error.what();
        for (const std::string& word : words) {
            if (message.find(word) == std::string::npos) {
                return testing::AssertionFailure() << '"' << word << "\" is not in \"" << message << '"';
            }
        }
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

/// A death test's process prints no failures by itself.
[[noreturn]] inline void exit_with_the_failures() {
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int part = 0; part < result.total_part_count(); ++part) std::cerr << result.GetTestPartResult(part);
    std::exit(result.Failed() ? 1 : 0);
}

/// Holds tasks until the test opens it. Declare it before the runtime, which may still be using it.
class Gate {
public:
    void open() {
        open_ = true;
        open_.notify_all();
    }
    void wait() const { open_.wait(false); }

private:
    std::atomic<bool> open_{false};
};

/// Some systems do not tell Yoke a sleep from a wait for another thread.
inline void compute_for(std::chrono::microseconds time) {
    const auto end = std::chrono::steady_clock::now() + time;
    while (std::chrono::steady_clock::now() < end) {
    }
}

/// Polls until `condition` holds. The limit only turns a hang into a failure.
inline bool eventually(const std::function<bool()>& condition) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds{60};
    while (!condition()) {
        if (std::chrono::steady_clock::now() > limit) return false;
        std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
    return true;
}

template <class T>
T value_of(Runtime& rt, const Scalar<T>& scalar) {
    return *rt.acquire(read(scalar));
}

template <class T>
std::vector<T> values_of(Runtime& rt, const Vector<T>& vector) {
    const auto guard = rt.acquire(read(vector));
    return {guard->begin(), guard->end()};
}

// Bodies that many tests share, which also keeps down the number of task types to compile.
inline constexpr auto set = [](int value, int& x) { x = value; };
inline constexpr auto add = [](int value, int& x) { x += value; };
inline constexpr auto assign = [](const int& from, int& to) { to = from; };
inline constexpr auto fail = [](int& /*x*/) { throw Boom{}; };
inline constexpr auto fill = [](int value, std::span<int> xs) { std::ranges::fill(xs, value); };
inline constexpr auto add_to_all = [](int value, std::span<int> xs) {
    for (int& x : xs) x += value;
};
inline constexpr auto sum = [](std::span<const int> xs) { return std::accumulate(xs.begin(), xs.end(), 0); };
inline constexpr auto nothing = [](const auto&... /*operands*/) {};

inline void reduce_by_sum(Runtime& rt, const Scalar<int>& total) {
    rt.set_reduction(
        total, [](int& x) { x = 0; }, [](int& into, const int& from) { into += from; });
}

} // namespace yoke::test
