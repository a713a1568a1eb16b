#include "linalg/random/groups.hpp"

#include <algorithm>

namespace yoke::linalg {
namespace {

/// A thread makes whole groups, of which the first and the last of a column may stick out of it.
template <bool IsGaussian, Real T>
__global__ void random_fill_kernel(Draw<T> draw, DeviceMatrix<T> out) {
    constexpr unsigned size = group_size<T>;
    const unsigned stride = gridDim.x * blockDim.x;
    for (std::size_t col = blockIdx.y; col < out.cols(); col += gridDim.y) {
        const std::uint64_t first = draw.first + col * draw.column_stride;
        const std::size_t skipped = first % size;
        T* const column = &out(0, col);
        std::size_t step = blockIdx.x * blockDim.x + threadIdx.x;
        if (skipped == 0 && reinterpret_cast<std::uintptr_t>(column) % sizeof(uint4) == 0) {
            for (; step < out.rows() / size; step += stride) {
                reinterpret_cast<uint4*>(column)[step] =
                    std::bit_cast<uint4>(make_group<IsGaussian>(draw, first / size + step));
            }
        }
        for (; step * size < skipped + out.rows(); step += stride) {
            const Group<T> numbers = make_group<IsGaussian>(draw, first / size + step);
            for (unsigned i = 0; i < size; ++i) {
                const std::size_t row = step * size + i - skipped; // wraps around before the column's start
                if (row < out.rows()) column[row] = numbers[i];
            }
        }
    }
}

} // namespace

template <Real T>
void Kernel<RandomFill<T>, cuda::Target>::fill(cuda::Context& gpu, const Draw<T>& draw, DeviceMatrix<T> out) {
    constexpr unsigned threads = 256;
    constexpr std::size_t most_blocks = 8192;
    if (out.rows() == 0 || out.cols() == 0) return;
    const std::size_t down = std::min(out.rows() / (threads * group_size<T>)+1, most_blocks);
    const std::size_t across = std::min(out.cols(), most_blocks / down);
    gpu.launch(draw.is_gaussian ? &random_fill_kernel<true, T> : &random_fill_kernel<false, T>,
               {dim3{static_cast<unsigned>(down), static_cast<unsigned>(across)}, threads}, draw, out);
}

template struct Kernel<RandomFill<float>, cuda::Target>;
template struct Kernel<RandomFill<double>, cuda::Target>;

} // namespace yoke::linalg
