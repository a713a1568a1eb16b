#pragma once

#include "stand_ins.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

namespace yoke::model {

/// The bound for a scenario that is too large to exhaust in a quick run. YOKE_TEST_DETOURS replaces it.
inline unsigned quick_bound(unsigned detours) {
    const char* chosen = std::getenv("YOKE_TEST_DETOURS");
    return chosen ? static_cast<unsigned>(std::stoul(chosen)) : detours;
}

inline testing::AssertionResult holds(const std::function<void()>& scenario, unsigned detours = Limits::unbounded) {
    const Verdict verdict = check(scenario, {detours});
    std::cout << verdict.executions << " executions\n";
    return testing::AssertionResult{verdict.failure.empty()} << verdict.failure;
}

inline bool fails_if_weakened_to(std::memory_order order, const std::function<void()>& scenario) {
    return !check(scenario, {3, order}).failure.empty();
}

} // namespace yoke::model
