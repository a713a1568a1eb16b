#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * Small macros, and the standard headers that StarPU programs expect to come with `starpu.h`. */

#include <starpu_config.h>

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

typedef ssize_t starpu_ssize_t;

#define __starpu_func__ __func__
#define STARPU_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define STARPU_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define STARPU_ATTRIBUTE_UNUSED __attribute__((unused))
#define STARPU_ATTRIBUTE_NORETURN __attribute__((noreturn))
#define STARPU_ATTRIBUTE_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define STARPU_ATTRIBUTE_MALLOC __attribute__((malloc))
#define STARPU_WARN_UNUSED_RESULT __attribute__((warn_unused_result))

#define STARPU_MIN(a, b) ((b) < (a) ? (b) : (a))
#define STARPU_MAX(a, b) ((b) > (a) ? (b) : (a))
#define STARPU_POISON_PTR ((void*)(uintptr_t)0xdeadbeefU)

/** Gives the new value. */
#define STARPU_ATOMIC_ADD(address, value) __atomic_add_fetch(address, value, __ATOMIC_SEQ_CST)
#define STARPU_ATOMIC_ADDL STARPU_ATOMIC_ADD
#define STARPU_ATOMIC_ADD64 STARPU_ATOMIC_ADD
/** Gives the old value. */
#define STARPU_ATOMIC_OR(address, value) __atomic_fetch_or(address, value, __ATOMIC_SEQ_CST)
#define STARPU_SYNCHRONIZE() __atomic_thread_fence(__ATOMIC_SEQ_CST)

YOKE_STARPU_BEGIN
/** Prints a place in the source, a cause and a message, and aborts. */
STARPU_ATTRIBUTE_NORETURN void yoke_starpu_abort(const char* file, int line, const char* cause, const char* format,
                                                 ...);
YOKE_STARPU_END

#define STARPU_ABORT_MSG(...) yoke_starpu_abort(__FILE__, __LINE__, "aborted", __VA_ARGS__)
#define STARPU_ABORT() STARPU_ABORT_MSG("")

/** Assertions hold under `NDEBUG` too. */
#define STARPU_ASSERT_MSG(condition, ...)                                                                              \
    do {                                                                                                               \
        if (STARPU_LIKELY(condition)) break;                                                                           \
        yoke_starpu_abort(__FILE__, __LINE__, "not true: " #condition, __VA_ARGS__);                                   \
    } while (0)
#define STARPU_ASSERT(condition) STARPU_ASSERT_MSG(condition, "")

/** A block, as some programs put no semicolon after it. */
#define STARPU_CHECK_RETURN_VALUE(status, ...)                                                                         \
    {                                                                                                                  \
        const int yoke_starpu_status = (status);                                                                       \
        if (yoke_starpu_status != 0)                                                                                   \
            yoke_starpu_abort(__FILE__, __LINE__, strerror(-yoke_starpu_status), __VA_ARGS__);                         \
    }
#define STARPU_CHECK_RETURN_VALUE_IS(status, expected, ...)                                                            \
    { STARPU_ASSERT_MSG((status) == (expected), __VA_ARGS__); }

/* NOLINTEND(modernize-*) */
