#include "sched/policies.hpp"

#include <yoke/error.hpp>
#include <yoke/scheduler.hpp>

#include <fmt/format.h>

#include <map>
#include <ranges>

namespace yoke::detail {

SchedulerFactory find_policy(std::string_view name) {
    const std::map<std::string_view, SchedulerFactory> policies{{"auto", make_auto_policy}};
    if (const auto found = policies.find(name); found != policies.end()) return found->second;
    throw ConfigError{fmt::format("YOKE_SCHED: there is no policy '{}'; the known ones are: {}", name,
                                  fmt::join(std::views::keys(policies), ", "))};
}

} // namespace yoke::detail
