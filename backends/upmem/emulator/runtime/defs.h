#pragma once

#include <attributes.h>

typedef unsigned sysname_t;

static inline sysname_t me(void) {
    return yoke_dpu_me();
}

__attribute__((noreturn)) static inline void halt(void) {
    yoke_dpu_fault("it called halt");
}
