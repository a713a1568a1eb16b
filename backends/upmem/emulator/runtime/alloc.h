#pragma once

#include <attributes.h>

static inline void* mem_alloc(size_t bytes) {
    return yoke_dpu_mem_alloc(bytes);
}

static inline void* mem_reset(void) {
    return yoke_dpu_mem_reset();
}
