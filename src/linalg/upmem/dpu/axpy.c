#include "common.h"

__host struct AxpyArguments arguments;

static __dma_aligned Element xs[NR_TASKLETS][block_size];
static __dma_aligned Element ys[NR_TASKLETS][block_size];

int main(void) {
    Element* const x = xs[me()];
    Element* const y = ys[me()];
    const Element real = (Element)arguments.alpha_real;
    const Element imaginary = (Element)arguments.alpha_imaginary;

    for (uint32_t first = me() * block_size; first < arguments.count; first += NR_TASKLETS * block_size) {
        const uint32_t count = least(block_size, arguments.count - first);
        fetch(x, arguments.x + first * sizeof *x, count * sizeof *x);
        fetch(y, arguments.y + first * sizeof *y, count * sizeof *y);
        if (arguments.is_complex) {
            for (uint32_t i = 0; i < count; i += 2) {
                y[i] += real * x[i] - imaginary * x[i + 1];
                y[i + 1] += real * x[i + 1] + imaginary * x[i];
            }
        } else {
            for (uint32_t i = 0; i < count; ++i) y[i] += real * x[i];
        }
        store(y, arguments.y + first * sizeof *y, count * sizeof *y);
    }
    return 0;
}
