// A group takes ITEMS elements for each of its work-items. It loads them all before it stores any, so that the
// latencies overlap although x may be y.

kernel void axpy(ulong size, NUMBER alpha, YOKE_ARRAY(const NUMBER, x), YOKE_ARRAY(NUMBER, y)) {
    const size_t step = get_local_size(0);
    const size_t start = get_group_id(0) * step * ITEMS;
    global const NUMBER* x = (global const NUMBER*)YOKE_DATA(x) + start;
    global NUMBER* y = (global NUMBER*)YOKE_DATA(y) + start;
    const size_t id = get_local_id(0);

    if (start + step * ITEMS > size) {
        for (size_t i = id; i < size - start; i += step) y[i] = times_plus(alpha, x[i], y[i]);
        return;
    }
    NUMBER sums[ITEMS];
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) sums[item] = times_plus(alpha, x[id + item * step], y[id + item * step]);
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) y[id + item * step] = sums[item];
}
