#pragma once

#include "dpu_api.hpp"

#include <string>

namespace yoke::upmem {

/// The calls of libdpu that the backend uses. They lead to the SDK or to the emulator.
struct Library {
    dpu_error_t (*dpu_alloc)(std::uint32_t count, const char* profile, dpu_set_t* set);
    dpu_error_t (*dpu_alloc_ranks)(std::uint32_t count, const char* profile, dpu_set_t* set); ///< Null in old SDKs.
    dpu_error_t (*dpu_free)(dpu_set_t set);
    dpu_error_t (*dpu_get_nr_ranks)(dpu_set_t set, std::uint32_t* count);
    dpu_set_dpu_iterator_t (*dpu_set_dpu_iterator_from)(dpu_set_t* set);
    void (*dpu_set_dpu_iterator_next)(dpu_set_dpu_iterator_t* iterator);
    dpu_error_t (*dpu_load_from_memory)(dpu_set_t set, std::uint8_t* image, std::size_t bytes, dpu_program_t** program);
    dpu_error_t (*dpu_get_symbol)(dpu_program_t* program, const char* name, dpu_symbol_t* symbol);
    dpu_error_t (*dpu_prepare_xfer)(dpu_set_t set, void* buffer);
    dpu_error_t (*dpu_push_xfer_symbol)(dpu_set_t set, dpu_xfer_t direction, dpu_symbol_t symbol, std::uint32_t offset,
                                        std::size_t bytes, dpu_xfer_flags_t flags);
    dpu_error_t (*dpu_copy_to_symbol)(dpu_set_t set, dpu_symbol_t symbol, std::uint32_t offset, const void* from,
                                      std::size_t bytes);
    dpu_error_t (*dpu_launch)(dpu_set_t set, dpu_launch_policy_t policy);
    dpu_error_t (*dpu_reset_dpu)(dpu_t* dpu);
    const char* (*dpu_error_to_string)(dpu_error_t status);
};

/// Loads the SDK's library for the rest of the process. Throws `DeviceError` if it cannot.
Library open_sdk(const std::string& path);

} // namespace yoke::upmem
