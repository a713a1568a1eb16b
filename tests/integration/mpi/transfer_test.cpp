#include "world.hpp"

namespace {
int pretended_largest_tag = 0;
}

// MPI's profiling interface lets a program stand in for any of its functions.
extern "C" int MPI_Comm_get_attr(MPI_Comm comm, int comm_keyval, void* attribute_val, int* flag) {
    const int status = PMPI_Comm_get_attr(comm, comm_keyval, attribute_val, flag);
    if (comm_keyval == MPI_TAG_UB && pretended_largest_tag > 0)
        *static_cast<int**>(attribute_val) = &pretended_largest_tag;
    return status;
}

namespace yoke::test {
namespace {

/// Two arrays, the second with gaps.
struct Striped {
    std::size_t size;

    [[nodiscard]] std::array<Part, 2> parts() const { return {Part::of<char>(3), Part::of<int>(1).repeated(size, 2)}; }
    [[nodiscard]] auto view(auto buffers) const {
        return std::pair{buffers.template pointer<char>(0), buffers.template pointer<int>(1)};
    }
};

TEST(Transfers, EachVersionGoesOnceToEachReaderAndIsThenFreed) {
    World world;
    const auto values = world.filled(many, 1, 0);
    for (int version = 1; version <= 3; ++version) {
        for (int reader = 0; reader < 3 * world.size(); ++reader) std::ignore = world.sum_on(world.at(reader), values);
        world.submit(add_to_all, 1, read_write(values));
    }
    world.wait();
    EXPECT_EQ(world.messages(), 3 * world.last());
    EXPECT_EQ(world.statistics().copy_bytes, 0);
    EXPECT_EQ(allocated_bytes(world.runtime()) > 0, world.rank() == 0);
}

TEST(Transfers, ManyReadersAreServedAlongATree) {
    for (const int size : {1, many}) {
        Gate gate;
        World world{{.fan_out = 1}};
        const auto values = world.filled(static_cast<std::size_t>(size), 2, 0);
        world.submit([&](std::span<int> /*xs*/) { gate.wait(); }, read_write(values));
        std::vector<mpi::Scalar<int>> sums;
        for (int rank = 0; rank < world.size(); ++rank) sums.push_back(world.sum_on(rank, values));
        gate.open();
        world.wait();
        EXPECT_EQ(world.statistics().messages, world.rank() < world.last() ? 1 : 0);
        EXPECT_EQ(World::total(world.statistics().relayed), std::max(world.size() - 2, 0));
        for (const auto& result : sums) EXPECT_EQ(world.value(result), 2 * size);
    }
}

TEST(Transfers, APayloadKeepsItsTagWhileOthersUseUpTheRest) {
    pretended_largest_tag = 3;
    World world;
    pretended_largest_tag = 0;
    Runtime& rt = world.runtime();
    constexpr int size = 1000; // a payload, but one that MPI may send before it is asked for
    const auto send = [&](int number) {
        if (world.rank() != 0) return;
        const auto data = rt.vector<int>(size);
        rt.submit(fill, number, write(data));
        world.send(data, world.last(), static_cast<std::uint64_t>(number));
    };
    const auto receive = [&](int number) {
        if (world.rank() == world.last()) {
            const auto data = rt.vector<int>(size);
            world.receive(data, 0, static_cast<std::uint64_t>(number));
            EXPECT_EQ(values_of(rt, data), std::vector(size, number));
        }
        MPI_Barrier(MPI_COMM_WORLD);
    };
    send(0);
    for (int number = 1; number < 10; ++number) {
        send(number);
        receive(number);
    }
    receive(0);
    world.wait();
}

TEST(Transfers, MorePayloadsThanTagsCanBeOnOffer) {
    constexpr int count = 10;
    pretended_largest_tag = 3;
    World world;
    pretended_largest_tag = 0;
    Runtime& rt = world.runtime();
    for (int number = 0; number < count; ++number) {
        const auto data = rt.vector<int>(many);
        rt.submit(fill, number, write(data));
        world.send(data, world.at(world.rank() + 1), static_cast<std::uint64_t>(number));
    }
    for (int number = count; number-- > 0;) {
        const auto data = rt.vector<int>(many);
        world.receive(data, world.at(world.rank() + world.last()), static_cast<std::uint64_t>(number));
        EXPECT_EQ(values_of(rt, data), std::vector(many, number));
    }
    world.wait();
}

TEST(Transfers, APayloadThatIsPassedOnEarlyDoesNotHoldUpSmallMessages) {
    World world{{.fan_out = 1, .buffer_bytes = 16 << 20}};
    if (world.size() < 3) return;
    Runtime& rt = world.runtime();
    const auto small = rt.scalar<int>();
    rt.submit(set, 1, write(small));
    const auto large = world.vector<int>(1 << 19, 0);
    const Tag both_asked = rt.tag("both asked");
    world.submit(fill, 1, write(large), After{both_asked});
    const auto ask = [&] {
        for (const int reader : {1, 2}) std::ignore = world.fetch(large, reader);
    };
    if (world.rank() != 1) ask();
    both_asked.signal();
    rt.wait();
    MPI_Barrier(MPI_COMM_WORLD);

    if (world.rank() == 0) world.send(small, 1, 0);
    rt.wait();
    MPI_Barrier(MPI_COMM_WORLD);

    if (world.rank() == 1) {
        ask();
        world.receive(small, 0, 0);
    }
    world.wait();
    EXPECT_EQ(World::total(world.statistics().relayed), 1);
}

TEST(Transfers, ATaskMayPostAMessageDuringTheWait) {
    World world;
    Runtime& rt = world.runtime();
    const auto out = rt.scalar<int>();
    const auto in = rt.scalar<int>();
    rt.submit(set, 8, write(out));
    world.receive(in, world.at(world.rank() + world.last()), 0);
    rt.submit([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
        world.send(out, world.at(world.rank() + 1), 0);
    });
    world.wait();
    EXPECT_EQ(value_of(rt, in), 8);
}

TEST(Transfers, HigherPrioritiesLeaveFirst) {
    constexpr std::uint64_t sends = 4;
    constexpr std::uint64_t starting_tag = sends;
    World world{{}, machine(1)};
    Runtime& rt = world.runtime();
    const auto start = rt.scalar<int>();
    rt.submit(set, 0, write(start));
    rt.wait();
    // With the worker held, one thread polls. So the sends become ready together, and the callbacks take turns.
    Gate gate;
    std::atomic<bool> is_held = false;
    rt.submit([&] {
        is_held = true;
        gate.wait();
    });
    EXPECT_TRUE(eventually([&] { return is_held.load(); }));

    if (world.rank() == 0) {
        const auto value = rt.scalar<int>();
        world.receive(value, world.last(), starting_tag);
        for (std::uint64_t tag = 0; tag < sends; ++tag) {
            world.send(value, world.last(), tag, {}, Priority{static_cast<int>(tag)});
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    std::vector<int> order;
    if (world.rank() == world.last()) {
        for (std::uint64_t tag = 0; tag < sends; ++tag) {
            world.receive(rt.scalar<int>(), 0, tag,
                          {[&, tag](const std::exception_ptr& /*error*/) { order.push_back(static_cast<int>(tag)); }});
        }
        world.send(start, 0, starting_tag);
    }
    EXPECT_TRUE(eventually([&] { return rt.pending_tasks() == 1; }));
    gate.open();
    world.wait();
    if (world.rank() == world.last()) {
        EXPECT_EQ(order, (std::vector{3, 2, 1, 0}));
    }
}

TEST(Transfers, CopiesTakeBoundedMemoryHoweverManyArePending) {
    constexpr std::size_t bytes = many * sizeof(int);
    World world{{.kept_bytes = 4 * bytes, .buffer_bytes = 8 * bytes}, machine(1)};
    const auto total = world.number(0, world.last());
    world.submit([](int& /*x*/) { std::this_thread::sleep_for(std::chrono::milliseconds{50}); }, read_write(total));
    for (int index = 0; index < 200; ++index) {
        world.submit([](std::span<const int> xs, int& out) { out += xs.back(); }, read(world.filled(many, index, 0)),
                     read_write(total));
    }
    EXPECT_EQ(world.value(total), 199 * 100);
    EXPECT_LE(world.statistics().peak_copy_bytes, 16 * bytes);
}

TEST(Transfers, TenThousandPendingReceivesOfEightMebibytesTakeNoMemory) {
    World world;
    const auto source = world.vector<int>(2 * mib, 0);
    const auto total = world.number(0, world.last());
    Gate gate; // nothing is sent until all have been posted, and then only a failure
    const auto produce = [&](std::span<int> /*xs*/) {
        gate.wait();
        throw Boom{};
    };
    world.runtime().set_window(100'000);
    world.submit(produce, write(source));
    for (int index = 0; index < 10'000; ++index) {
        world.submit([](std::span<const int> xs, int& out) { out += xs.back(); }, read(source), read_write(total));
        world.drop_copies(source);
    }
    EXPECT_GE(World::total(world.runtime().pending_tasks()), 10'000U);
    EXPECT_LE(allocated_bytes(world.runtime()), 16 * mib);
    MPI_Barrier(MPI_COMM_WORLD); // a receive that has failed counts as allocated, though its pages stay untouched
    gate.open();
    EXPECT_TRUE(throws<std::runtime_error>([&] { world.wait(); }, {"boom"}));
    EXPECT_LT(world.statistics().peak_copy_bytes, 8 * mib);
}

TEST(Transfers, ATaskMayNeedMoreThanTheLimit) {
    World world{{.kept_bytes = 1, .buffer_bytes = 1}};
    std::vector<mpi::Vector<int>> inputs;
    for (int index = 0; index < 30; ++index) inputs.push_back(world.filled(many, 1, world.at(index)));
    const auto total = world.number(0, 0);
    const auto add_all = [](auto lists, int& out) {
        for (const auto list : lists) out += sum(list);
    };
    for (int round = 0; round < 2; ++round) world.submit(add_all, read(inputs), read_write(total));
    EXPECT_EQ(world.value(total), 60 * many);
}

TEST(Transfers, TheProgramMayFetchMoreThanTheLimit) {
    World world{{.buffer_bytes = 1}};
    std::vector<mpi::Vector<int>> sources(200);
    for (int value = 0; auto& source : sources) source = world.filled(1000, value++, 0);
    world.wait();
    std::vector<Vector<int>> copies;
    for (const auto& source : sources) copies.push_back(world.fetch(source, world.last()));
    EXPECT_TRUE(eventually([&] { return world.runtime().pending_tasks() == 0; }));
    if (world.rank() == world.last()) {
        EXPECT_EQ(values_of(world.runtime(), copies.back()), std::vector(1000, 199));
    }
}

TEST(Transfers, TheLimitGivesWayToATaskThatWaitsForALaterOne) {
    std::atomic<bool> has_run = false;
    World world{{.buffer_bytes = 1}, machine(2)};
    const auto waiting = world.number(0, world.last());
    const auto filling = world.filled(many, 1, 0);
    EXPECT_EQ(world.value(world.sum_on(world.last(), filling)), many);
    const auto wait_for_later = [&](std::span<const int> /*xs*/, int& out) {
        out = eventually([&] { return has_run.load(); }) ? 1 : 0;
    };
    world.submit(wait_for_later, read(filling), write(waiting));
    world.submit([&](std::span<const int> /*xs*/, int& /*out*/) { has_run = true; }, read(world.filled(many, 2, 0)),
                 write(world.number(0, world.last())));
    EXPECT_EQ(world.value(waiting), 1);
}

TEST(Transfers, ALateRankFindsItsMessages) {
    World world;
    if (world.rank() == world.last()) std::this_thread::sleep_for(std::chrono::milliseconds{30});
    const auto small = world.sum_on(world.last(), world.filled(5, 1, 0));
    const auto large = world.sum_on(world.last(), world.filled(many, 1, 0));
    EXPECT_EQ(world.value(small) + world.value(large), 5 + many);
}

TEST(Transfers, LayoutsWithPartsAndGapsArriveWhole) {
    World world;
    for (const std::size_t size : {std::size_t{0}, std::size_t{7}, std::size_t{many}}) {
        const auto data = world.create(Striped{size}, 0);
        const auto make = [size](std::pair<char*, int*> out) {
            std::ranges::copy("ab", out.first);
            for (std::size_t index = 0; index < size; ++index) out.second[2 * index] = static_cast<int>(index);
        };
        world.submit(make, write(data), mpi::OnRank{world.last()});
        const auto guard = world.acquire(read(data));
        EXPECT_STREQ(guard->first, "ab");
        std::size_t right = 0;
        while (right < size && std::cmp_equal(guard->second[2 * right], right)) ++right;
        EXPECT_EQ(right, size);
    }
}

TEST(Transfers, DataOnADeviceIsStagedOrGoesDirectly) {
    for (const bool is_direct : {false, true}) {
        World world{{.direct_device = is_direct ? std::optional{sim::kind} : std::nullopt}, machine(0, 1)};
        const auto result = world.sum_on(world.last(), world.filled(many, 4, 0));
        world.wait();
        const std::uint64_t ends = world.size() > 1 ? 2 : 0;
        EXPECT_EQ(World::total(world.statistics().direct), is_direct ? ends : 0);
        EXPECT_EQ(World::total(world.runtime().statistics().transferred_bytes),
                  is_direct ? 0 : ends * many * sizeof(int));
        EXPECT_EQ(world.value(result), 4 * many);
    }
}

TEST(Transfers, ASynchronousSendWaitsForItsReceive) {
    World world;
    Runtime& rt = world.runtime();
    std::atomic<bool> is_over{false};
    const auto out = rt.scalar<int>();
    const auto in = rt.scalar<int>();
    rt.submit(set, 6, write(out));
    world.send_synchronously(out, world.at(world.rank() + 1), 0,
                             {[&](const std::exception_ptr& /*error*/) { is_over = true; }});
    EXPECT_TRUE(eventually([&] { return world.progress(), world.statistics().messages == 1; }));
    EXPECT_FALSE(is_over);
    MPI_Barrier(MPI_COMM_WORLD);
    world.receive(in, world.at(world.rank() + world.last()), 0);
    EXPECT_EQ(value_of(rt, in), 6);
    world.wait();
    EXPECT_TRUE(is_over);
}

TEST(Transfers, ACodecSendsWhatOnlyTheSenderCanMeasure) {
    std::size_t length = 0;
    std::vector<std::byte> received;
    const mpi::Codec codec{[&] { return length == 0 ? throw Boom{} : std::vector<std::byte>(length, std::byte{9}); },
                           [&](std::span<const std::byte> bytes) { received.assign(bytes.begin(), bytes.end()); }};
    World world{{.codec_of = [&](const Handle& /*local*/) { return std::optional{codec}; }}};
    const auto pass_on = [&] {
        world.send(world.runtime().token(), world.at(world.rank() + 1), 0);
        world.receive(world.runtime().token(), world.at(world.rank() + world.last()), 0);
        world.wait();
    };
    EXPECT_TRUE(throws<std::runtime_error>(pass_on, {"boom"}));
    for (const std::size_t bytes : {std::size_t{5}, std::size_t{many}}) {
        length = bytes;
        pass_on();
        EXPECT_EQ(received, std::vector<std::byte>(bytes, std::byte{9}));
    }
}

TEST(Transfers, ACopyThatTheProgramHasSentIsNotSentAgain) {
    World world;
    int value = 4;
    const auto x = world.adopt({}, world.runtime().borrow(value), 0);
    EXPECT_FALSE(world.has_copy(x, world.last()));
    world.assume_copy(x, world.last());
    EXPECT_EQ(world.has_copy(x, world.last()), world.size() > 1 && (world.rank() == 0 || world.rank() == world.last()));
    std::ignore = world.fetch(x, world.last());
    world.drop_copies(x);
    EXPECT_FALSE(world.has_copy(x, world.last()));
    world.wait();
    EXPECT_EQ(world.messages(), 0);
}

TEST(Transfers, ExplicitMessagesPairByTagAndInOrder) {
    World world;
    Runtime& rt = world.runtime();
    const int right = world.at(world.rank() + 1);
    const int left = world.at(world.rank() + world.last());
    std::atomic<int> ended{0};
    const OnDone count{[&](const std::exception_ptr& error) { ended += error ? 100 : 1; }};
    const auto out = rt.vector<int>(many);
    for (const int version : {0, 1, 2}) {
        rt.submit(fill, 10 * world.rank() + version, write(out));
        world.send(out, right, version == 2 ? UINT64_MAX : 5, count);
    }
    const std::array in{rt.vector<int>(many), rt.vector<int>(many), rt.vector<int>(many)};
    world.receive(in[2], left, UINT64_MAX, count);
    world.receive(in[0], left, 5, count);
    world.receive(in[1], left, 5, count);
    rt.wait();
    EXPECT_EQ(ended, 6);
    for (int version = 0; const Vector<int>& values : in) {
        EXPECT_EQ(values_of(rt, values), std::vector<int>(many, 10 * left + version++));
    }
}

} // namespace
} // namespace yoke::test
