// Splitting vectors, matrices, arrays and sparse matrices.

#include "support/helpers.hpp"

namespace yoke::test {
namespace {

using Partition = Anywhere;
INSTANTIATE_TEST_SUITE_P(On, Partition, testing::Bool(), Anywhere::name);

TEST_P(Partition, ParentAndChildrenAlternate) {
    std::vector<int> memory(7);
    const auto v = rt.borrow(std::span{memory});
    const auto thirds = v.split(3);
    const auto given = v.split(Blocks::of_sizes({1, 0, 6}));
    const auto nested = given[2].split(Blocks::of_size(4));
    rt.submit(add_to_all, 1, read_write(v));
    rt.submit(add_to_all, 10, read_write(thirds[1]));
    rt.submit(add_to_all, 100, read_write(nested[0]));
    rt.submit(add_to_all, 5, read_write(given[1]));
    rt.submit(add_to_all, 1000, read_write(thirds[0]));
    EXPECT_EQ(rt.async(sum, read(v)).get(), 3427);
    rt.wait();
    EXPECT_EQ(memory, (std::vector{1001, 1101, 1101, 111, 111, 1, 1}));
}

TEST_P(Partition, WritingEveryChildDefinesTheParent) {
    const auto v = rt.vector<int>(4);
    const auto halves = v.split(2);
    EXPECT_THROW(rt.submit(sum, read(halves[0])), UsageError);
    rt.submit(fill, 1, write(halves[0]));
    EXPECT_THROW(rt.submit(sum, read(halves[1])), UsageError);
    rt.submit(fill, 2, write(halves[1]));
    EXPECT_EQ(values_of(rt, v), (std::vector{1, 1, 2, 2}));
}

TEST_P(Partition, SwitchingNeverBlocksTheSubmitter) {
    const auto v = rt.vector<int>(4);
    const Tag start = rt.tag();
    rt.submit(fill, 1, write(v), After{start});
    rt.submit(add_to_all, 1, read_write(v.split(2)[1]));
    const auto total = rt.async(sum, read(v));
    start.signal();
    EXPECT_EQ(total.get(), 6);
}

TEST_P(Partition, SiblingsAreIndependentAndOutliveTheParentsHandle) {
    const auto halves = rt.vector<int>(4).split(2);
    const auto held = rt.acquire(write(halves[0]));
    rt.submit(fill, 3, write(halves[1]));
    EXPECT_EQ(values_of(rt, halves[1]), (std::vector{3, 3}));
}

TEST_P(Partition, HalosSeeTheirNeighboursAndCannotBeWritten) {
    const auto v = rt.vector<int>(6);
    const auto blocks = v.split(3);
    const auto wide = v.split(3, Halo{1});
    rt.submit(fill, 1, write(v));
    EXPECT_EQ(values_of(rt, wide[1]), (std::vector{1, 1, 1, 1}));
    rt.submit(fill, 2, write(blocks[2]));
    EXPECT_EQ(values_of(rt, wide[1]), (std::vector{1, 1, 1, 2}));
    EXPECT_EQ(rt.async(sum, read(wide[2])).get(), 5);
    EXPECT_THROW(rt.submit(fill, 0, write(wide[0])), UsageError);
    EXPECT_THROW(rt.submit(fill, 0, write(wide[0].split(2)[0])), UsageError);
}

TEST_P(Partition, OneTaskCannotWriteThroughTwoLevels) {
    const auto v = rt.vector<int>(4);
    const auto halves = v.split(2);
    const auto quarters = v.split(4);
    rt.submit(fill, 1, write(v));
    EXPECT_THROW(rt.submit(nothing, read(v), write(halves[0])), UsageError);
    EXPECT_THROW(rt.submit(nothing, read(halves[0]), write(v)), UsageError);
    EXPECT_THROW(rt.submit(nothing, read(halves[0]), write(quarters[3])), UsageError);
    const auto both = [](auto a, auto b) { return sum(a) + sum(b); };
    EXPECT_EQ(rt.async(both, read(v), read(quarters[0])).get(), 5);
    EXPECT_EQ(rt.async(both, read(halves[0]), read_write(halves[1])).get(), 4);
}

TEST_P(Partition, TilesHaveRaggedEdges) {
    std::vector<int> memory(18, -1);
    const auto tiled = rt.borrow(MatrixView{memory.data(), 5, 3, 6}).tiles(2);
    ASSERT_EQ(tiled.tiles().size(), 6U);
    int number = 0;
    for (const auto& tile : tiled.tiles()) {
        rt.submit(
            [](int value, MatrixView<int> m) {
                for (std::size_t i = 0; i < m.rows() * m.cols(); ++i) m(i % m.rows(), i / m.rows()) = value;
            },
            number++, write(tile));
    }
    rt.wait();
    EXPECT_EQ(memory, (std::vector{0, 0, 1, 1, 2, -1, 0, 0, 1, 1, 2, -1, 3, 3, 4, 4, 5, -1}));
    EXPECT_THROW((void)tiled(3, 0), UsageError);

    const auto owned = rt.tiled_matrix<int>(5, 3, 2);
    EXPECT_EQ(owned.row_ranges(), tiled.row_ranges());
    EXPECT_EQ(owned(2, 1).rows() * owned(2, 1).cols(), 1U);
}

TEST_P(Partition, ArraysSplitAlongAnyAxis) {
    std::vector<int> memory(64);
    const auto cube = rt.borrow(ArrayLayout<int, 3>{{4, 4, 4}}, {memory.data()});
    const auto corner = cube.split(0, 2)[1].split(1, 2)[0].split(2, 2)[1];
    rt.submit(
        [](ArrayView<int, 3> a) {
            for (int i = 0; i < 8; ++i) a(i % 2, i / 2 % 2, i / 4) += i + 1;
        },
        read_write(corner));
    rt.wait();
    std::vector<int> expected(64);
    int value = 0;
    for (const std::size_t index : {34U, 35U, 38U, 39U, 50U, 51U, 54U, 55U}) expected[index] = ++value;
    EXPECT_EQ(memory, expected);
    EXPECT_THROW((void)cube.split(3, 2), UsageError);
}

TEST_P(Partition, AUserFilterMayChangeTheLayout) {
    using Pieces = std::vector<Piece<MatrixLayout<int>>>;
    std::vector<int> memory(6);
    const auto v = rt.borrow(std::span{memory});
    const auto even_and_odd = v.partition(Pieces{{{1, 3, 2}, {0}}, {{1, 3, 2}, {sizeof(int)}}});
    rt.submit([](MatrixView<int> odd) { odd(0, 0) = odd(0, 1) = odd(0, 2) = 1; }, write(even_and_odd[1]));
    EXPECT_EQ(values_of(rt, v), (std::vector{0, 1, 0, 1, 0, 1}));

    const Pieces overlapping{{{1, 3, 2}, {0}}, {{1, 2, 3}, {sizeof(int)}}};
    EXPECT_THROW((void)v.partition(overlapping), UsageError);
    EXPECT_NO_THROW((void)v.partition(overlapping, Overlap::read_only));
    EXPECT_THROW((void)v.partition(Pieces{{{1, 3, 2}, {2 * sizeof(int)}}}), UsageError);
    EXPECT_THROW((void)v.split(0), UsageError);
    EXPECT_THROW((void)v.split(Blocks::of_sizes({1, 2})), UsageError);
}

TEST(PartitionOnHost, ChildrenAreNotCopies) {
    std::vector<int> memory(8);
    Runtime rt{machine(2)};
    const auto halves = rt.borrow(std::span{memory}).split(2);
    EXPECT_EQ(rt.async([](std::span<int> xs) { return xs.data(); }, write(halves[1])).get(), &memory[4]);
    EXPECT_EQ(allocated_bytes(rt), 0U);
}

/// Five rows of 4, 0, 1, 1 and 2 entries.
template <class Index>
struct Sparse {
    std::vector<Index> offsets{0, 4, 4, 5, 6, 8};
    std::vector<Index> columns{0, 1, 2, 3, 2, 0, 1, 3};
    std::vector<int> values{1, 2, 3, 4, 5, 6, 7, 8};

