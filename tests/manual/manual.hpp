#pragma once

// What the manual's C++ blocks may take for granted.

#include <yoke/linalg.hpp>
#include <yoke/sim.hpp>
#include <yoke/yoke.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <span>
#include <vector>

/// Runs a block in an empty folder of its own.
struct Manual : testing::Test {
    void SetUp() override {
        const auto folder =
            std::filesystem::path{YOKE_TEST_SCRATCH} / testing::UnitTest::GetInstance()->current_test_info()->name();
        std::filesystem::remove_all(folder);
        std::filesystem::create_directories(folder);
        std::filesystem::current_path(folder);
    }
};
