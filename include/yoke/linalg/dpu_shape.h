/* How the DPU kernels of yoke::linalg are built. This is C, as the kernels include it too. */
#pragma once

enum {
    yoke_linalg_dpu_tasklets = 16,
    yoke_linalg_dpu_block_bytes = 1024, /* What a tasklet moves between MRAM and WRAM at a time. */
};
