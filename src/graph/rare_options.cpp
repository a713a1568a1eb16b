// One thread makes a task's options and another destroys them. With malloc, both would queue for one arena's lock.

#include "support/pool.hpp"

#include <yoke/detail/task.hpp>

#include <deque>

namespace yoke::detail {
namespace {

struct alignas(cache_line) OptionsBlock {
    std::array<std::byte, sizeof(RareOptions)> bytes;
};

thread_local Pool<OptionsBlock>::Cache* own_options = nullptr;

/// One for the process, as options are made before they meet a runtime. A thread that ends leaves its cache to the
/// next.
class OptionsStock {
public:
    using Cache = Pool<OptionsBlock>::Cache;

    static Cache& cache() {
        if (!own_options) {
            own_options = instance().lend();
            thread_local const Returner returner;
        }
        return *own_options;
    }

private:
    struct Returner {
        ~Returner() {
            const std::scoped_lock lock{instance().mutex_};
            instance().idle_.push_back(std::exchange(own_options, nullptr));
        }
    };

    /// Never destroyed, as a static runtime may outlast it.
    static OptionsStock& instance() {
        static auto* const stock = new OptionsStock;
        return *stock;
    }

    Cache* lend() {
        const std::scoped_lock lock{mutex_};
        if (idle_.empty()) return &caches_.emplace_back(pool_);
        Cache* cache = idle_.back();
        idle_.pop_back();
        return cache;
    }

    Pool<OptionsBlock> pool_;
    std::mutex mutex_;
    std::deque<Cache> caches_;
    std::vector<Cache*> idle_;
};

} // namespace

void* RareOptions::operator new(std::size_t /*bytes*/) {
    return &OptionsStock::cache().take();
}

void RareOptions::operator delete(void* address) {
    OptionsStock::cache().give(*static_cast<OptionsBlock*>(address));
}

} // namespace yoke::detail
