#include <yoke/blocks.hpp>
#include <yoke/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace yoke {
namespace {

/// Far more handles than any memory could hold the state of; it catches a negative count.
constexpr std::size_t max_blocks = std::size_t{1} << 28;

void check_count(std::size_t count) {
    if (count > max_blocks) throw UsageError{fmt::format("{} blocks are over the limit of {}", count, max_blocks)};
}

std::vector<std::size_t> even_sizes(std::size_t length, std::size_t count) {
    if (count == 0) throw UsageError{"cannot split into 0 blocks"};
    check_count(count);
    std::vector<std::size_t> sizes(count, length / count);
    std::fill_n(sizes.begin(), length % count, length / count + 1);
    return sizes;
}

std::vector<std::size_t> fixed_sizes(std::size_t length, std::size_t size) {
    check_count(length / size);
    std::vector<std::size_t> sizes(length / size, size);
    if (length % size != 0) sizes.push_back(length % size);
    return sizes;
}

} // namespace

Blocks Blocks::of_size(std::size_t size) {
    if (size == 0) throw UsageError{"a block cannot have size 0"};
    Blocks blocks{size};
    blocks.rule_ = Rule::size;
    return blocks;
}

Blocks Blocks::of_sizes(std::vector<std::size_t> sizes) {
    Blocks blocks{sizes.size()};
    blocks.rule_ = Rule::list;
    blocks.sizes_ = std::move(sizes);
    return blocks;
}

std::vector<Range> Blocks::cut(std::size_t length, std::size_t halo) const {
    const auto sizes = rule_ == Rule::list    ? sizes_
                       : rule_ == Rule::count ? even_sizes(length, value_)
                                              : fixed_sizes(length, value_);
    std::vector<Range> ranges;
    ranges.reserve(sizes.size());
    std::size_t first = 0;
    for (const std::size_t size : sizes) {
        if (size > length - first) break;
        const std::size_t before = std::min(halo, first);
        const std::size_t after = std::min(halo, length - first - size);
        ranges.push_back({first - before, before + size + after});
        first += size;
    }
    if (first != length || ranges.size() != sizes.size()) {
        throw UsageError{fmt::format("the sizes of the blocks do not add up to {}", length)};
    }
    return ranges;
}

} // namespace yoke
