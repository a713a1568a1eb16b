#pragma once

#include <defs.h>

static inline void handshake_notify(void) {
    yoke_dpu_handshake_notify();
}

static inline int handshake_wait_for(sysname_t notifier) {
    return yoke_dpu_handshake_wait_for(notifier);
}
