#pragma once

#include <attributes.h>

typedef struct YokeDpuGate* mutex_id_t;

#define MUTEX_INIT(name)                                                                                               \
    const mutex_id_t name = &(struct YokeDpuGate) {                                                                    \
        1, 0                                                                                                           \
    }
#define MUTEX_GET(name) name

static inline void mutex_lock(mutex_id_t mutex) {
    yoke_dpu_mutex_lock(mutex, true);
}

static inline bool mutex_trylock(mutex_id_t mutex) {
    return yoke_dpu_mutex_lock(mutex, false);
}

static inline void mutex_unlock(mutex_id_t mutex) {
    yoke_dpu_mutex_unlock(mutex);
}
