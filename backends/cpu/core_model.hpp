#pragma once

#include <yoke/worker.hpp>

#include <string>

namespace yoke::cpu {

struct CoreModel {
    std::string name;
    Rates rates;
};

/// What one of this machine's cores is, and what it nominally achieves in double precision.
CoreModel core_model();

} // namespace yoke::cpu
