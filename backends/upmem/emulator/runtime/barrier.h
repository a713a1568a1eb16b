#pragma once

#include <attributes.h>

typedef struct YokeDpuGate barrier_t;

#define BARRIER_INIT(name, tasklets) barrier_t name = {(tasklets), 0}

static inline void barrier_wait(barrier_t* barrier) {
    yoke_dpu_barrier_wait(barrier);
}
