#pragma once

// Setting problems up and checking them, on the host only: devices see nothing before the clock starts.

#include <yoke/yoke.hpp>

#include <cstddef>
#include <functional>

namespace example {

/// Throws `yoke::CapacityError` if this process cannot have `bytes` of memory, before the kernel kills it for trying.
void require_memory(double bytes);

bool has_cpu_workers(const yoke::Runtime& rt);

/// Calls `body` with each index below `count` on the CPU workers, and waits.
void parallel_for(yoke::Runtime& rt, std::size_t count, const std::function<void(std::size_t)>& body);

/// Has `fill(view)` overwrite `data` on the host, which leaves no copy on any device.
template <class Layout, class Fill>
void fill_on_host(yoke::Runtime& rt, const yoke::Data<Layout>& data, Fill fill) {
    if (has_cpu_workers(rt)) {
        rt.submit(fill, yoke::write(data), yoke::OnKind{yoke::cpu::kind});
    } else {
        fill(*rt.acquire(yoke::write(data)));
    }
}

} // namespace example
