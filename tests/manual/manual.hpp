#pragma once

// What the manual's C++ blocks may take for granted.

#include "support/folder.hpp"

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
    Manual() { std::filesystem::current_path(folder.path()); }

    yoke::test::TemporaryFolder folder;
};
