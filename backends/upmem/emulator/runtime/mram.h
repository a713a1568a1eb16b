#pragma once

#include <attributes.h>

#define DPU_MRAM_HEAP_POINTER (yoke_dpu_mram_heap())

static inline void mram_read(const void* from, void* to, unsigned bytes) {
    yoke_dpu_mram_read(from, to, bytes);
}

static inline void mram_write(const void* from, void* to, unsigned bytes) {
    yoke_dpu_mram_write(from, to, bytes);
}
