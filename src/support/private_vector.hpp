#pragma once

#include "support/align.hpp"
#include "support/spin_lock.hpp"

#include <new>
#include <vector>

namespace yoke::detail {

template <class T>
struct WholeLines {
    using value_type = T;

    WholeLines() = default;
    template <class U>
    explicit WholeLines(WholeLines<U> /*other*/) {}

    T* allocate(std::size_t count) {
        return static_cast<T*>(::operator new(align_up(count * sizeof(T), cache_line), std::align_val_t{cache_line}));
    }
    void deallocate(T* items, std::size_t /*count*/) { ::operator delete(items, std::align_val_t{cache_line}); }

    friend bool operator==(WholeLines, WholeLines) = default;
};

/// For a list that one thread writes at every task. From `malloc`, it could share a line with what others read.
template <class T>
using PrivateVector = std::vector<T, WholeLines<T>>;

} // namespace yoke::detail
