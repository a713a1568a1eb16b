// Setting a runtime up: the environment, the number of workers, and policies of the user's own.

#include "support/helpers.hpp"
#include "support/stderr_capture.hpp"

#include <yoke/scheduler.hpp>

#include <sched.h>

#include <map>
#include <mutex>

namespace yoke::test {
namespace {

/// Sets a variable for as long as it lives.
class Variable {
public:
    Variable(const char* name, const char* value) : name_{name} {
        if (const char* original = std::getenv(name)) original_ = original;
        setenv(name, value, 1);
    }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable() { static_cast<void>(original_ ? setenv(name_, original_->c_str(), 1) : unsetenv(name_)); }

private:
    const char* name_;
    std::optional<std::string> original_;
};

TEST(Environment, FillsTheConfig) {
    const std::array variables{Variable{"YOKE_SCHED", "auto"},          Variable{"YOKE_NUM_CPUS", "3"},
                               Variable{"YOKE_NUM_CUDA", "0"},          Variable{"YOKE_NUM_SIM", "2"},
                               Variable{"YOKE_DEVICE_MEMORY", "64MiB"}, Variable{"YOKE_HOST_MEMORY", "5GiB"},
                               Variable{"YOKE_SPILL_DIR", "/tmp"},      Variable{"YOKE_WINDOW", "100"}};
    const Config config = Config::from_environment();
    EXPECT_EQ(config.scheduler, "auto");
    EXPECT_EQ(config.cpus, 3U);
    EXPECT_EQ(config.cuda_devices, 0U);
    EXPECT_EQ(config.sim_devices, 2U);
    EXPECT_EQ(config.device_memory, 64 * mib);
    EXPECT_EQ(config.host_memory, 5 * kib * mib);
    EXPECT_EQ(config.spill_directory, "/tmp");
    EXPECT_EQ(config.window, 100U);

    const Runtime rt;
    ASSERT_EQ(rt.workers().size(), 5U);
    EXPECT_EQ(rt.workers()[4].kind, sim::kind);
    EXPECT_EQ(rt.workers()[4].memory, 64 * mib);
    EXPECT_NE(rt.workers()[3].name, rt.workers()[4].name);
}

TEST(Environment, ABadValueNamesItsVariable) {
    const std::multimap<std::string, const char*> cases{
        {"YOKE_NUM_CPUS", "many"},     {"YOKE_NUM_CPUS", "-1"},
        {"YOKE_NUM_CPUS", "2x"},       {"YOKE_NUM_CPUS", "99999999999999999999999"},
        {"YOKE_NUM_CUDA", "1.5"},      {"YOKE_NUM_SIM", "one"},
        {"YOKE_DEVICE_MEMORY", "MiB"}, {"YOKE_DEVICE_MEMORY", "64 parsecs"},
        {"YOKE_HOST_MEMORY", "-1GiB"}, {"YOKE_HOST_MEMORY", "99999999999999GiB"},
        {"YOKE_WINDOW", "wide"}};
    for (const auto& [name, value] : cases) {
        const Variable variable{name.c_str(), value};
        EXPECT_TRUE(throws<ConfigError>(Config::from_environment, {name})) << name << '=' << value;
    }
}

TEST(Environment, AnUnknownPolicyListsTheKnownOnes) {
    const Variable variable{"YOKE_SCHED", "psychic"};
    EXPECT_TRUE(throws<ConfigError>([] { const Runtime rt; }, {"YOKE_SCHED", "psychic", "auto"}));
}

TEST(Configuration, NeedsAWorkerAndAWindow) {
    EXPECT_THROW(Runtime{machine(0)}, ConfigError);
    Config config = machine(1);
    config.window = 0;
    EXPECT_THROW(Runtime{config}, ConfigError);
}

TEST(Configuration, WorkersFollowTheAffinityMask) {
    cpu_set_t original;
    ASSERT_EQ(sched_getaffinity(0, sizeof original, &original), 0);
    const int core = sched_getcpu();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(core), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    {
        Config config;
        config.cuda_devices = 0;
        Runtime rt{config};
        EXPECT_EQ(rt.workers().size(), 1U);
        EXPECT_EQ(rt.async([] { return sched_getcpu(); }).get(), core);
    }
    sched_setaffinity(0, sizeof original, &original);
}

/// Gives out tasks only once it holds `batch` of them, or after it has been asked in vain `patience` times.
class Batching : public Scheduler {
public:
    Batching(Machine& machine, std::size_t patience) : machine_{&machine}, patience_{patience} {}

    Route push(Task task, std::optional<WorkerId> /*origin*/) override {
        const std::scoped_lock lock{mutex_};
        held_.push_back(task);
        if (held_.size() == batch) release();
        return Route::anyone();
    }

    Task pop(WorkerId worker) override {
        const std::scoped_lock lock{mutex_};
        if (!held_.empty() && ++refusals_ >= patience_) release();
        const auto found = std::ranges::find_if(released_, [&](Task task) { return machine_->can_run(task, worker); });
        if (found == released_.end()) return {};
        const Task task = *found;
        released_.erase(found);
        return task;
    }

    void give_in() {
        {
            const std::scoped_lock lock{mutex_};
            patience_ = 0;
        }
        machine_->wake_cpu();
    }

private:
    static constexpr std::size_t batch = 8;

    void release() {
        released_.insert(released_.end(), held_.begin(), held_.end());
        held_.clear();
        refusals_ = 0;
    }

    Machine* machine_;
    std::size_t patience_;
    std::size_t refusals_ = 0;
    std::mutex mutex_;
    std::vector<Task> held_;
    std::vector<Task> released_;
};

TEST(Policy, ThatHoldsTasksBackIsAskedAgain) {
    for (Config config : {machine(2), machine(1, 1), machine(0, 1)}) {
        config.make_scheduler = [](Machine& machine) { return std::make_unique<Batching>(machine, 20); };
        Runtime rt{config};
        const std::vector chains{rt.scalar<int>(), rt.scalar<int>(), rt.scalar<int>()};
        for (const auto& x : chains) rt.submit(set, 0, write(x));
        for (std::size_t i = 0; i < 30; ++i) rt.submit(add, 1, read_write(chains[i % 3]));
        for (const auto& x : chains) EXPECT_EQ(value_of(rt, x), 10);
    }
}

TEST(Policy, ThatLosesTasksIsBlamedInTheStallReport) {
    const StderrCapture errors;
    Batching* policy = nullptr;
    Config config = machine(1);
    config.make_scheduler = [&](Machine& machine) {
        auto made = std::make_unique<Batching>(machine, std::numeric_limits<std::size_t>::max());
        policy = made.get();
        return made;
    };
    Runtime rt{config};
    rt.submit(nothing);
    bool reported = false;
    std::thread rescuer{[&] {
        reported = eventually([&] { return errors.contains("policy") || errors.contains("scheduler"); });
        policy->give_in();
    }};
    rt.wait();
    rescuer.join();
    EXPECT_TRUE(reported);
}

} // namespace
} // namespace yoke::test
