// Without CUDA there is no such worker, so nothing asks for a GPU's memory.

#include "devices.hpp"

#include <starpu_cusolver.h>

namespace yoke::starpu {

void add_cuda_bodies(DynamicCodelet<Call>& /*codelet*/, std::size_t /*count*/) {}
void* cuda_allocate(int /*device*/, std::size_t /*bytes*/) {
    return nullptr;
}
void cuda_free(void* /*address*/) {}
void cuda_copy(const Copy& /*copy*/) {}
bool cuda_pin(void* /*address*/, std::size_t /*bytes*/) {
    return false;
}
bool cuda_unpin(void* /*address*/) {
    return false;
}

} // namespace yoke::starpu

void starpu_cublas_init() {}
void starpu_cublas_shutdown() {}
void starpu_cublas_set_stream() {}
void starpu_cusolver_init() {}
