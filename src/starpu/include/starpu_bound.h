#pragma once

/** @file
 * A lower bound on the time that the tasks submitted between start and stop could have taken. It gives each task the
 * shortest time seen for its codelet and size, and shares the sum evenly among the workers. */

#include <starpu_util.h>

YOKE_STARPU_BEGIN

/** Dependencies and priorities are left out, whatever the arguments say, which only lowers the bound. */
void starpu_bound_start(int deps, int prio);
void starpu_bound_stop(void);
/** In milliseconds. Either pointer may be null. */
void starpu_bound_compute(double* result, double* integer_result, int integer);

/** @name The problem behind the bound, for lp_solve, in free MPS, and as a graph of the kinds of task
 * @{ */
void starpu_bound_print_lp(FILE* output);
void starpu_bound_print_mps(FILE* output);
void starpu_bound_print_dot(FILE* output);
/** @} */

YOKE_STARPU_END
