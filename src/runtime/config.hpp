#pragma once

#include <yoke/config.hpp>

namespace yoke::detail {

/// Returns its argument, or throws `ConfigError` naming a setting that is out of range.
Config validated(Config config);

} // namespace yoke::detail
