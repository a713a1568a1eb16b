/* Linked into every kernel that is compiled for the emulator, to describe it. */

#include <yoke_dpu.h>

int main(void);

/* The linker defines these if the kernel has variables in MRAM. */
extern char __start_yoke_mram[] __attribute__((weak, visibility("hidden")));
extern char __stop_yoke_mram[] __attribute__((weak, visibility("hidden")));

__attribute__((visibility("default"))) const struct YokeDpuKernel yoke_dpu_kernel = {
    YOKE_DPU_VERSION, NR_TASKLETS, STACK_SIZE_DEFAULT, main, __start_yoke_mram, __stop_yoke_mram};
