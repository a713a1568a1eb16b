#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * StarPU's names for POSIX threads. The macros abort if the call fails. */

#include <starpu_util.h>

#include <pthread.h>

typedef pthread_t starpu_pthread_t;
typedef pthread_key_t starpu_pthread_key_t;
typedef pthread_mutex_t starpu_pthread_mutex_t;
typedef pthread_cond_t starpu_pthread_cond_t;

#define STARPU_PTHREAD_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define STARPU_PTHREAD_COND_INITIALIZER PTHREAD_COND_INITIALIZER

#define YOKE_STARPU_PTHREAD(call)                                                                                      \
    do STARPU_CHECK_RETURN_VALUE(-pthread_##call, "pthread_%s", #call) while (0)

#define STARPU_PTHREAD_CREATE(thread, attributes, body, arg) YOKE_STARPU_PTHREAD(create(thread, attributes, body, arg))
#define STARPU_PTHREAD_JOIN(thread, result) YOKE_STARPU_PTHREAD(join(thread, result))
#define STARPU_PTHREAD_KEY_CREATE(key, destructor) YOKE_STARPU_PTHREAD(key_create(key, destructor))
#define STARPU_PTHREAD_KEY_DELETE(key) YOKE_STARPU_PTHREAD(key_delete(key))
#define STARPU_PTHREAD_SETSPECIFIC(key, value) YOKE_STARPU_PTHREAD(setspecific(key, value))
#define STARPU_PTHREAD_GETSPECIFIC(key) pthread_getspecific(key)
#define STARPU_PTHREAD_MUTEX_INIT(mutex, attributes) YOKE_STARPU_PTHREAD(mutex_init(mutex, attributes))
#define STARPU_PTHREAD_MUTEX_DESTROY(mutex) YOKE_STARPU_PTHREAD(mutex_destroy(mutex))
#define STARPU_PTHREAD_MUTEX_LOCK(mutex) YOKE_STARPU_PTHREAD(mutex_lock(mutex))
#define STARPU_PTHREAD_MUTEX_UNLOCK(mutex) YOKE_STARPU_PTHREAD(mutex_unlock(mutex))
#define STARPU_PTHREAD_COND_INIT(condition, attributes) YOKE_STARPU_PTHREAD(cond_init(condition, attributes))
#define STARPU_PTHREAD_COND_DESTROY(condition) YOKE_STARPU_PTHREAD(cond_destroy(condition))
#define STARPU_PTHREAD_COND_SIGNAL(condition) YOKE_STARPU_PTHREAD(cond_signal(condition))
#define STARPU_PTHREAD_COND_BROADCAST(condition) YOKE_STARPU_PTHREAD(cond_broadcast(condition))
#define STARPU_PTHREAD_COND_WAIT(condition, mutex) YOKE_STARPU_PTHREAD(cond_wait(condition, mutex))

/* Strict C hides POSIX barriers. */
#ifdef PTHREAD_BARRIER_SERIAL_THREAD
typedef pthread_barrier_t starpu_pthread_barrier_t;

#define STARPU_PTHREAD_BARRIER_INIT(barrier, attributes, count)                                                        \
    YOKE_STARPU_PTHREAD(barrier_init(barrier, attributes, count))
#define STARPU_PTHREAD_BARRIER_DESTROY(barrier) YOKE_STARPU_PTHREAD(barrier_destroy(barrier))
#define STARPU_PTHREAD_BARRIER_WAIT(barrier) ((void)pthread_barrier_wait(barrier))
#endif

/* NOLINTEND(modernize-*) */