    Csr<int, Index> borrow(Runtime& rt) { return borrow_csr(rt, 4, offsets, columns, values); }
};

template <class Index>
std::vector<int> multiply(Runtime& rt, const std::vector<Csr<int, Index>>& blocks) {
    const auto product = [](CsrView<const int, const Index> a) {
        const std::array x{1, 10, 100, 1000};
        std::vector<int> y(a.rows());
        for (std::size_t row = 0; row < a.rows(); ++row) {
            for (std::size_t k = a.row_begin(row); k < a.row_end(row); ++k) y[row] += a.value(k) * x.at(a.column(k));
        }
        return y;
    };
    std::vector<int> y;
    for (const auto& block : blocks) std::ranges::copy(rt.async(product, read(block)).get(), std::back_inserter(y));
    return y;
}

template <class Index>
void expect_products(Runtime& rt) {
    Sparse<Index> sparse;
    const auto a = sparse.borrow(rt);
    const std::vector expected{4321, 0, 500, 6, 8070};
    EXPECT_EQ(multiply<Index>(rt, {a}), expected);
    for (std::size_t count = 1; count < 11; ++count) {
        EXPECT_EQ(multiply(rt, a.split(count)), expected) << count;
        EXPECT_EQ(multiply(rt, a.split_by_non_zeros(count)), expected) << count;
    }
}

TEST_P(Partition, CsrMultipliesHoweverItIsSplit) {
    expect_products<std::int32_t>(rt);
    expect_products<std::uint64_t>(rt);
}

TEST_P(Partition, CsrBlocksAreBalancedNestedAndWritable) {
    Sparse<std::int32_t> sparse;
    const auto a = sparse.borrow(rt);
    const auto halves = a.split_by_non_zeros(2);
    EXPECT_EQ(halves[0].non_zeros(), 4U);
    EXPECT_EQ(halves[1].non_zeros(), 4U);
    const auto label = [](CsrView<int, std::int32_t> block) {
        for (std::size_t row = 0; row < block.rows(); ++row) {
            for (std::size_t k = block.row_begin(row); k < block.row_end(row); ++k) {
                block.value(k) = static_cast<int>(block.first_row() + row);
            }
        }
    };
    rt.submit(label, read_write(halves[0]));
    for (const auto& block : halves[1].split(2)) rt.submit(label, read_write(block));
    rt.wait();
    EXPECT_EQ(sparse.values, (std::vector{0, 0, 0, 0, 2, 3, 4, 4}));
    EXPECT_EQ(sparse.offsets, Sparse<std::int32_t>{}.offsets);
}

TEST(Csr, MalformedArraysAreNamed) {
    Runtime rt{machine(1)};
    const auto refuses = [&](Sparse<std::int32_t> sparse, const std::string& words) {
        return throws<UsageError>([&] { sparse.borrow(rt); }, {words});
    };
    EXPECT_TRUE(refuses({.offsets = {}}, "one row offset more"));
    EXPECT_TRUE(refuses({.offsets = {1, 8}}, "offset 0 is 1"));
    EXPECT_TRUE(refuses({.offsets = {0, 5, 4, 8}}, "offset 2 is 4"));
    EXPECT_TRUE(refuses({.offsets = {0, -1, 8}}, "offset 1 is -1"));
    EXPECT_TRUE(refuses({.offsets = {0, 9}}, "offset 1 is 9"));
    EXPECT_TRUE(refuses({.offsets = {0, 7}}, "8 values"));
    EXPECT_TRUE(refuses({.columns = {0}}, "one column index"));
    EXPECT_TRUE(refuses({.columns = {0, 1, 2, 4, 0, 0, 0, 0}}, "entry 3"));
    EXPECT_THROW((void)rt.create(CsrLayout<int>{1, 1, std::size_t{1} << 31}), UsageError);

    const auto owned = rt.create(CsrLayout<int>{2, 2, 2});
    rt.submit(
        [](CsrView<int, std::int32_t> a) {
            std::ranges::copy(std::array{0, 3}, a.row_starts().begin());
        },
        write(owned));
    EXPECT_TRUE(throws<UsageError>([&] { (void)owned.split(2); }, {"offset 1 is 3"}));
}

} // namespace
} // namespace yoke::test
