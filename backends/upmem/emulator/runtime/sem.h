#pragma once

#include <attributes.h>

typedef struct YokeDpuGate sem_t;

#define SEMAPHORE_INIT(name, units) sem_t name = {(units), 0}

static inline void sem_take(sem_t* semaphore) {
    yoke_dpu_sem_take(semaphore);
}

static inline void sem_give(sem_t* semaphore) {
    yoke_dpu_sem_give(semaphore);
}
