#pragma once

#include "dpu_set.hpp"

#include <map>

namespace yoke::upmem {

/// The MRAM of a set, as the one memory that Yoke sees. Each DPU has the program's share first, then the broadcast
/// copies, then its slice of every array.
///
/// Yoke's addresses are only numbers. An array at number `n` has its slices at offset `n / dpus`, and as Yoke pads it
/// to `granule()` elements, slices of different arrays never overlap.
class Mram {
public:
    struct Array {
        const std::byte* start;
        std::size_t bytes;
        std::size_t slice_bytes;
        std::size_t address; ///< Of each DPU's slice.
    };

    Mram(DpuSet& set, const Options& options);

    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] std::size_t granule() const;
    [[nodiscard]] std::size_t broadcast_capacity() const { return slices_origin_ - broadcast_origin_; }

    /// @name As `Device` has them; any thread may call these
    /// @{
    std::byte* allocate(std::size_t bytes);
    void deallocate(std::byte* slab);
    void place(const std::byte* start, const Part& part);
    /// @}

    /// The array that holds these bytes. Throws `UsageError` if there is none.
    [[nodiscard]] Array array_at(const std::byte* first, std::size_t bytes) const;

    void upload(const std::byte* to, std::span<const std::byte> from);
    void download(const std::byte* from, std::span<std::byte> to);

    /// The address of a copy of the bytes on every DPU, which stays until `release_broadcasts`.
    std::size_t broadcast(const std::byte* first, std::size_t bytes);
    void release_broadcasts() { broadcast_used_ = 0; }
    /// Says that the broadcast copies of these bytes are out of date.
    void changed(const std::byte* first, std::size_t bytes);

private:
    struct Broadcast {
        const std::byte* first;
        std::size_t bytes;
        std::size_t offset;
    };

    void for_each_window(const std::byte* first, std::size_t bytes, const auto& visit) const;

    DpuSet* set_;
    std::size_t broadcast_origin_;
    std::size_t slices_origin_;
    std::size_t capacity_;

    mutable std::mutex mutex_;                 ///< Guards the next two.
    std::map<std::size_t, std::size_t> slabs_; ///< Sizes, by number.
    std::map<const std::byte*, Array> arrays_;

    std::vector<Broadcast> broadcasts_; ///< The copies that are up to date.
    std::size_t broadcast_used_ = 0;    ///< By the running task.
};

} // namespace yoke::upmem
