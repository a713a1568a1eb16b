/* The build defines ELEMENT. */
#pragma once

#include "arguments.h"

#include <yoke/linalg/dpu_shape.h>

#include <defs.h>
#include <mram.h>

_Static_assert(NR_TASKLETS == yoke_linalg_dpu_tasklets, "dpu_shape.h says how many tasklets there are");

typedef ELEMENT Element;

enum { block_size = yoke_linalg_dpu_block_bytes / sizeof(Element) };

static inline uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* These move whole 8-byte words. Every array is padded to allow that. */
static inline void fetch(void* to, uint32_t offset, uint32_t bytes) {
    mram_read((__mram_ptr uint8_t*)DPU_MRAM_HEAP_POINTER + offset, to, (bytes + 7) & ~7U);
}

static inline void store(const void* from, uint32_t offset, uint32_t bytes) {
    mram_write(from, (__mram_ptr uint8_t*)DPU_MRAM_HEAP_POINTER + offset, (bytes + 7) & ~7U);
}
