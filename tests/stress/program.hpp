#pragma once

#include "model.hpp"
#include "random_program.hpp"

#include <deque>
#include <mutex>
#include <random>

namespace yoke::test {

/// Each action does something to the runtime and the same to the model. The actions depend on the seed alone.
class Program {
public:
    Program(const Config& config, Features features, std::uint64_t seed);

    void run();

private:
    struct Use {
        Mode mode;
        Region region;
    };
    struct Pending {
        Future<Word> future;
        Word salt;
        bool fails;
    };

    [[nodiscard]] bool has(Feature feature) const { return features_[static_cast<std::size_t>(feature)]; }
    // Not the standard distributions, whose results differ between libraries.
    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool one_in(std::size_t count) { return below(count) == 0; }
    Word random_word() { return static_cast<Word>(random_()); }
    Region any_region();
    /// Any region, written first if it was undefined.
    Region defined_region();
    WorkerId any_worker();

    void act();
    void finish();

    // program_data.cpp
    void add_root();
    void retire_root();
    std::vector<Region> split(const Region& parent, Halo halo);
    void add_partition();
    void drop_children();
    void copy();
    void invalidate();
    void hint();

    // program_tasks.cpp
    void define(Root& root);
    Mode any_output_mode();
    void add_use(std::vector<Use>& uses, Mode mode);
    void random_task();
    void submit(std::vector<Use> uses, bool throws = false);
    void choose_options(Step& step);
    void get_future();

    // program_host.cpp
    template <Mode M>
    void acquire_as(const Region& region);
    void acquire();
    void try_acquire();
    void acquire_async();
    void wait_for_handle();
    void wait_for_all();
    /// Checks that `call` rethrows a task's exception exactly if `fails`.
    void expect_outcome(bool fails, const std::string& what, const std::function<void()>& call);

    Features features_;
    std::mt19937_64 random_;
    std::size_t partitions_ = 0;
    bool wait_may_throw_ = false;  ///< A task has failed or been cancelled since the last `wait`.
    bool wait_must_throw_ = false; ///< One has thrown, and nothing can have collected that.

    std::mutex callback_mutex_;
    std::vector<std::string> callback_errors_;
    std::size_t callbacks_due_ = 0;

    std::deque<Root> roots_; ///< Retired ones too: the memory stays, to show any late write.
    std::unique_ptr<Runtime> rt_;
    std::vector<Region> regions_;
    std::vector<Pending> pending_;
};

} // namespace yoke::test
