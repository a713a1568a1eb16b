#pragma once

#include <yoke/blocks.hpp>
#include <yoke/data.hpp>

namespace yoke {

template <Element T>
class Vector;

/// The shape of a `Vector`.
template <Element T>
struct VectorLayout {
    using Handle = Vector<T>;

    std::size_t size = 0;

    [[nodiscard]] std::array<Part, 1> parts() const { return {Part::of<T>(size)}; }
    [[nodiscard]] auto view(auto buffers) const { return buffers.template span<T>(0, size); }
};

/// Contiguous elements. A task sees a `std::span<T>` on the host and a `DeviceSpan<T>` on a device.
template <Element T>
class Vector : public Data<VectorLayout<T>> {
public:
    using Data<VectorLayout<T>>::Data;

    [[nodiscard]] std::size_t size() const { return this->layout().size; }

    /// Consecutive blocks: `split(16)`, or `split(Blocks::of_size(4096), Halo{1})`.
    [[nodiscard]] std::vector<Vector> split(const Blocks& blocks, Halo halo = {}) const {
        std::vector<Piece<VectorLayout<T>>> pieces;
        for (const Range range : blocks.cut(size(), halo.width)) {
            pieces.push_back({{range.count}, {range.first * sizeof(T)}});
        }
        return this->partition(pieces, halo.width > 0 ? Overlap::read_only : Overlap::ruled_out);
    }
};

} // namespace yoke
