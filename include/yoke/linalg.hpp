#pragma once

/// @file
/// The numerical library. Each call submits its work and returns, so it composes with your own tasks.

#include <yoke/linalg/dense.hpp>
#include <yoke/linalg/dft.hpp>
#include <yoke/linalg/matrix_market.hpp>
#include <yoke/linalg/random.hpp>
#include <yoke/linalg/sparse.hpp>
#include <yoke/linalg/vector.hpp>
