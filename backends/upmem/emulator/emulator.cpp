#include "emulator.hpp"

#include "emulated_set.hpp"

#include <yoke/error.hpp>

#include <cmath>
#include <cstring>

namespace yoke::upmem::emulator {
namespace {

using Dpu = EmulatedSet::Dpu;

/// What "all" means. Each DPU adds to the time of every launch.
constexpr std::uint32_t default_dpus = 8;

thread_local std::string last_error;

dpu_error_t attempt(const auto& call) {
    try {
        call();
        return DPU_OK;
    } catch (const std::exception& error) {
        last_error = error.what();
        return DPU_ERR_INTERNAL;
    }
}

EmulatedSet& whole_set(dpu_set_t set) {
    if (set.kind != DPU_SET_RANKS) throw DeviceError{"the emulator takes only a whole set here"};
    return *reinterpret_cast<EmulatedSet*>(set.list.ranks);
}

std::span<Dpu> dpus_of(dpu_set_t set) {
    return set.kind == DPU_SET_DPU ? std::span{reinterpret_cast<Dpu*>(set.dpu), 1} : whole_set(set).dpus();
}

dpu_error_t alloc(std::uint32_t count, const char* profile, dpu_set_t* set) {
    return attempt([&] {
        if (count == DPU_ALLOCATE_ALL) count = default_dpus;
        set->kind = DPU_SET_RANKS;
        set->list.nr_ranks = static_cast<std::uint32_t>(round_up(count, dpus_per_rank) / dpus_per_rank);
        set->list.ranks = reinterpret_cast<dpu_rank_t**>(new EmulatedSet{count, profile});
    });
}

dpu_error_t alloc_ranks(std::uint32_t count, const char* profile, dpu_set_t* set) {
    return alloc(count == DPU_ALLOCATE_ALL ? count : count * std::uint32_t{dpus_per_rank}, profile, set);
}

dpu_error_t free_set(dpu_set_t set) {
    return attempt([&] { delete &whole_set(set); });
}

dpu_error_t get_nr_ranks(dpu_set_t set, std::uint32_t* count) {
    *count = set.kind == DPU_SET_RANKS ? set.list.nr_ranks : 1;
    return DPU_OK;
}

void iterator_next(dpu_set_dpu_iterator_t* iterator) {
    const std::span<Dpu> dpus = dpus_of(*iterator->rank_iterator.set);
    iterator->count = iterator->next_idx++;
    iterator->has_next = iterator->count < dpus.size();
    iterator->next.kind = DPU_SET_DPU;
    iterator->next.dpu = iterator->has_next ? reinterpret_cast<dpu_t*>(&dpus[iterator->count]) : nullptr;
}

dpu_set_dpu_iterator_t iterator_from(dpu_set_t* set) {
    dpu_set_dpu_iterator_t iterator{};
    iterator.rank_iterator.set = set;
    iterator_next(&iterator);
    return iterator;
}

dpu_error_t load_from_memory(dpu_set_t set, std::uint8_t* image, std::size_t bytes, dpu_program_t** program) {
    return attempt([&] {
        whole_set(set).load(std::as_bytes(std::span{image, bytes}));
        *program = reinterpret_cast<dpu_program_t*>(&whole_set(set));
    });
}

dpu_error_t get_symbol(dpu_program_t* program, const char* name, dpu_symbol_t* symbol) {
    return attempt([&] { *symbol = reinterpret_cast<EmulatedSet*>(program)->symbol(name); });
}

dpu_error_t prepare_xfer(dpu_set_t set, void* buffer) {
    return attempt([&] {
        for (Dpu& dpu : dpus_of(set)) {
            if (buffer && dpu.buffer) throw DeviceError{"the transfer is already set"};
            dpu.buffer = buffer;
        }
    });
}

dpu_error_t push_xfer_symbol(dpu_set_t set, dpu_xfer_t direction, dpu_symbol_t symbol, std::uint32_t offset,
                             std::size_t bytes, dpu_xfer_flags_t /*flags*/) {
    return attempt([&] {
        for (Dpu& dpu : dpus_of(set)) {
            void* host = std::exchange(dpu.buffer, nullptr);
            if (!host) continue;
            void* memory = dpu.memory + EmulatedSet::position_of(symbol, offset, host, bytes);
            direction == DPU_XFER_TO_DPU ? std::memcpy(memory, host, bytes) : std::memcpy(host, memory, bytes);
        }
    });
}

dpu_error_t copy_to_symbol(dpu_set_t set, dpu_symbol_t symbol, std::uint32_t offset, const void* from,
                           std::size_t bytes) {
    return attempt([&] {
        const std::size_t position = EmulatedSet::position_of(symbol, offset, from, bytes);
        for (const Dpu& dpu : dpus_of(set)) std::memcpy(dpu.memory + position, from, bytes);
    });
}

dpu_error_t launch(dpu_set_t set, dpu_launch_policy_t /*policy*/) {
    return attempt([&] { whole_set(set).launch(); });
}

dpu_error_t reset_dpu(dpu_t* dpu) {
    return attempt([&] { reinterpret_cast<Dpu*>(dpu)->set->reset(); });
}

const char* error_to_string(dpu_error_t /*status*/) {
    return last_error.c_str();
}

} // namespace

Library library() {
    return {alloc,      alloc_ranks,  free_set,         get_nr_ranks,   iterator_from, iterator_next, load_from_memory,
            get_symbol, prepare_xfer, push_xfer_symbol, copy_to_symbol, launch,        reset_dpu,     error_to_string};
}

std::string profile(double seconds_for_each_dpu) {
    constexpr double a_year = 3.2e7;
    return std::to_string(std::llround(std::ceil(1e3 * std::min(seconds_for_each_dpu, a_year))));
}

} // namespace yoke::upmem::emulator
