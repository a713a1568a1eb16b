// A work-item computes one output, as dft/body.hpp does: a term's factor is the product of its page's, its row's and
// its lane's, and each of those comes from an exact exponent.

#define LANES 8
#define PAGE_ROWS 32

ulong sum_modulo(ulong a, ulong b, ulong n) {
    return a + b < n ? a + b : a + b - n;
}

/// exp(2 pi i exponent / n). The nearest number of half turns comes off in integers, so only a small angle is rounded.
NUMBER root_of_unity(ulong exponent, ulong n) {
    const int halves = (4 * exponent >= n) + (4 * exponent >= 3 * n);
    const REAL angle = (REAL)(long)(2 * exponent - halves * n) / (REAL)n;
    const NUMBER root = (NUMBER)(cospi(angle), sinpi(angle));
    return halves == 1 ? -root : root;
}

/// Fills `table` with the powers 0, `step`, 2 `step`, ..., and returns the next exponent.
ulong tabulate(ulong step, ulong n, NUMBER* table, int size) {
    ulong exponent = 0;
    for (int i = 0; i < size; ++i, exponent = sum_modulo(exponent, step, n)) table[i] = root_of_unity(exponent, n);
    return exponent;
}

NUMBER sum_page(global const NUMBER* x, int terms, const NUMBER* of_row, const NUMBER* of_lane) {
    NUMBER sums[LANES] = {0};
    const int rows = terms / LANES;
    for (int row = 0; row < rows; ++row) {
        const NUMBER factor = of_row[row];
#pragma unroll
        for (int lane = 0; lane < LANES; ++lane) sums[lane] = times_plus(x[row * LANES + lane], factor, sums[lane]);
    }
    NUMBER total = 0;
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
        if (rows * LANES + lane < terms) sums[lane] = times_plus(x[rows * LANES + lane], of_row[rows], sums[lane]);
        total = times_plus(sums[lane], of_lane[lane], total);
    }
    return total;
}

kernel void dft(ulong n, ulong first, ulong count, int backward, YOKE_ARRAY(const NUMBER, x), YOKE_ARRAY(NUMBER, y)) {
    global const NUMBER* x = YOKE_DATA(x);
    global NUMBER* y = YOKE_DATA(y);
    if (get_global_id(0) >= count) return;
    const ulong k = first + get_global_id(0);
    NUMBER of_lane[LANES];
    NUMBER of_row[PAGE_ROWS];
    const ulong row_step = tabulate(backward || k == 0 ? k : n - k, n, of_lane, LANES);
    const ulong page_step = tabulate(row_step, n, of_row, PAGE_ROWS);

    // Kahan's summation keeps the error from growing with the number of pages.
    NUMBER total = 0;
    NUMBER excess = 0;
    ulong exponent = 0;
    for (ulong start = 0; start < n; start += PAGE_ROWS * LANES, exponent = sum_modulo(exponent, page_step, n)) {
        const NUMBER sum = sum_page(x + start, min(n - start, (ulong)(PAGE_ROWS * LANES)), of_row, of_lane);
        const NUMBER page = times_plus(sum, root_of_unity(exponent, n), -excess);
        const NUMBER next = total + page;
        excess = (next - total) - page;
        total = next;
    }
    y[get_global_id(0)] = total;
}
