/* Each tasklet has one stretch of the slice, so they meet only once, to add up their totals. */

#include "common.h"

#include <handshake.h>

__host struct ScanArguments arguments;
__host uint64_t total;

static __dma_aligned Element blocks[NR_TASKLETS][block_size];
static Element before_tasklet[NR_TASKLETS]; /* Reducing leaves these for the scan. */

/* Returns `sum` plus the tasklet's stretch. When scanning, it stores each sum on the way. */
static Element add_stretch(Element sum) {
    Element* const block = blocks[me()];
    const uint32_t round = NR_TASKLETS * block_size;
    const uint32_t stretch = (arguments.count + round - 1) / round * block_size;
    const uint32_t end = least((me() + 1) * stretch, arguments.count);

    for (uint32_t first = me() * stretch; first < end; first += block_size) {
        const uint32_t count = least(block_size, end - first);
        fetch(block, arguments.in + first * sizeof *block, count * sizeof *block);
        if (arguments.scans) {
            for (uint32_t i = 0; i < count; ++i) block[i] = sum += block[i];
            store(block, arguments.out + first * sizeof *block, count * sizeof *block);
        } else {
            for (uint32_t i = 0; i < count; ++i) sum += block[i];
        }
    }
    return sum;
}

int main(void) {
    if (arguments.scans) {
        add_stretch((Element)arguments.before + before_tasklet[me()]);
        return 0;
    }
    const Element own = add_stretch(0);
    if (me() > 0) handshake_wait_for(me() - 1);
    if (me() + 1 < NR_TASKLETS) {
        before_tasklet[me() + 1] = before_tasklet[me()] + own;
        handshake_notify();
    } else {
        total = before_tasklet[me()] + own;
    }
    return 0;
}
