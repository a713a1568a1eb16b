// A group takes one segment (sparse/tile.hpp), whose cuts are (row, entry). It multiplies all the entries, with
// coalesced loads whatever the lengths of the rows, and then sums each row from local memory.

/// Where the row starts and ends among the segment's `entries`.
int2 bounds_of(global const int* offsets, int2 cut, int entries, int row) {
    return clamp((int2)(offsets[cut.x + row], offsets[cut.x + row + 1]) - cut.y, 0, entries);
}

REAL sum_of(local const REAL* values, int begin, int end, int step) {
    REAL sum = 0;
    for (int i = begin; i < end; i += step) sum += values[i];
    return sum;
}

/// The sum of a segment that ends inside a row goes to `pieces`.
kernel void product(REAL alpha, YOKE_ARRAY(const int2, cuts), YOKE_ARRAY(const int, offsets),
                    YOKE_ARRAY(const int, columns), YOKE_ARRAY(const REAL, values), YOKE_ARRAY(const REAL, x),
                    REAL beta, YOKE_ARRAY(REAL, y), YOKE_ARRAY(REAL, pieces)) {
    local REAL products[MAX_SEGMENT];
    global const int2* cuts = YOKE_DATA(cuts);
    global const int* offsets = YOKE_DATA(offsets);
    global const int* columns = YOKE_DATA(columns);
    global const REAL* values = YOKE_DATA(values);
    global const REAL* x = YOKE_DATA(x);
    global REAL* y = YOKE_DATA(y);
    global REAL* pieces = YOKE_DATA(pieces);
    const int id = get_local_id(0);
    const int step = get_local_size(0);
    const int2 from = cuts[get_group_id(0)];
    const int2 to = cuts[get_group_id(0) + 1];
    const int rows = max(to.x - from.x, 1);
    const int entries = to.y - from.y;

#pragma unroll 4
    for (int i = id; i < entries; i += step) products[i] = values[from.y + i] * x[columns[from.y + i]];
    barrier(CLK_LOCAL_MEM_FENCE);

    // With work-items to spare, several fold each row into its first few products.
    const int lanes = min(step / rows, 32);
    if (lanes > 1 && id < rows * lanes) {
        const int2 bounds = bounds_of(offsets, from, entries, id / lanes);
        const int first = bounds.x + id % lanes;
        if (first < bounds.y) products[first] = sum_of(products, first, bounds.y, lanes);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int row = id; row < rows; row += step) {
        const int2 bounds = bounds_of(offsets, from, entries, row);
        const REAL sum = alpha * sum_of(products, bounds.x, lanes > 1 ? min(bounds.x + lanes, bounds.y) : bounds.y, 1);
        if (to.x == from.x) {
            pieces[get_group_id(0)] = sum;
        } else {
            y[from.x + row] = beta == 0 ? sum : sum + beta * y[from.x + row];
        }
    }
}

/// A work-item looks at each segment. If a long row starts there, it adds that row's pieces to its result.
kernel void add_pieces(ulong segments, YOKE_ARRAY(const int2, cuts), YOKE_ARRAY(const int, offsets),
                       YOKE_ARRAY(const REAL, pieces), YOKE_ARRAY(REAL, y)) {
    global const int2* cuts = YOKE_DATA(cuts);
    global const int* offsets = YOKE_DATA(offsets);
    global const REAL* pieces = YOKE_DATA(pieces);
    global REAL* y = YOKE_DATA(y);
    const size_t segment = get_global_id(0);
    if (segment >= segments) return;
    const int2 from = cuts[segment];
    if (cuts[segment + 1].x != from.x || offsets[from.x] != from.y) return;
    const int count = (offsets[from.x + 1] - from.y - 1) / MAX_SEGMENT;
    REAL sum = 0;
    for (int piece = 0; piece < count; ++piece) sum += pieces[segment + piece];
    y[from.x] += sum;
}
