#pragma once

/// @file
/// Everything a program needs to register data and submit tasks.

#include <yoke/csr.hpp>
#include <yoke/runtime.hpp>
#include <yoke/team.hpp>
