#include "kernels.hpp"
#include "shapes.hpp"

namespace bench {
namespace {

__global__ void increment_kernel(double* cell) {
    increment(*cell);
}

__global__ void relax_kernel(double* cell, const double* left, const double* right) {
    relax(*cell, *left, *right);
}

} // namespace

void launch_increment(void* stream, double* cell) {
    increment_kernel<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(cell);
}

void launch_relax(void* stream, double* cell, const double* left, const double* right) {
    relax_kernel<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(cell, left, right);
}

} // namespace bench
