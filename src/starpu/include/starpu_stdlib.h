#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * Main memory that devices can copy fast. */

#include <starpu_util.h>

#define STARPU_MALLOC_PINNED (1 << 1)
/** @name Hints that Yoke ignores
 * @{ */
#define STARPU_MALLOC_COUNT (1 << 2)
#define STARPU_MALLOC_NORECLAIM (1 << 3)
#define STARPU_MALLOC_SIMULATION_FOLDED (1 << 6)
#define STARPU_MALLOC_SIMULATION_UNIQUE (1 << 7)
/** @} */

YOKE_STARPU_BEGIN

/** Pinned if there is a device, and aligned to 64 bytes. It may outlive the runtime. */
int starpu_malloc(void** address, size_t size);
int starpu_malloc_flags(void** address, size_t size, int flags);
int starpu_free(void* address);
int starpu_free_noflag(void* address, size_t size);
int starpu_free_flags(void* address, size_t size, int flags);

typedef int (*starpu_malloc_hook)(unsigned node, void** address, size_t size, int flags);
typedef int (*starpu_free_hook)(unsigned node, void* address, size_t size, int flags);
/** Replaces what the functions above do. */
void starpu_malloc_set_hooks(starpu_malloc_hook malloc_hook, starpu_free_hook free_hook);

int starpu_memory_pin(void* address, size_t size);
int starpu_memory_unpin(void* address, size_t size);

/** The bytes that Yoke has allocated for data on the node. */
size_t starpu_memory_get_used(unsigned node);

YOKE_STARPU_END

/* NOLINTEND(modernize-*) */
