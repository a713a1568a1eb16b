#pragma once

#include "support/spin_lock.hpp"

#include <yoke/runtime.hpp>

#include <mutex>
#include <vector>

namespace yoke::detail {

/// The copies of one handle that tasks with reduce or scratch access work on. A task borrows one while it runs,
/// and each worker gets back the one that it used last.
class PrivateCopies {
public:
    explicit PrivateCopies(std::size_t workers) : shelves_(workers) {}

    /// Returns null if the worker has none to spare, and has to make one.
    DataState* borrow(WorkerId worker) {
        Shelf& shelf = shelves_[worker];
        const std::scoped_lock guard{shelf.lock};
        if (shelf.copies.empty()) return nullptr;
        DataState* copy = shelf.copies.back();
        shelf.copies.pop_back();
        return copy;
    }

    void give_back(WorkerId worker, DataState& copy) {
        Shelf& shelf = shelves_[worker];
        const std::scoped_lock guard{shelf.lock};
        shelf.copies.push_back(&copy);
    }

    /// Hands all copies over. None may be on loan.
    std::vector<DataState*> take_all() {
        std::vector<DataState*> all;
        for (Shelf& shelf : shelves_) {
            all.insert(all.end(), shelf.copies.begin(), shelf.copies.end());
            shelf.copies.clear();
        }
        return all;
    }

    /// Empty for scratch copies. It changes only between groups of reducing tasks.
    ReductionMethods methods;

private:
    struct alignas(cache_line) Shelf {
        SpinLock lock;
        std::vector<DataState*> copies;
    };
    std::vector<Shelf> shelves_;
};

} // namespace yoke::detail
