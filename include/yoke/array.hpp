#pragma once

#include <yoke/blocks.hpp>
#include <yoke/data.hpp>
#include <yoke/error.hpp>

namespace yoke {

/// An N-dimensional array whose first index is contiguous.
template <class T, std::size_t N, Space S = Space::host>
class ArrayView {
public:
    using Indices = std::array<std::size_t, N>;

    ArrayView(T* data, const Indices& extents, const Indices& strides) : data_{data} {
        for (std::size_t axis = 0; axis < N; ++axis) {
            extents_[axis] = extents[axis];
            strides_[axis] = strides[axis];
        }
    }

    [[nodiscard]] YOKE_HOST_DEVICE T* data() const { return data_; }
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t extent(std::size_t axis) const { return extents_[axis]; }
    /// In elements.
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t stride(std::size_t axis) const { return strides_[axis]; }

    template <std::integral... Index>
        requires(S == Space::host && sizeof...(Index) == N)
    T& operator()(Index... index) const {
        return at(index...);
    }
#ifdef __CUDACC__
    template <std::integral... Index>
        requires(S == Space::device && sizeof...(Index) == N)
    __device__ T& operator()(Index... index) const {
        return at(index...);
    }
#endif

private:
    template <class... Index>
    [[nodiscard]] YOKE_HOST_DEVICE T& at(Index... index) const {
        std::size_t axis = 0;
        std::size_t offset = 0;
        ((offset += static_cast<std::size_t>(index) * strides_[axis++]), ...);
        return data_[offset];
    }

    T* data_;
    // Plain arrays, because kernels cannot call the members of std::array.
    std::size_t extents_[N]{}; // NOLINT(modernize-avoid-c-arrays)
    std::size_t strides_[N]{}; // NOLINT(modernize-avoid-c-arrays)
};

template <Element T, std::size_t N>
class Array;

/// The shape of an `Array`. Give `strides` to borrow part of a larger array.
template <Element T, std::size_t N>
struct ArrayLayout {
    static_assert(N >= 1 && N <= Part::max_axes + 1, "an array has one to eight dimensions");
    using Handle = Array<T, N>;
    using Indices = std::array<std::size_t, N>;

    Indices extents{};
    Indices strides = packed_strides(extents); ///< In elements, on the host. The first is 1.

    /// The strides of an array with no gaps.
    static Indices packed_strides(const Indices& extents) {
        Indices strides{1};
        for (std::size_t axis = 1; axis < N; ++axis) strides[axis] = strides[axis - 1] * extents[axis - 1];
        return strides;
    }

    [[nodiscard]] std::array<Part, 1> parts() const {
        if (strides[0] != 1) throw UsageError{"the first index of an array must have stride 1"};
        Part part = Part::of<T>(extents[0]);
        for (std::size_t axis = 1; axis < N; ++axis) part = part.repeated(extents[axis], strides[axis]);
        return {part};
    }

    template <class B>
    [[nodiscard]] auto view(B buffers) const {
        return ArrayView<typename B::template Qualified<T>, N, B::space>{
            buffers.template pointer<T>(0), extents, buffers.packed() ? packed_strides(extents) : strides};
    }
};

/// An N-dimensional array. A task sees an `ArrayView`.
template <Element T, std::size_t N>
class Array : public Data<ArrayLayout<T, N>> {
public:
    using Data<ArrayLayout<T, N>>::Data;

    [[nodiscard]] const std::array<std::size_t, N>& extents() const { return this->layout().extents; }

    /// Slabs along `axis`. Split those again to cut along several axes.
    [[nodiscard]] std::vector<Array> split(std::size_t axis, const Blocks& blocks, Halo halo = {}) const {
        if (axis >= N) throw UsageError{"the array has no such axis"};
        ArrayLayout<T, N> slab = this->layout();
        std::vector<Piece<ArrayLayout<T, N>>> pieces;
        for (const Range range : blocks.cut(extents()[axis], halo.width)) {
            slab.extents[axis] = range.count;
            pieces.push_back({slab, {range.first * slab.strides[axis] * sizeof(T)}});
        }
        return this->partition(pieces, halo.width > 0 ? Overlap::read_only : Overlap::ruled_out);
    }
};

} // namespace yoke
