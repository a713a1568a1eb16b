// Random programs give on every rank what a sequential model gives, under options that force the rare paths.

#include "world.hpp"

#include <random>

namespace yoke::test {
namespace {

using Word = std::uint64_t;
using Words = mpi::Vector<Word>;

/// What a task does, given lists of spans. The accumulated ones only have something added, so order cannot matter.
constexpr auto arithmetic = [](Word salt, bool fails, const auto& read, const auto& written, const auto& updated,
                               const auto& commuted, const auto& reduced, const auto& scratch) {
    if (fails) throw Boom{};
    for (const auto words : read) salt = (salt + words.front()) * 31 + words.back();
    for (const auto words : scratch) words.back() = salt;
    for (const auto words : written) std::iota(words.begin(), words.end(), salt++);
    for (const auto words : updated) {
        for (Word& word : words) word = word * 3 + salt;
    }
    for (const auto words : commuted) words.front() += salt;
    for (const auto words : reduced) words.back() += salt;
};

class RandomProgram {
public:
    explicit RandomProgram(unsigned seed) : random_{seed}, world_{choose_options(), choose_machine()} {
        for (std::size_t index = 0; index < count; ++index) renew(index);
    }

    void run(int steps) {
        for (int step = 0; step < steps; ++step) {
            const std::size_t index = below(count);
            switch (below(40)) {
            case 0: world_.migrate(data_[index], any_rank()); break;
            case 1: std::ignore = world_.fetch(data_[index], any_rank()); break;
            case 2: world_.drop_copies(data_[index]); break;
            case 3: renew(index); break;
            case 4: check(index); break;
            case 5: wait(); break;
            default: submit_any();
            }
        }
        for (std::size_t index = 0; index < count; ++index) check(index);
        wait();
        EXPECT_EQ(world_.statistics().copy_bytes, 0);
    }

private:
    static constexpr std::size_t count = 10;
    /// The indices of the data that is used in each `Mode`.
    using Uses = std::array<std::vector<std::size_t>, 6>;

    std::size_t below(std::size_t limit) { return random_() % limit; }
    int any_rank() { return static_cast<int>(below(static_cast<std::size_t>(world_.size()))); }

    mpi::Options choose_options() {
        mpi::Options options{.fan_out = 1 + below(3)};
        if (below(2) == 0) options.kept_bytes = below(40'000);
        if (below(2) == 0) options.buffer_bytes = below(60'000);
        if (below(2) == 0) options.direct_device = sim::kind;
        return options;
    }

    Config choose_machine() {
        const std::size_t cpus = 1 + below(2);
        Config config = machine(cpus, below(3) == 0 ? 1 : 0);
        if (below(2) == 0) config.window = 4 + below(40);
        return config;
    }

    void renew(std::size_t index) {
        model_[index].assign(1 + below(1200), 0);
        data_[index] = world_.vector<Word>(model_[index].size(), any_rank());
        world_.set_reduction(
            data_[index], [](std::span<Word> words) { std::ranges::fill(words, 0); },
            [](std::span<Word> into, std::span<const Word> from) { into.back() += from.back(); });
        submit({{{}, {index}}}, false);
    }

    void submit_any() {
        std::array<std::size_t, count> order{};
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random_);
        Uses uses;
        // What else a task does after one in its group has failed is unspecified, so those write one thing.
        const bool accumulates = below(3) == 0;
        if (accumulates) uses[3 + below(2)].push_back(order.back());
        for (const std::size_t index : std::span{order}.first(1 + below(4))) {
            uses[below(10) == 0 ? 5 : accumulates ? 0 : below(3)].push_back(index);
        }
        submit(uses, below(100) == 0);
    }

    void submit(const Uses& uses, bool fails) {
        std::array<std::vector<Words>, 6> handles;
        std::array<std::vector<std::span<Word>>, 6> spans;
        bool is_cancelled = fails;
        for (std::size_t mode = 0; mode < uses.size(); ++mode) {
            for (const std::size_t index : uses[mode]) {
                handles[mode].push_back(data_[index]);
                if (Mode(mode) != Mode::scratch) spans[mode].emplace_back(model_[index]);
                if (Mode(mode) != Mode::scratch && Mode(mode) != Mode::write) is_cancelled |= is_poisoned_[index];
            }
        }
        const Word salt = random_();
        const Priority priority{static_cast<int>(below(3))};
        const auto submit_with = [&](auto option) {
            world_.submit(arithmetic, salt, fails, read(handles[0]), write(handles[1]), read_write(handles[2]),
                          commute(handles[3]), reduce(handles[4]), scratch(handles[5]), priority, option);
        };
        below(3) == 0 || !uses[4].empty() ? submit_with(mpi::OnRank{any_rank()})
                                          : submit_with(Name{"placed by its data"});

        arithmetic(salt, false, spans[0], spans[1], spans[2], spans[3], spans[4], spans[5]);
        for (const auto& indices : std::span{uses}.subspan(1, 4)) {
            for (const std::size_t index : indices) is_poisoned_[index] = is_cancelled;
        }
        may_have_failed_ |= is_cancelled;
    }

    void check(std::size_t index) {
        if (is_poisoned_[index]) {
            EXPECT_TRUE(
                throws<std::runtime_error>([&] { std::ignore = world_.acquire(read(data_[index])); }, {"boom"}));
        } else {
            EXPECT_TRUE(std::ranges::equal(*world_.acquire(read(data_[index])), model_[index])) << "data " << index;
        }
    }

    void wait() {
        const bool has_thrown = throws<std::runtime_error>([&] { world_.wait(); }, {"boom"});
        EXPECT_TRUE(may_have_failed_ || !has_thrown);
        EXPECT_EQ(World::total(has_thrown ? 1 : 0), has_thrown ? world_.size() : 0);
        may_have_failed_ = std::ranges::count(is_poisoned_, true) > 0;
    }

    std::mt19937_64 random_;
    World world_;
    std::array<Words, count> data_;
    std::array<std::vector<Word>, count> model_;
    std::array<bool, count> is_poisoned_{};
    bool may_have_failed_ = false;
};

TEST(Property, RandomProgramsMatchTheSequentialResult) {
    // `--gtest_shuffle --gtest_random_seed=N --gtest_repeat=M` tries others.
    const auto first =
        GTEST_FLAG_GET(shuffle) ? static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed()) : 0;
    constexpr unsigned programs = 8;
    for (unsigned seed = first * programs; seed < (first + 1) * programs; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        RandomProgram{seed}.run(250);
    }
}

} // namespace
} // namespace yoke::test
