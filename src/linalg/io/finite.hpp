#pragma once

#include <yoke/linalg/number.hpp>

#include <cmath>

namespace yoke::linalg::io {

template <Number T>
bool is_finite(T value) {
    return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

} // namespace yoke::linalg::io
