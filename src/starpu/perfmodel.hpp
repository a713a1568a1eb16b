#pragma once

#include <yoke/starpu.hpp>

namespace yoke::starpu {

/// Whether the model has cost functions, in place of being based on timings.
inline bool predicts(const starpu_perfmodel& model) {
    return model.type == STARPU_PER_WORKER || model.type == STARPU_PER_ARCH || model.type == STARPU_COMMON;
}

/// For a task whose model predicts.
Duration duration_of(starpu_task& task);

} // namespace yoke::starpu
