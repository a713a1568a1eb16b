#pragma once

/// @file
/// The element types that the numerical library is compiled for.

#include <complex>
#include <concepts>

namespace yoke::linalg {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept Number = Real<T> || Complex<T>;

/// The type of a number's absolute value.
template <Number T>
using RealOf = typename std::conditional_t<Complex<T>, T, std::complex<T>>::value_type;

} // namespace yoke::linalg
