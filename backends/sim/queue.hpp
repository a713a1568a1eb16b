#pragma once

#include "hardware.hpp"

#include <memory>

namespace yoke::sim {

/// A queue that is a thread, started on first use. Destroying it finishes its work.
std::unique_ptr<Queue> start_queue(std::shared_ptr<Hardware> hardware, std::size_t device);

} // namespace yoke::sim
