#pragma once

/** @file
 * What goes into the trace that `YOKE_TRACE` asks for. It is no FxT file, so `STARPU_USE_FXT` is not defined. */

#include <starpu_util.h>

YOKE_STARPU_BEGIN

void starpu_fxt_autostart_profiling(int autostart);
void starpu_fxt_start_profiling(void);
void starpu_fxt_stop_profiling(void);

YOKE_STARPU_END
