#pragma once

namespace yoke::linalg {

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void call_with_avx2(const Body& body) {
    body();
}
#endif

/// Calls `body`, compiled for wider vectors than the build assumes if this processor has them.
template <class Body>
[[gnu::flatten]] void with_wide_vectors(const Body& body) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return call_with_avx2(body);
#endif
    body();
}

} // namespace yoke::linalg
