// Registering data, layouts, and access from the host.

#include "support/helpers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <complex>

namespace yoke::test {
namespace {

/// Each of these runs on CPUs alone, and again on a device alone.
using DataAnywhere = Anywhere;
INSTANTIATE_TEST_SUITE_P(On, DataAnywhere, testing::Bool(), Anywhere::name);

TEST_P(DataAnywhere, TheFirstProgramLeavesBorrowedMemoryCurrent) {
    std::vector<double> values(1000, 1.0);
    double total = 0;
    const auto v = rt.borrow(std::span{values});
    const auto t = rt.borrow(total);
    rt.submit([](std::span<double> xs) { std::ranges::for_each(xs, [](double& x) { x *= 2; }); }, read_write(v));
    rt.submit([](std::span<const double> xs, double& out) { out = std::accumulate(xs.begin(), xs.end(), 0.0); },
              read(v), write(t));
    rt.wait();
    EXPECT_EQ(total, 2000);
    EXPECT_EQ(values, std::vector(1000, 2.0));
}

TEST_P(DataAnywhere, TheLastBorrowingHandleWritesBack) {
    int value = 1;
    auto handle = rt.borrow(value);
    auto copy = handle;
    rt.submit(add, 1, read_write(handle));
    handle = {};
    rt.submit(add, 1, read_write(copy));
    copy = {};
    EXPECT_EQ(value, 3);
}

TEST_P(DataAnywhere, PaddingBetweenColumnsIsUntouched) {
    using Complex = std::complex<double>;
    std::vector<Complex> memory(8, -1);
    const auto matrix = rt.borrow(MatrixView{memory.data(), 3, 2, 4});
    rt.submit(
        [](MatrixView<Complex> m) {
            for (std::size_t i = 0; i < 6; ++i) m(i % 3, i / 3) *= Complex{0, 1};
        },
        read_write(matrix));
    rt.wait();
    const Complex turned{0, -1};
    EXPECT_EQ(memory, (std::vector<Complex>{turned, turned, turned, -1, turned, turned, turned, -1}));
}

TEST_P(DataAnywhere, EmptyDataWorks) {
    std::vector<int> none;
    const auto borrowed = rt.borrow(std::span{none});
    const auto owned = rt.vector<int>(0);
    rt.copy(borrowed, owned);
    EXPECT_EQ(rt.async(sum, read(owned)).get(), 0);
}

TEST_P(DataAnywhere, EveryPlacementHoldsData) {
    for (const Placement placement :
         {Placement{}, Placement::pinned(), Placement::interleaved(), Placement::bound_to(0)}) {
        const auto v = rt.vector<int>(100'000, placement);
        rt.submit(fill, 7, write(v));
        EXPECT_EQ(values_of(rt, v), std::vector(100'000, 7));
    }
}

TEST_P(DataAnywhere, OverAlignedElementsAreAligned) {
    struct alignas(64) Line {
        char byte;
    };
    const auto odd = rt.vector<char>(3);
    const auto line = rt.scalar<Line>();
    const auto offset = [](std::span<char>, Line& x) { return reinterpret_cast<std::uintptr_t>(&x) % 64; };
    EXPECT_EQ(rt.async(offset, write(odd), write(line)).get(), 0U);
}

struct KeyedLayout {
    std::size_t size;

    [[nodiscard]] std::array<Part, 2> parts() const { return {Part::of<char>(size), Part::of<double>(size)}; }
    [[nodiscard]] auto view(auto buffers) const {
        return std::pair{buffers.template span<char>(0, size), buffers.template span<double>(1, size)};
    }
};

TEST_P(DataAnywhere, AUserLayoutIsMovedPartByPart) {
    std::vector<char> keys{1, 2, 3};
    std::vector<double> values{10, 20, 30};
    const auto borrowed = rt.borrow(KeyedLayout{3}, {keys.data(), values.data()});
    const auto owned = rt.create(KeyedLayout{3});
    rt.copy(borrowed, owned);
    rt.submit([](auto pair) { pair.second[2] += pair.first[1]++; }, read_write(owned));
    rt.copy(owned, borrowed);
    rt.wait();
    EXPECT_EQ(keys, (std::vector<char>{1, 3, 3}));
    EXPECT_EQ(values, (std::vector<double>{10, 20, 32}));
    EXPECT_THROW((void)rt.borrow(KeyedLayout{3}, {std::as_const(keys).data()}), UsageError);
}

TEST_P(DataAnywhere, ReadingUndefinedDataIsAnError) {
    const auto x = rt.scalar<int>();
    const auto expect_undefined = [&] {
        EXPECT_THROW(rt.submit(nothing, read(x)), UsageError);
        EXPECT_THROW(rt.submit(add, 1, read_write(x)), UsageError);
        EXPECT_THROW(rt.submit(add, 1, commute(x)), UsageError);
        EXPECT_THROW(value_of(rt, x), UsageError);
    };
    expect_undefined();
    rt.submit(set, 1, write(x));
    rt.invalidate(x);
    expect_undefined();
    rt.submit(set, 2, write(x));
    EXPECT_EQ(value_of(rt, x), 2);
}

TEST_P(DataAnywhere, ReadingAnUndefinedPartIsAnError) {
    const auto v = rt.vector<int>(4);
    const auto halves = v.split(2);
    rt.submit(fill, 1, write(halves[0]));
    EXPECT_THROW(rt.submit(sum, read(halves[1])), UsageError);
    EXPECT_THROW(rt.copy(halves[1], halves[0]), UsageError);
    EXPECT_THROW(values_of(rt, v), UsageError);

    rt.submit(fill, 2, write(v));
    rt.invalidate(halves[1]);
    EXPECT_THROW(values_of(rt, v), UsageError);
    EXPECT_EQ(values_of(rt, halves[0]), (std::vector{2, 2}));
    rt.invalidate(v);
    EXPECT_THROW(values_of(rt, halves[0]), UsageError);
}

TEST_P(DataAnywhere, ConstMemoryCanOnlyBeRead) {
    static constexpr std::array<int, 3> constant{1, 2, 3}; // in a page that cannot be written
    const auto v = rt.borrow(std::span{constant});
    const auto again = rt.borrow(std::span{constant}.first(2));
    EXPECT_THROW(rt.submit(nothing, write(v)), UsageError);
    EXPECT_THROW(rt.submit(nothing, write(v.split(2)[0])), UsageError);
    EXPECT_THROW((void)rt.acquire(read_write(v)), UsageError);
    EXPECT_EQ(rt.async(sum, read(v)).get(), 6);
    EXPECT_EQ(rt.async(sum, read(again)).get(), 3);
}

TEST_P(DataAnywhere, LaterTasksWaitForAGuard) {
    const auto x = rt.scalar<int>();
    rt.submit(set, 1, write(x));
    auto guard = rt.acquire(read_write(x));
    const auto later = rt.async(add, 1, read_write(x));
    rt.async([] {}).get();
    EXPECT_FALSE(later.ready());
    *guard *= 10;
    guard.release();
    EXPECT_THROW((void)*guard, UsageError);
    EXPECT_EQ(value_of(rt, x), 11);
}

TEST_P(DataAnywhere, ReadersShareAGuard) {
    const auto v = rt.vector<int>(4);
    rt.submit(fill, 2, write(v));
    const auto first = rt.acquire(read(v));
    const auto second = rt.acquire(read(v));
    EXPECT_EQ(rt.async(sum, read(v)).get(), sum(*first));
    EXPECT_EQ(sum(*second), 8);
}

TEST_P(DataAnywhere, TryAcquireFailsUntilTheDataIsThere) {
    const auto x = rt.scalar<int>();
    const Tag start = rt.tag();
    rt.submit(set, 5, write(x), After{start});
    EXPECT_FALSE(rt.try_acquire(read(x)));
    start.signal();
    EXPECT_TRUE(eventually([&] {
        const auto guard = rt.try_acquire(read(x));
        return guard && **guard == 5;
    }));
}

TEST_P(DataAnywhere, AcquireAsyncTakesItsPlaceInTheOrder) {
    const auto x = rt.scalar<int>();
    rt.submit(set, 1, write(x));
    rt.acquire_async(read_write(x), [factor = std::make_unique<int>(10)](auto guard) { *guard *= *factor; });
    rt.submit(add, 1, read_write(x));
    EXPECT_EQ(value_of(rt, x), 11);
}

TEST_P(DataAnywhere, ACallbackMayKeepItsGuard) {
    using Kept = Guard<ScalarLayout<int>, Mode::write>;
    const auto x = rt.scalar<int>();
    std::optional<Kept> kept;
    std::atomic<bool> arrived = false;
    rt.acquire_async(write(x), [&](Kept guard) {
        kept = std::move(guard);
        arrived = true;
    });
    rt.submit(add, 1, read_write(x));
    ASSERT_TRUE(eventually([&] { return arrived.load(); }));
    if (kept) **kept = 41;
    kept.reset();
    EXPECT_EQ(value_of(rt, x), 42);
}

TEST_P(DataAnywhere, CopyNeedsOneShape) {
    const auto three = rt.vector<int>(3);
    rt.submit(fill, 1, write(three));
    EXPECT_THROW(rt.copy(three, rt.vector<int>(4)), UsageError);
    EXPECT_THROW(rt.copy(rt.vector<int>(3), three), UsageError);
    const auto wide = rt.matrix<int>(2, 3);
    rt.submit(nothing, write(wide));
    EXPECT_TRUE(throws<UsageError>([&] { rt.copy(wide, rt.matrix<int>(3, 2)); }, {"shape"}));
    const auto other = rt.vector<int>(3);
    rt.copy(three, other);
    rt.submit(fill, 2, write(three));
    EXPECT_EQ(values_of(rt, other), std::vector(3, 1));
}

TEST_P(DataAnywhere, OwnedDataIsFreedWithoutBlocking) {
    const Tag start = rt.tag();
    auto v = rt.vector<int>(mib);
    rt.submit(fill, 1, write(v), After{start});
    const auto total = rt.async(sum, read(v));
    v = {};
    start.signal();
    EXPECT_EQ(total.get(), int{mib});
    rt.wait();
    EXPECT_EQ(allocated_bytes(rt), 0U);
}

TEST(Data, BadMemoryIsRefusedAtTheCall) {
    std::vector<int> memory(16);
    Runtime rt{machine(1, 1)};
    int* const null = nullptr;
    EXPECT_THROW((void)rt.borrow(VectorLayout<int>{4}, {null}), UsageError);
    EXPECT_THROW((void)rt.borrow(MatrixView{memory.data(), 4, 2, 3}), UsageError);
    EXPECT_THROW((void)rt.borrow(DeviceSpan{memory.data(), 4}, on_device(rt).worker), UsageError);

    const auto resident = rt.scalar<int>();
    int* const on_the_device = rt.async([](int& x) { return &x; }, write(resident), on_device(rt)).get();
    EXPECT_TRUE(throws<UsageError>([&] { std::ignore = rt.borrow(*on_the_device); }, {"is on sim 0"}));
    EXPECT_THROW((void)rt.borrow(DeviceSpan{on_the_device, 1}, 0), UsageError);

    auto front = rt.borrow(std::span{memory}.first(8));
    EXPECT_THROW((void)rt.borrow(std::span{memory}.subspan(7)), UsageError);
    EXPECT_THROW((void)rt.borrow(std::as_const(memory[3])), UsageError);
    EXPECT_NO_THROW((void)rt.borrow(std::span{memory}.subspan(8)));
    front = {};
    EXPECT_NO_THROW((void)rt.borrow(std::span{memory}));
}

TEST(Data, InterleavedBlocksOfOneMatrixDoNotOverlap) {
    std::vector<int> memory(16);
    Runtime rt{machine(1)};
    const MatrixView whole{memory.data(), 4, 4};
    const auto top = rt.borrow(whole.block(0, 0, 2, 4));
    EXPECT_THROW((void)rt.borrow(whole.block(1, 2, 2, 2)), UsageError);
    EXPECT_NO_THROW((void)rt.borrow(whole.block(2, 0, 2, 4)));
}

TEST(Data, SizesThatOverflowAreErrors) {
    Runtime rt{machine(1)};
    constexpr std::size_t huge = std::size_t{1} << 32;
    EXPECT_THROW((void)rt.vector<double>(std::size_t{1} << 62), UsageError);
    EXPECT_THROW((void)rt.matrix<double>(huge, huge), UsageError);
    EXPECT_THROW((void)rt.matrix<double>(huge / 2, huge / 2), UsageError) << "the count fits, but not the bytes";
    double element = 0;
    EXPECT_THROW((void)rt.borrow(MatrixView{&element, 1, huge, huge}), UsageError) << "the gaps count too";
    EXPECT_THROW((void)rt.tiled_matrix<double>(huge, huge, huge / 2), UsageError);
    EXPECT_THROW((void)(rt.array<char, 3>({huge, huge, 2})), UsageError);
}

TEST(Data, AVectorMayExceedFourGibibytes) {
    // Only the last page is ever touched.
    constexpr std::size_t size = (std::size_t{1} << 32) + 8;
    void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(pages, MAP_FAILED);
    const std::span bytes{static_cast<char*>(pages), size};
    {
        Runtime rt{machine(1, 1)};
        const auto v = rt.borrow(bytes);
        const auto bump = [](std::span<char> xs) { ++xs.back(); };
        rt.submit(bump, read_write(v), on_host);
        rt.submit(bump, read_write(v.split(Blocks::of_size(size - 8))[1]), on_device(rt));
    }
    EXPECT_EQ(bytes.back(), 2);
    munmap(pages, size);
}

TEST(Data, EmptyAndForeignHandlesAreErrors) {
    Runtime rt{machine(1)};
    Runtime other{machine(1)};
    for (const Scalar<int>& bad : {Scalar<int>{}, other.scalar<int>()}) {
        EXPECT_THROW(rt.submit(set, 1, write(bad)), UsageError);
        EXPECT_THROW((void)rt.acquire(write(bad)), UsageError);
        EXPECT_THROW(rt.wait(bad), UsageError);
        EXPECT_THROW(rt.prefetch(bad, 0), UsageError);
    }
    EXPECT_THROW((void)Vector<int>{}.size(), UsageError);
}

TEST(Data, PinnedMemoryOutlivesItsRuntime) {
    auto rt = std::make_unique<Runtime>(machine(0, 1));
    std::vector<int, PinnedAllocator<int>> pinned(100, 1, rt->pinned_allocator<int>());
    rt->submit(add_to_all, 1, read_write(rt->borrow(std::span{pinned})));
    rt.reset();
    pinned.resize(1000);
    EXPECT_EQ(sum(pinned), 200);
}

// Misuse that must not compile.
template <class V>
concept Assignable = requires(V view) { view[0] = 1; };
static_assert(Assignable<View<VectorLayout<int>, Space::host, true>>);
static_assert(!Assignable<View<VectorLayout<int>, Space::host, false>>);
static_assert(!Assignable<View<VectorLayout<int>, Space::device, true>>);
static_assert(!std::invocable<DeviceMatrix<int>, std::size_t, std::size_t>);
static_assert(!Element<std::string>);

} // namespace
} // namespace yoke::test

// Outside the namespace, where lookup also finds the read and write of <unistd.h>.
TEST(Data, AccessModesOverloadThePosixFunctions) {
    using namespace yoke;
    Runtime rt{test::machine(1)};
    const auto x = rt.scalar<int>();
    rt.submit(test::set, 1, write(x));
    EXPECT_EQ(*rt.acquire(read(x)), 1);
}
