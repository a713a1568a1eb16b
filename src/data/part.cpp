#include <yoke/error.hpp>
#include <yoke/layout.hpp>

#include <fmt/format.h>

namespace yoke {
namespace {

/// Beyond any address space, and low enough that sums of sizes cannot overflow.
constexpr std::size_t max_bytes = std::size_t{1} << 56;

std::size_t product(std::size_t count, std::size_t size) {
    if (size != 0 && count > max_bytes / size) {
        throw UsageError{fmt::format("the size of the data overflows: {} times {} bytes", count, size)};
    }
    return count * size;
}

} // namespace

Part::Part(std::size_t count, std::size_t element_size)
    : element_size_{element_size}, run_{product(count, element_size)}, bytes_{run_}, extent_{run_} {}

Part Part::repeated(std::size_t count, std::size_t stride) const {
    const std::size_t step = product(stride, element_size_);
    if (count == 0 || bytes_ == 0) return {0, element_size_};
    if (step < extent_) {
        throw UsageError{fmt::format("a stride of {} elements is less than the {} that it has to step over", stride,
                                     extent_ / element_size_)};
    }
    Part result = *this;
    result.bytes_ = product(count, bytes_);
    result.extent_ = product(count - 1, step) + extent_;
    if (count == 1) return result;

    // Merging what is contiguous keeps copies few and large.
    if (axis_count_ == 0 && step == run_) {
        result.run_ = result.bytes_;
    } else if (axis_count_ > 0 && step == axes().back().count * axes().back().stride) {
        result.axes_[axis_count_ - 1].count *= count;
    } else if (axis_count_ == max_axes) {
        throw UsageError{fmt::format("a part has at most {} axes", max_axes)};
    } else {
        result.axes_[result.axis_count_++] = {count, step};
    }
    return result;
}

} // namespace yoke
