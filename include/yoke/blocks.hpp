#pragma once

#include <yoke/export.hpp>

#include <cstddef>
#include <initializer_list>
#include <vector>

namespace yoke {

/// Consecutive indices.
struct Range {
    std::size_t first = 0;
    std::size_t count = 0;

    friend bool operator==(const Range&, const Range&) = default;
};

/// A way to cut one dimension into consecutive blocks.
class YOKE_API Blocks {
public:
    /// `count` blocks whose sizes differ by at most one.
    Blocks(std::size_t count) : value_{count} {}
    /// Blocks of `size`; the last may be smaller.
    static Blocks of_size(std::size_t size);
    /// Blocks of the given sizes, which must add up to the dimension.
    static Blocks of_sizes(std::vector<std::size_t> sizes);

    /// The blocks of a dimension of `length`, each widened by `halo` on both sides as far as the ends allow.
    [[nodiscard]] std::vector<Range> cut(std::size_t length, std::size_t halo = 0) const;

private:
    enum class Rule : unsigned char { count, size, list };
    Rule rule_ = Rule::count;
    std::size_t value_;
    std::vector<std::size_t> sizes_;
};

/// How far each child of a partition reaches into its neighbours. Children with a halo can only be read.
struct Halo {
    std::size_t width = 0;
};

} // namespace yoke
