#pragma once

/** @file
 * Odds and ends. */

#include <starpu_data.h>

YOKE_STARPU_BEGIN

/** Calls `func(arg)` once on each worker of the kinds in `where`, and waits. */
void starpu_execute_on_each_worker(void (*func)(void*), void* arg, uint32_t where);

/** Copies between handles of one shape, and then calls `callback` if there is one. */
int starpu_data_cpy(starpu_data_handle_t dst, starpu_data_handle_t src, int asynchronous, void (*callback)(void*),
                    void* callback_arg);
int starpu_data_cpy_priority(starpu_data_handle_t dst, starpu_data_handle_t src, int asynchronous,
                             void (*callback)(void*), void* callback_arg, int priority);

/** Microseconds since the library was loaded. */
double starpu_timing_now(void);
void starpu_sleep(float seconds);

char* starpu_getenv(const char* variable);
/** Gives -1 if it is not set, and aborts if it is not a whole number. */
int starpu_getenv_number(const char* variable);
int starpu_getenv_number_default(const char* variable, int otherwise);
#define starpu_get_env_number starpu_getenv_number
#define starpu_get_env_number_default starpu_getenv_number_default

/** `STARPU_RAND_SEED` overrides the seed. */
void starpu_srand48(long seed);
double starpu_drand48(void);
long starpu_lrand48(void);
#define starpu_seed(seed) starpu_getenv_number_default("STARPU_RAND_SEED", seed)

/** CRC-32C, most significant bit first, continued from `crc`. */
uint32_t starpu_hash_crc32c_be(uint32_t input, uint32_t crc);
uint32_t starpu_hash_crc32c_be_n(const void* input, size_t size, uint32_t crc);

YOKE_STARPU_END
