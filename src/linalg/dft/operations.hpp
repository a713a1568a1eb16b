#pragma once

#include "linalg/dft/body.hpp"
#include "linalg/kernel.hpp"

#ifdef YOKE_LINALG_CUDA
#include <yoke/cuda.hpp>
#endif

#include <span>

namespace yoke::linalg {

/// `(DftBlock block, x, y)`: `x` is the whole input, and `y` takes the outputs from `block.first` on. Neither is empty.
template <Complex T>
struct Dft;

/// The real and imaginary parts of `numbers`, in turn.
template <class T>
auto parts_of(T* numbers) {
    using Part = typename T::value_type;
    return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Part, Part>*>(numbers);
}

template <Complex T>
struct Kernel<Dft<T>, cpu::Target> {
    void operator()(DftBlock block, std::span<const T> x, std::span<T> y) const;
};

#ifdef YOKE_LINALG_CUDA
template <Complex T>
struct Kernel<Dft<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, DftBlock block, DeviceSpan<const T> x, DeviceSpan<T> y) const;
};
#endif

} // namespace yoke::linalg
