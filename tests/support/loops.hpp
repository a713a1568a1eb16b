#pragma once

// Checks of the loops, for both the host compiler and nvcc.

#include "support/helpers.hpp"

#include <yoke/loops.hpp>

namespace yoke::test {

struct AddIndex {
    YOKE_HOST_DEVICE void operator()(std::size_t i, int factor, int* xs) const {
        xs[i] += factor * static_cast<int>(i);
    }
};

struct Load {
    YOKE_HOST_DEVICE long operator()(std::size_t i, const int* xs) const { return xs[i]; }
};

struct Diagonal {
    YOKE_HOST_DEVICE long operator()(std::size_t i, loop::Grid<const int> m, const int* scale) const {
        return m(i, i) * *scale;
    }
};

struct Minimum {
    YOKE_HOST_DEVICE long operator()(long a, long b) const { return a < b ? a : b; }
};

inline void expect_each_index_once(Runtime& rt) {
    for (const Range range : {Range{0, 0}, Range{0, 1}, Range{3, 13}, Range{5, 600'001}}) {
        std::vector<int> memory(range.first + range.count + 2, 1);
        auto expected = memory;
        long expected_total = 0;
        for (std::size_t i = range.first; i < range.first + range.count; ++i) {
            expected[i] += 2 * static_cast<int>(i);
            expected_total += expected[i];
        }
        const auto v = rt.borrow(std::span{memory});
        const auto total = rt.scalar<long>();
        loop::for_each(rt, range, AddIndex{}, 2, read_write(v));
        loop::reduce(rt, range, total, 0, loop::Sum{}, Load{}, read(v));
        EXPECT_EQ(value_of(rt, total), expected_total) << range.count;
        rt.wait();
        EXPECT_TRUE(memory == expected) << range.count;
    }
}

inline void expect_minimum_of_diagonal(Runtime& rt) {
    std::vector<int> memory{9, 0, 0, 0, 0, 4, 0, 0, 0, 0, 7, 0};
    const int scale = 10;
    const auto least = rt.scalar<long>();
    loop::reduce(rt, {3, 1}, least, 1000, Minimum{}, Diagonal{}, read(rt.borrow(MatrixView{memory.data(), 3, 3, 4})),
                 read(rt.borrow(scale)));
    EXPECT_EQ(value_of(rt, least), 40);
}

} // namespace yoke::test
