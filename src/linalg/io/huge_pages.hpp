#pragma once

// Faulting in fresh memory by small pages would take as long as parsing the file.

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <vector>

namespace yoke::linalg::io {

/// Only a hint, so a refusal is ignored.
inline void prefer_huge_pages(void* address, std::size_t bytes) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (std::align(huge_page, huge_page, address, bytes)) ::madvise(address, bytes - bytes % huge_page, MADV_HUGEPAGE);
}

template <class T>
void reserve_huge(std::vector<T>& vector, std::size_t count) {
    vector.reserve(count);
    prefer_huge_pages(vector.data(), count * sizeof(T));
}

class HugePageResource : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        void* const address = std::pmr::new_delete_resource()->allocate(bytes, alignment);
        prefer_huge_pages(address, bytes);
        return address;
    }
    void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override {
        std::pmr::new_delete_resource()->deallocate(address, bytes, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

} // namespace yoke::linalg::io
