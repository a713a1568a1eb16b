#pragma once

#include <yoke/config.hpp>

#include <string_view>

namespace yoke::detail {

/// The built-in policy of that name. Throws `ConfigError` listing the known ones.
SchedulerFactory find_policy(std::string_view name);

/// Work stealing among CPUs; with devices, placement by predicted finish time.
std::unique_ptr<Scheduler> make_auto_policy(Machine& machine);

} // namespace yoke::detail
