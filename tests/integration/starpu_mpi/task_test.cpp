#include "ranks.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace yoke::test {
namespace {

using Tasks = Ranks;

starpu_codelet zero = codelet_of([](void** buffers, void*) { std::ranges::fill(ints(buffers[0]), 0); });

int insert(starpu_codelet& codelet, auto... arguments) {
    return starpu_mpi_task_insert(world, &codelet, arguments..., 0);
}

TEST_F(Tasks, RunWithWhatTheyWriteAndGetWhatTheyRead) {
    for (const std::size_t count : {std::size_t{1}, many}) {
        auto* total = shared(0, last, count);
        for (int owner = 0; owner < size; ++owner) {
            EXPECT_EQ(insert(add_second, STARPU_RW, total, STARPU_R, shared(owner + 1, owner, count)), 0);
        }
        EXPECT_EQ(value(total), size * (size + 1) / 2);
        EXPECT_EQ(insert(sign, STARPU_W, total), 0);
        EXPECT_EQ(value(total), last);
    }
}

TEST_F(Tasks, RunOnTheNodeOrWithTheDataThatIsNamed) {
    auto* result = shared(-1, 0);
    EXPECT_EQ(insert(sign, STARPU_W, result, STARPU_EXECUTE_ON_NODE, last), 0);
    EXPECT_EQ(value(result), last);
    EXPECT_EQ(insert(sign, STARPU_W, result, STARPU_EXECUTE_ON_DATA, shared(0, 1)), 0);
    EXPECT_EQ(value(result), 1);
    EXPECT_EQ(insert(sign, STARPU_W, result, STARPU_EXECUTE_ON_NODE, -1), 0);
    EXPECT_EQ(value(result), 0);
}

TEST_F(Tasks, WithTwoWritersRunWhereMostBytesAre) {
    auto* small = shared(-1, 0);
    EXPECT_EQ(insert(sign, STARPU_W, small, STARPU_RW, shared(0, last, 10)), 0);
    EXPECT_EQ(value(small), last);
}

TEST_F(Tasks, NeedNotBeKnownToTheRanksThatTheyDoNotConcern) {
    auto* target = shared(1, 1);
    auto* source = shared(2, 0);
    if (rank <= 1) {
        EXPECT_EQ(insert(add_second, STARPU_RW, target, STARPU_R, source), 0);
    } else {
        EXPECT_EQ(insert(add_second, STARPU_RW, nullptr, STARPU_R, nullptr), -EINVAL);
        EXPECT_EQ(insert(add_second, STARPU_RW, target, STARPU_R, nullptr), 0);
    }
    EXPECT_EQ(value(target), 3);
}

TEST_F(Tasks, TakeOverTheirArgumentsOnlyWhereTheyRun) {
    int not_from_malloc = 0;
    void* argument = rank == 0 ? malloc(sizeof(int)) : &not_from_malloc;
    EXPECT_EQ(insert(sign, STARPU_W, shared(1, 0), STARPU_CL_ARGS, argument, sizeof(int)), 0);
}

TEST_F(Tasks, CanBeSynchronous) {
    std::atomic<int> calls{0};
    EXPECT_EQ(insert(add_second, STARPU_RW, shared(1, 0), STARPU_R, shared(1, last), STARPU_TASK_SYNCHRONOUS, 1,
                     STARPU_CALLBACK_WITH_ARG_NFREE, &count_call, &calls),
              0);
    EXPECT_EQ(calls, rank == 0 ? 1 : 0);
}

TEST_F(Tasks, OnPerNodeDataRunEverywhere) {
    auto* own = local(-1);
    starpu_mpi_data_set_rank(own, STARPU_MPI_PER_NODE);
    EXPECT_EQ(insert(sign, STARPU_W, own), 0);
    EXPECT_EQ(here(own), rank);
    auto* total = shared(10, last);
    EXPECT_EQ(insert(add_second, STARPU_RW, total, STARPU_R, own), 0);
    EXPECT_EQ(value(total), 10 + last);
    EXPECT_EQ(insert(add_second, STARPU_RW, own, STARPU_R, total), -EINVAL);
}

TEST_F(Tasks, AreRefusedOnEveryRankIfTheyAreWrong) {
    auto* data = shared(1, 0);
    auto* untagged = local(2);
    EXPECT_EQ(insert(add_second, STARPU_RW, data, STARPU_R, untagged), -EINVAL) << "it has no rank";
    starpu_mpi_data_set_rank(untagged, 1);
    EXPECT_EQ(insert(add_second, STARPU_RW, data, STARPU_R, untagged), -EINVAL) << "it has no tag";
    EXPECT_EQ(insert(sign, STARPU_W, untagged), 0) << "it needs none to stay where it is";
    EXPECT_EQ(insert(sign, STARPU_W, data, STARPU_EXECUTE_ON_NODE, size), -EINVAL);
    EXPECT_EQ(insert(sign, STARPU_REDUX, data, STARPU_EXECUTE_ON_NODE, 1), rank <= 1 ? -EINVAL : 0);
    starpu_mpi_data_set_tag(untagged, 99);
    EXPECT_EQ(insert(add_second, STARPU_RW, data, STARPU_R, untagged), 0);
    EXPECT_EQ(value(data), 2);
}

TEST_F(Tasks, ThatNoWorkerCanRunLeaveNoRankWaiting) {
    static starpu_codelet for_gpus{.where = STARPU_CUDA, .cuda_funcs = {sign.cpu_funcs[0]}, .nbuffers = 1};
    auto* data = shared(1, 0);
    EXPECT_EQ(insert(for_gpus, STARPU_RW, data, STARPU_EXECUTE_ON_NODE, 1), rank == 1 ? -ENODEV : 0);
    EXPECT_EQ(starpu_mpi_wait_for_all(world), rank == 0 ? -EIO : rank == 1 ? -ENODEV : 0);
    EXPECT_EQ(insert(sign, STARPU_W, data), 0);
    EXPECT_EQ(value(data), 0);
}

TEST_F(Tasks, ReduceAcrossRanks) {
    auto* total = shared(100, last, many);
    auto* one = shared(1, 0, many);
    starpu_data_set_reduction_methods(total, &add_second, &zero);
    const auto contribute = [&](starpu_data_access_mode mode) {
        for (int task = 0; task < 3 * size; ++task) {
            EXPECT_EQ(insert(add_second, mode, total, STARPU_R, one, STARPU_EXECUTE_ON_NODE, task % size), 0);
        }
    };
    int expected = 100;
    for (const auto mode : {STARPU_REDUX, STARPU_MPI_REDUX}) {
        contribute(mode);
        EXPECT_EQ(starpu_mpi_redux_data_prio_tree(world, total, 1, 2), 0);
        expected += 3 * size;
        EXPECT_TRUE(rank != last || here(total) == expected);

        contribute(mode);
        EXPECT_EQ(starpu_mpi_wait_for_all(world), 0);
        expected += 3 * size;
        EXPECT_TRUE(rank != last || here(total) == expected);

        contribute(mode);
        auto* reader = shared(0, 0, many);
        EXPECT_EQ(insert(add_second, STARPU_RW, reader, STARPU_R, total), 0);
        EXPECT_EQ(value(reader), expected += 3 * size);
    }
}

using Copies = Ranks;

TEST_F(Copies, AreReusedUntilTheyAreFlushed) {
    auto* data = shared(1, 0);
    EXPECT_EQ(value(data), 1);
    EXPECT_EQ(starpu_mpi_cached_receive(data), rank != 0);
    EXPECT_EQ(starpu_mpi_cached_send(data, 1), rank <= 1);
    if (rank == 0) overwrite(data, 2);
    EXPECT_EQ(value(data), rank == 0 ? 2 : 1);
    starpu_mpi_cache_flush(world, data);
    EXPECT_EQ(starpu_mpi_cached_receive(data), 0);
    EXPECT_EQ(value(data), 2);
    if (rank == 0) overwrite(data, 3);
    starpu_mpi_cache_flush_all_data(world);
    EXPECT_EQ(value(data), 3);
}

/// Whether this rank's handle still has its memory after `change` and a flush.
bool keeps_memory(starpu_data_handle_t data, const std::function<void()>& change) {
    const auto page = static_cast<std::uintptr_t>(getpagesize());
    auto* inner_page = reinterpret_cast<void*>((starpu_vector_get_local_ptr(data) / page + 1) * page);
    change();
    starpu_mpi_cache_flush(world, data);
    EXPECT_EQ(starpu_mpi_wait_for_all(world), 0);
    unsigned char is_resident = 0;
    EXPECT_EQ(mincore(inner_page, 1, &is_resident), 0);
    return (is_resident & 1) != 0;
}

TEST_F(Copies, GiveTheirMemoryBackWhenTheyAreFlushed) {
    auto* data = shared(1, 0, many);
    auto* two = shared(2, 0, many);
    starpu_data_set_reduction_methods(data, &add_second, &zero);
    const std::vector<std::pair<int, std::function<void()>>> values_and_changes{
        {1, [] {}},
        {1, [&] { insert(sign, STARPU_W, data); }},
        {0, [&] { starpu_mpi_data_cpy(data, two, world, 1, nullptr, nullptr); }},
        {2, [&] { insert(add_second, STARPU_REDUX, data, STARPU_R, two, STARPU_EXECUTE_ON_NODE, 1); }}};
    for (const auto& [before, change] : values_and_changes) {
        EXPECT_EQ(value(data), before);
        EXPECT_EQ(keeps_memory(data, change), rank == 0) << before;
    }
    EXPECT_EQ(value(data), 4);
}

TEST_F(Copies, ThatAMigrationLeavesBehindGiveTheirMemoryBack) {
    auto* data = shared(1, 0, many);
    for (const int owner : {1, 0}) {
        EXPECT_EQ(value(data), 1);
        // Rank 0 has the program's memory.
        EXPECT_EQ(keeps_memory(data, [&] { starpu_mpi_data_migrate(world, data, owner); }), rank == 0 || rank == owner);
    }
    EXPECT_EQ(value(data), 1);
}

TEST_F(Copies, ThatAreStaleMayBeReplacedByWhatNoFlushTakesAway) {
    auto* data = shared(1, 0, many);
    EXPECT_EQ(value(data), 1);
    EXPECT_EQ(insert(sign, STARPU_W, data), 0);
    overwrite(data, 5);
    starpu_mpi_cache_flush_all_data(world);
    EXPECT_EQ(here(data), 5);
}

TEST_F(Copies, ThatAreStaleMayBePartlyReplacedThroughAPartition) {
    auto* data = shared(1, 0, many);
    EXPECT_EQ(value(data), 1);
    EXPECT_EQ(insert(sign, STARPU_W, data), 0);
    starpu_data_filter halves{.filter_func = starpu_vector_filter_block, .nchildren = 2};
    starpu_data_partition(data, &halves);
    overwrite(starpu_data_get_child(data, 0), 5);
    starpu_mpi_cache_flush_all_data(world);
    EXPECT_EQ(here(starpu_data_get_child(data, 0)), 5);
    starpu_data_unpartition(data, STARPU_MAIN_RAM);
}

TEST_F(Copies, AreNotKeptOfWhatATaskHasWrittenOrWithTheCacheOff) {
    auto* data = shared(0, 0);
    EXPECT_EQ(insert(sign, STARPU_W, data, STARPU_EXECUTE_ON_NODE, 1), 0);
    if (rank == 0) overwrite(data, 5);
    EXPECT_EQ(value(data), 5);

    EXPECT_EQ(starpu_mpi_cache_set(0), 0);
    auto* total = shared(0, last);
    for (const int term : {10, 20}) {
        if (rank == 0) overwrite(data, term);
        EXPECT_EQ(insert(add_second, STARPU_RW, total, STARPU_R, data), 0);
    }
    EXPECT_EQ(value(total), 30);
}

TEST_F(Copies, CanBeSentByTheProgram) {
    auto* data = shared(4, 0);
    for (int round = 0; round < 2 && rank <= 1; ++round) {
        EXPECT_EQ(rank == 0 ? starpu_mpi_cached_send_set(data, 1) : starpu_mpi_cached_receive_set(data), round);
    }
    if (rank == 0) starpu_mpi_send(data, 1, 0, world);
    if (rank == 1) starpu_mpi_recv(data, 0, 0, world, MPI_STATUS_IGNORE);
    if (rank == 0) overwrite(data, 5);
    EXPECT_EQ(value(data), rank == 1 ? 4 : 5) << "rank 1 is not sent another";
}

TEST_F(Copies, AreFetchedWithOrWithoutWaiting) {
    auto* data = shared(7, 0, many);
    std::atomic<int> calls{0};
    EXPECT_EQ(starpu_mpi_get_data_on_node_detached(world, data, 1, &count_call, &calls), 0);
    EXPECT_EQ(starpu_mpi_wait_for_all(world), 0);
    EXPECT_EQ(calls, rank == 1 ? 1 : 0);

    auto* everywhere = local(rank + 5);
    starpu_mpi_data_register(everywhere, next_tag++, 0);
    EXPECT_EQ(starpu_mpi_get_data_on_node(world, everywhere, last), 0);
    EXPECT_EQ(*reinterpret_cast<int*>(starpu_vector_get_local_ptr(everywhere)), rank == last ? 5 : rank + 5);
}

TEST_F(Copies, FollowAChangeOfOwner) {
    auto* data = shared(7, 0);
    EXPECT_EQ(value(data), 7);
    starpu_mpi_data_migrate(world, data, last);
    EXPECT_EQ(starpu_mpi_data_get_rank(data), last);
    EXPECT_EQ(starpu_mpi_data_get_tag(data), 0);
    EXPECT_EQ(insert(add_second, STARPU_RW, data, STARPU_R, shared(1, 0)), 0);
    EXPECT_EQ(value(data), 8);

    if (rank == 0) overwrite(data, 9);
    starpu_mpi_data_set_rank(data, 0);
    EXPECT_EQ(value(data), 9);
}

TEST_F(Copies, GoFromOneHandleToAnother) {
    for (const int asynchronous : {0, 1}) {
        for (const int owner : {0, last}) {
            auto* target = shared(0, owner);
            EXPECT_EQ(value(target), 0);
            std::atomic<int> calls{0};
            EXPECT_EQ(starpu_mpi_data_cpy_priority(target, shared(6, 0), world, asynchronous, &count_call, &calls, 1),
                      0);
            EXPECT_EQ(value(target), 6);
            EXPECT_EQ(starpu_mpi_wait_for_all(world), 0);
            EXPECT_EQ(calls, rank == owner ? 1 : 0);
        }
    }
}

} // namespace
} // namespace yoke::test
