#pragma once

/** @file
 * Where data goes that is beyond `STARPU_LIMIT_CPU_MEM`. */

#include <starpu_util.h>

YOKE_STARPU_BEGIN

/** Yoke has one way to spill, which all of these name. */
struct starpu_disk_ops;
extern struct starpu_disk_ops starpu_disk_unistd_ops;
extern struct starpu_disk_ops starpu_disk_unistd_o_direct_ops;
extern struct starpu_disk_ops starpu_disk_stdio_ops;

/** Makes the directory `path` the place to spill, and gives its node. Call it before registering data with no home.
 * `size` is a hint. */
int starpu_disk_register(struct starpu_disk_ops* ops, void* path, starpu_ssize_t size);

/** Maps the first `size` bytes of the file `name` in that directory, to register with the disk as their home. Gives
 * null if it cannot, or if the file is shorter. */
void* starpu_disk_open(unsigned node, void* name, size_t size);
void starpu_disk_close(unsigned node, void* object, size_t size);

YOKE_STARPU_END
