#include "world.hpp"

namespace yoke::test {
namespace {

constexpr auto note_rank = [](int& where) { where = world_rank(); };

void reduce_by_sum(World& world, const mpi::Scalar<int>& total) {
    world.set_reduction(
        total, [](int& x) { x = 0; }, [](int& into, const int& from) { into += from; });
}

TEST(Tasks, RunWhereTheyWriteOrWhereTheyAreTold) {
    World world;
    const auto x = world.scalar<int>(world.last());
    world.submit(note_rank, write(x));
    EXPECT_EQ(world.value(x), world.last());
    world.submit(note_rank, write(x), mpi::OnRank{world.at(1)});
    EXPECT_EQ(world.value(x), world.at(1));
    EXPECT_EQ(x.owner(), world.last());

    std::atomic<int> runs{0};
    world.submit([&](const int& /*x*/) { ++runs; }, read(x));
    world.wait();
    EXPECT_EQ(runs, world.rank() == world.last() ? 1 : 0);
}

TEST(Tasks, AChainVisitsEveryRank) {
    World world;
    const auto x = world.number(0, 0);
    for (int step = 0; step < 50; ++step) world.submit(add, step, read_write(x), mpi::OnRank{world.at(step)});
    EXPECT_EQ(world.value(x), 49 * 25);
}

TEST(Tasks, ReductionsCombineAllRanksAndTheOldValue) {
    World world;
    const auto total = world.number(100, world.at(2));
    reduce_by_sum(world, total);
    for (int round = 1; round <= 2; ++round) {
        for (int task = 0; task < 20; ++task) world.submit(add, task, reduce(total), mpi::OnRank{world.at(task)});
        EXPECT_EQ(world.value(total), 100 + round * 190);
    }
}

TEST(Tasks, BorrowedMemoryHoldsAReductionOnceItsHandleIsGone) {
    World world;
    int sum = 1;
    {
        const auto total = world.adopt({}, world.rank() == 0 ? world.runtime().borrow(sum) : Scalar<int>{}, 0);
        reduce_by_sum(world, total);
        for (int rank = 0; rank < world.size(); ++rank) world.submit(add, 1, reduce(total), mpi::OnRank{rank});
    }
    EXPECT_EQ(sum, world.rank() == 0 ? 1 + world.size() : 1);
}

TEST(Tasks, MigrationMovesTheDataAndItsTasks) {
    World world;
    const auto values = world.filled(many, 3, 0);
    world.migrate(values, world.last());
    world.submit([](std::span<int> xs) { xs[0] += world_rank(); }, read_write(values));
    world.wait();
    EXPECT_EQ(values.owner(), world.last());
    EXPECT_EQ(allocated_bytes(world.runtime()) > 0, world.rank() == world.last());
    EXPECT_EQ(world.value(world.sum_on(0, values)), 3 * many + world.last());
}

TEST(Tasks, AFetchedHandleOutlivesTheWait) {
    World world;
    const Vector<int> here = world.fetch(world.filled(many, 2, 0), world.last());
    world.wait();
    ASSERT_EQ(static_cast<bool>(here), world.rank() == world.last());
    if (here) {
        EXPECT_EQ(values_of(world.runtime(), here), std::vector<int>(many, 2));
    }
}

TEST(Tasks, MisuseIsRefusedOnEveryRankAndChangesNothing) {
    World world;
    World other;
    const auto x = world.number(1, 0);
    EXPECT_TRUE(throws<UsageError>([&] { std::ignore = world.scalar<int>(world.size()); }, {"no rank"}));
    EXPECT_TRUE(throws<UsageError>([&] { world.submit(add, 1, read_write(x), mpi::OnRank{-1}); }, {"no rank -1"}));
    EXPECT_TRUE(throws<UsageError>([&] { world.submit(set, 1, write(mpi::Scalar<int>{})); }, {"empty"}));
    EXPECT_TRUE(throws<UsageError>([&] { other.submit(set, 1, write(x)); }, {"another cluster"}));
    EXPECT_TRUE(throws<UsageError>([&] { world.submit(add, 1, reduce(x), mpi::OnRank{0}); }, {"set_reduction"}));
    EXPECT_EQ(world.value(x), 1);
    world.wait();
}

TEST(Tasks, TaggedDataNeedsNoCommonSequence) {
    World world{{.check_sequence = false}};
    Runtime& rt = world.runtime();
    const int me = world.rank();
    // Each rank knows only its neighbours, and takes its own task first, so no two have one order.
    std::map<int, mpi::Handle> values;
    std::map<int, mpi::Handle> copies;
    const int left = world.at(me + world.last());
    const int right = world.at(me + 1);
    for (const int rank : {me, left, right}) {
        if (values.contains(rank)) continue;
        const auto tag = static_cast<std::uint64_t>(rank);
        values[rank] = world.adopt(shape_of(ScalarLayout<int>{}), {}, rank, 100 + tag);
        copies[rank] = world.adopt(shape_of(ScalarLayout<int>{}), rt.scalar<int>(), rank, 200 + tag);
    }
    const auto take_from_left = [&](int rank) {
        const std::array<mpi::Operand, 2> operands{
            {{values[world.at(rank + world.last())], Mode::read}, {copies[rank], Mode::write}}};
        world.submit_outlined({operands}, [&](std::span<const Handle> local) {
            const Scalar<int> from{local[0].state()};
            const Scalar<int> to{local[1].state()};
            rt.submit(assign, read(from), write(to));
        });
    };
    for (int round = 0; round < 3; ++round) {
        world.submit(set, 10 * me + round, write(mpi::Scalar<int>{values[me]}));
        take_from_left(me);
        if (right != me) take_from_left(right);
        EXPECT_EQ(value_of(rt, world.fetch(mpi::Scalar<int>{copies[me]}, me)), 10 * left + round);
        if (left != me) world.drop_copies(values[left]); // its write is left out here
    }
    world.wait();
}

TEST(Tasks, AnyCommunicatorWorksBesideTheProgramsOwnMessages) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, -world_rank(), &half);
    {
        Runtime rt{machine(1)};
        mpi::Cluster cluster{rt, half};
        int own = -1;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Irecv(&own, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
        const auto x = cluster.scalar<int>(0);
        cluster.submit(set, 0, write(x));
        for (int rank = 0; rank < cluster.size(); ++rank) cluster.submit(add, 1, read_write(x), mpi::OnRank{rank});
        const int seven = 7;
        MPI_Send(&seven, 1, MPI_INT, (cluster.rank() + 1) % cluster.size(), 0, half);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT_EQ(own, 7);
        EXPECT_EQ(*cluster.acquire(read(x)), cluster.size());
    }
    MPI_Comm_free(&half);
}

TEST(Tasks, RanksOfOneHostShareItsCores) {
    Config config = machine(1);
    config.cpus.reset();
    const std::size_t cores = Runtime{config}.workers().size();
    const World world{{}, config};
    EXPECT_EQ(World::total(world.runtime().workers().size()), std::max(cores, static_cast<std::size_t>(world.size())));
    const Share gpus = mpi::share_host({}).device_share;
    EXPECT_EQ(gpus.index, world.rank());
    EXPECT_EQ(gpus.count, world.size());
}

} // namespace
} // namespace yoke::test
