#pragma once

/** @file
 * An offer to move data between ranks for a better balance. It is a hint that Yoke does not take up: the functions in
 * the configuration are never called, and data stays where the program puts it. */

#include <starpu.h>

YOKE_STARPU_BEGIN

struct starpu_mpi_lb_conf {
    void (*get_neighbors)(int** ranks, int* count);
    void (*get_data_unit_to_migrate)(starpu_data_handle_t** handles, int* count, int to_rank);
};

void starpu_mpi_lb_init(const char* policy, struct starpu_mpi_lb_conf* conf);
void starpu_mpi_lb_shutdown(void);

YOKE_STARPU_END
