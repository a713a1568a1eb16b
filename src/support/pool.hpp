#pragma once

#include "support/spin_lock.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <vector>

namespace yoke::detail {

/// Recycles objects between threads. An object is constructed once and lives as long as the pool, so a stale
/// pointer to one can still be read.
template <class T>
class Pool {
    static constexpr std::size_t batch = 128;

public:
    /// One thread's stock. It visits the pool once in a batch.
    class Cache {
    public:
        explicit Cache(Pool& pool) : pool_{&pool} {}

        T& take() {
            if (size_ == 0) {
                pool_->take_batch(objects_.data());
                size_ = batch;
                for (std::size_t ahead = 0; ahead < prefetch_distance; ++ahead) prefetch(objects_[batch - 1 - ahead]);
            }
            // Another core used these last. Claiming their lines early keeps the misses off the caller's path.
            if (size_ > prefetch_distance) prefetch(objects_[size_ - 1 - prefetch_distance]);
            return *objects_[--size_];
        }

        void give(T& object) {
            if (size_ == objects_.size()) {
                size_ -= batch;
                pool_->give_batch(&objects_[size_]);
            }
            objects_[size_++] = &object;
        }

    private:
        static constexpr std::size_t prefetch_distance = 8;

        static void prefetch(const T* object) {
            for (std::size_t offset = 0; offset < sizeof(T); offset += cache_line) {
                prefetch_to_write(reinterpret_cast<const std::byte*>(object) + offset);
            }
        }

        Pool* pool_;
        std::size_t size_ = 0;
        std::array<T*, 2 * batch> objects_{};
    };

    /// Visits every object, whether it is in use or not.
    void for_each(const auto& visit) {
        const std::scoped_lock lock{lock_};
        for (const auto& slab : slabs_) std::ranges::for_each(*slab, visit);
    }

private:
    void take_batch(T** objects) {
        if (std::unique_lock lock{lock_}; !free_.empty()) {
            std::copy(free_.end() - batch, free_.end(), objects);
            free_.resize(free_.size() - batch);
            return;
        }
        auto slab = std::make_unique<std::array<T, batch>>();
        std::transform(slab->rbegin(), slab->rend(), objects, [](T& object) { return &object; });
        const std::scoped_lock lock{lock_};
        slabs_.push_back(std::move(slab));
    }

    void give_batch(T* const* objects) {
        const std::scoped_lock lock{lock_};
        free_.insert(free_.end(), objects, objects + batch);
    }

    SpinLock lock_;
    std::vector<T*> free_;
    std::vector<std::unique_ptr<std::array<T, batch>>> slabs_;
};

} // namespace yoke::detail
