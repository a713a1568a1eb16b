#pragma once

#include "driver.hpp"
#include "mram.hpp"

namespace yoke::upmem {

std::unique_ptr<Queue> make_dpu_queue(Driver& driver, DpuSet& set, Mram& mram);
std::unique_ptr<Event> make_dpu_event();

} // namespace yoke::upmem
