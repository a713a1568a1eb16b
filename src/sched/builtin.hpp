#pragma once

// The built-in policies. They and the parts that they share use only the public interface.

#include <yoke/scheduler.hpp>

namespace yoke::sched {

std::unique_ptr<Scheduler> make_auto(Machine& machine);
std::unique_ptr<Scheduler> make_eager(Machine& machine);
std::unique_ptr<Scheduler> make_prio(Machine& machine);
std::unique_ptr<Scheduler> make_ws(Machine& machine);
std::unique_ptr<Scheduler> make_heteroprio(Machine& machine);
std::unique_ptr<Scheduler> make_dmda(Machine& machine);
std::unique_ptr<Scheduler> make_dmdas(Machine& machine);
std::unique_ptr<Scheduler> make_random(Machine& machine);

} // namespace yoke::sched
