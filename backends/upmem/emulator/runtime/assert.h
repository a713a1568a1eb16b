#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#include <yoke_dpu.h>
#define assert(condition) ((condition) ? (void)0 : yoke_dpu_fault("the assertion '" #condition "' failed"))
#endif

#define static_assert _Static_assert
