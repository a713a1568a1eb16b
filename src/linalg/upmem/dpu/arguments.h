/* What the host passes to each DPU. Arrays are offsets from the start of the MRAM heap. */
#pragma once

#include <stdint.h>

struct AxpyArguments {
    double alpha_real;
    double alpha_imaginary;
    uint32_t is_complex;
    uint32_t count; /* Of real numbers. */
    uint32_t x;
    uint32_t y;
};

/* A launch that scans follows one that reduces the same input. */
struct ScanArguments {
    uint64_t before; /* The sum of all that comes before this DPU's slice. */
    uint32_t scans;
    uint32_t count;
    uint32_t in;
    uint32_t out;
};

/* A run is some consecutive entries of one row, all on one DPU. Each gets the sum of its products with the part of x
   that is at hand. */
struct SpmvArguments {
    uint32_t columns;
    uint32_t values;
    uint32_t x;
    uint32_t first_column;
    uint32_t column_count;
    uint32_t runs;
    uint32_t bounds; /* The first entry of each run, then the end of the last. */
    uint32_t sums;
};
