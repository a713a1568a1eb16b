// Each group has a share of the vector. `total` sums the shares, and `scan` starts each from the sums before it.
// WORD is uint or ulong. A group has at most MAX_GROUP work-items, and ITEMS is odd, to avoid bank conflicts.

/// Replaces `sums`, one for each work-item, with the running sums of `value`. Returns the last.
WORD scan_group(WORD value, local WORD* sums) {
    const uint id = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[id] = value;
    for (uint distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= distance) value += sums[id - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums[get_local_size(0) - 1];
}

WORD sum_range(global const WORD* values, ulong begin, ulong end, local WORD* sums) {
    WORD sum = 0;
#pragma unroll 8
    for (ulong i = begin + get_local_id(0); i < end; i += get_local_size(0)) sum += values[i];
    return scan_group(sum, sums);
}

kernel void total(ulong size, ulong share, YOKE_ARRAY(const WORD, in), YOKE_ARRAY(WORD, totals)) {
    local WORD sums[MAX_GROUP];
    global WORD* totals = YOKE_DATA(totals);
    const ulong begin = get_group_id(0) * share;
    const WORD sum = sum_range(YOKE_DATA(in), begin, min(begin + share, size), sums);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = sum;
}

/// `carries` has bit 0 set if there is a `before`, and bit 1 if there is an `after`.
kernel void scan(ulong size, ulong share, YOKE_ARRAY(const WORD, totals), YOKE_ARRAY(const WORD, in),
                 YOKE_ARRAY(WORD, out), uint carries, YOKE_ARRAY(const WORD, before), YOKE_ARRAY(WORD, after)) {
    local WORD sums[MAX_GROUP];
    local WORD staged[MAX_GROUP * ITEMS];
    global const WORD* in = YOKE_DATA(in);
    global WORD* out = YOKE_DATA(out);
    const uint id = get_local_id(0);
    const uint step = get_local_size(0);
    const ulong end = min((get_group_id(0) + 1) * share, size);

    WORD carry = sum_range(YOKE_DATA(totals), 0, get_group_id(0), sums);
    if (carries & 1) carry += *(global const WORD*)YOKE_DATA(before);
    for (ulong start = get_group_id(0) * share; start < end; start += step * ITEMS) {
        // Memory is read and written across the group, and summed along each work-item's own run.
#pragma unroll
        for (uint item = 0; item < ITEMS; ++item) {
            const uint i = id + item * step;
            staged[i] = start + i < end ? in[start + i] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        local WORD* run = staged + id * ITEMS;
        WORD own = 0;
#pragma unroll
        for (uint item = 0; item < ITEMS; ++item) own += run[item];
        const WORD whole = scan_group(own, sums);
        WORD sum = carry + sums[id] - own;
#pragma unroll
        for (uint item = 0; item < ITEMS; ++item) run[item] = sum += run[item];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint item = 0; item < ITEMS; ++item) {
            const uint i = id + item * step;
            if (start + i < end) out[start + i] = staged[i];
        }
        carry += whole;
    }
    if ((carries & 2) && end == size && id == 0) *(global WORD*)YOKE_DATA(after) = carry;
}
