#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <set>
#include <utility>

namespace yoke::cuda {

/// Divides slabs from a slow source by best fit, and joins freed neighbours. Thread-safe.
class SlabPool final : public std::pmr::memory_resource {
public:
    struct Limits {
        std::size_t slab = std::size_t{16} << 20;    ///< The least to ask the source for.
        std::size_t retained = std::size_t{1} << 30; ///< The most to keep in slabs that are wholly free.
    };

    SlabPool(std::unique_ptr<std::pmr::memory_resource> source, Limits limits);
    SlabPool(const SlabPool&) = delete;
    SlabPool& operator=(const SlabPool&) = delete;
    ~SlabPool() override;

private:
    using Gaps = std::map<std::byte*, std::size_t>;

    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::byte* carve(std::byte* gap, std::size_t gap_bytes, std::size_t bytes, std::size_t alignment);
    void add_gap(std::byte* address, std::size_t bytes);
    void remove_gap(Gaps::iterator gap);
    [[nodiscard]] bool is_whole_slab(std::byte* address, std::size_t bytes) const;

    std::unique_ptr<std::pmr::memory_resource> source_;
    Limits limits_;
    std::mutex mutex_;
    std::map<std::byte*, std::size_t> slabs_;
    Gaps gaps_;
    std::set<std::pair<std::size_t, std::byte*>> gaps_by_size_;
    std::size_t idle_bytes_ = 0; ///< In slabs that are wholly free.
};

} // namespace yoke::cuda
