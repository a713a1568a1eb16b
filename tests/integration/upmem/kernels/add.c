#include "arguments.h"

#include <defs.h>
#include <mram.h>

__host struct AddArguments arguments;

/* These move the heap, and loading writes the first. */
#ifdef MRAM_BYTES
__mram uint8_t initialized[MRAM_BYTES] = {1, 2, 3};
#endif
#ifdef WRAM_BYTES
__host uint8_t ballast[WRAM_BYTES];
#endif

int main(void) {
    __mram_ptr uint8_t* heap = DPU_MRAM_HEAP_POINTER;
    __dma_aligned uint32_t pair[2];
    __dma_aligned uint32_t entries[2] = {0, 0};
    for (uint32_t index = 2 * me(); index < arguments.count; index += 2 * NR_TASKLETS) {
        mram_read(heap + arguments.in + 4 * index, pair, 8);
        if (arguments.table_size > 0)
            mram_read(heap + arguments.table + 4 * (index % arguments.table_size), entries, 8);
        pair[0] += entries[0] + arguments.addend;
        pair[1] += entries[1] + arguments.addend;
        mram_write(pair, heap + arguments.out + 4 * index, 8);
    }
    return 0;
}
