#pragma once

// The types of libdpu's C API: the SDK's own if the build has its headers, and otherwise the few that Yoke uses.

#ifdef YOKE_UPMEM_SDK_HEADERS

extern "C" {
#include <dpu.h>
#include <dpu_config.h>
}

#else

#include <climits>
#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the names are libdpu's
extern "C" {

// Later errors changed their numbers between releases. The backend tells only success from failure.
enum dpu_error_t : int { DPU_OK, DPU_ERR_INTERNAL };
enum dpu_launch_policy_t : unsigned { DPU_ASYNCHRONOUS, DPU_SYNCHRONOUS };
enum dpu_xfer_t : unsigned { DPU_XFER_TO_DPU, DPU_XFER_FROM_DPU };
enum dpu_xfer_flags_t : unsigned { DPU_XFER_DEFAULT };
enum dpu_set_kind_t : unsigned { DPU_SET_RANKS, DPU_SET_DPU };
inline constexpr std::uint32_t DPU_ALLOCATE_ALL = UINT_MAX;

struct dpu_t;
struct dpu_rank_t;
struct dpu_program_t;

struct dpu_rank_list_t {
    std::uint32_t nr_ranks;
    dpu_rank_t** ranks;
};

struct dpu_set_t {
    dpu_set_kind_t kind;
    union {
        dpu_rank_list_t list;
        dpu_t* dpu;
    };
};

struct dpu_symbol_t {
    std::uint32_t address;
    std::uint32_t size;
};

struct dpu_set_rank_iterator_t {
    dpu_set_t* set;
    std::uint32_t count;
    std::uint32_t next_idx;
    bool has_next;
    dpu_set_t next;
};

struct dpu_set_dpu_iterator_t {
    dpu_set_rank_iterator_t rank_iterator;
    std::uint32_t count;
    std::uint32_t next_idx;
    bool has_next;
    dpu_set_t next;
};

} // extern "C"
  // NOLINTEND(readability-identifier-naming)

#endif
