#pragma once

/** @file
 * Hints on what to trace. Yoke writes no FxT files, so `STARPU_USE_FXT` is not defined and these do nothing. */

#include <starpu_util.h>

YOKE_STARPU_BEGIN

void starpu_fxt_autostart_profiling(int autostart);
void starpu_fxt_start_profiling(void);
void starpu_fxt_stop_profiling(void);

YOKE_STARPU_END
