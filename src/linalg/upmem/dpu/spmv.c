#include "common.h"

__host struct SpmvArguments arguments;

enum { batch = 32, window = 64, in_word = 8 / sizeof(Element) };

/* One tasklet's WRAM. The entries at hand are `window` of them, from a multiple of 8. */
struct Buffers {
    __dma_aligned uint32_t bounds[batch + 2];
    __dma_aligned Element sums[batch];
    __dma_aligned uint32_t columns[window];
    __dma_aligned Element values[window];
    __dma_aligned Element x[in_word];
};
static struct Buffers buffers[NR_TASKLETS];

static void sum_runs(struct Buffers* own, uint32_t runs) {
    uint32_t first = 0;
    uint32_t end = 0;
    for (uint32_t run = 0; run < runs; ++run) {
        Element sum = 0;
        for (uint32_t entry = own->bounds[run]; entry < own->bounds[run + 1]; ++entry) {
            if (entry >= end) {
                first = entry & ~7U;
                end = least(first + window, own->bounds[runs]);
                fetch(own->columns, arguments.columns + first * sizeof(uint32_t), (end - first) * sizeof(uint32_t));
                fetch(own->values, arguments.values + first * sizeof(Element), (end - first) * sizeof(Element));
            }
            const uint32_t column = own->columns[entry - first] - arguments.first_column; /* It may wrap around. */
            if (column >= arguments.column_count) continue;
            fetch(own->x, arguments.x + column / in_word * 8, 8);
            sum += own->values[entry - first] * own->x[column % in_word];
        }
        own->sums[run] = sum;
    }
}

int main(void) {
    struct Buffers* own = &buffers[me()];
    for (uint32_t first = me() * batch; first < arguments.runs; first += NR_TASKLETS * batch) {
        const uint32_t runs = least(batch, arguments.runs - first);
        fetch(own->bounds, arguments.bounds + first * sizeof(uint32_t), (runs + 1) * sizeof(uint32_t));
        sum_runs(own, runs);
        store(own->sums, arguments.sums + first * sizeof(Element), runs * sizeof(Element));
    }
    return 0;
}
