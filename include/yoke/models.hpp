#pragma once

/// @file
/// The cost models that runs have left in the cache.

#include <yoke/config.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace yoke {

/// How long one implementation of a codelet takes, at about one size.
struct SavedCost {
    std::string codelet; ///< Or, in parentheses, a direction of copying.
    std::size_t implementations = 0;
    std::size_t implementation = 0;
    float flops = 0;
    float bytes = 0;
    double seconds = 0;
};

/// What has been learned on one model of hardware.
struct SavedModel {
    std::string file; ///< Removing it forgets the model.
    std::string hardware;
    std::vector<SavedCost> costs;
    std::string problem; ///< Why the file cannot be used, if it cannot. The two members above are then empty.
};

/// The models in `config.cache_path()`, in order of file name. Throws `FileError` if they cannot be listed.
YOKE_API std::vector<SavedModel> saved_models(const Config& config);

} // namespace yoke
