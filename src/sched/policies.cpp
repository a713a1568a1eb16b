#include "sched/builtin.hpp"

#include <fmt/format.h>

#include <dlfcn.h>

#include <algorithm>

namespace yoke {
namespace {

struct Builtin {
    std::string_view name;
    std::unique_ptr<Scheduler> (*make)(Machine&);
};

constexpr std::array<Builtin, 8> builtins{{{"auto", sched::make_auto},
                                           {"eager", sched::make_eager},
                                           {"prio", sched::make_prio},
                                           {"ws", sched::make_ws},
                                           {"dmda", sched::make_dmda},
                                           {"dmdas", sched::make_dmdas},
                                           {"heteroprio", sched::make_heteroprio},
                                           {"random", sched::make_random}}};

/// The library is never unloaded: an exception from it can outlive the runtime.
SchedulerFactory load(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw ConfigError{fmt::format("YOKE_SCHED: cannot load a policy: {}", dlerror())};
    auto* make = reinterpret_cast<Scheduler* (*)(Machine&)>(dlsym(library, "yoke_make_policy"));
    if (!make) throw ConfigError{fmt::format("YOKE_SCHED: {:?} does not use YOKE_EXPORT_POLICY", path)};
    return [make](Machine& machine) { return std::unique_ptr<Scheduler>{make(machine)}; };
}

} // namespace

std::vector<std::string> policy_names() {
    std::vector<std::string> names(builtins.size());
    std::ranges::transform(builtins, names.begin(), &Builtin::name);
    return names;
}

SchedulerFactory find_policy(const std::string& name) {
    if (const auto found = std::ranges::find(builtins, name, &Builtin::name); found != builtins.end())
        return found->make;
    if (name.find('/') != std::string::npos || name.ends_with(".so")) return load(name);
    throw ConfigError{
        fmt::format("YOKE_SCHED: there is no policy {:?}; give the path of a shared library, or one of: {}", name,
                    fmt::join(policy_names(), ", "))};
}

} // namespace yoke
