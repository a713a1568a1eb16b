#pragma once

// The scalar side of conjugate gradients. It runs wherever the vectors are, so no iteration waits for the host.

#include <yoke/export.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace yoke::linalg {

/// Once a state is not `running`, iterations change nothing.
struct CgState {
    /// As wide as the other members, so that kernels that copy a state read no unwritten padding.
    enum class Status : std::uint64_t { running, converged, exhausted, indefinite, not_finite, underflow };

    double tolerance = 0;
    std::size_t max_iterations = 0;
    std::size_t iterations = 0;
    double b_norm2 = 0; ///< ‖b‖²
    double r_norm2 = 0; ///< ‖r‖²
    Status status = Status::running;

    /// This state, given new norms.
    [[nodiscard]] YOKE_HOST_DEVICE CgState with_norms(double of_b, double of_r) const {
        constexpr double safe_minimum = 1e-290; // sums below it may have lost terms
        const double target = tolerance * tolerance * of_b;
        CgState next{tolerance, max_iterations, iterations, of_b, of_r};
        if (!std::isfinite(of_b) || !std::isfinite(of_r)) {
            next.status = Status::not_finite;
        } else if (of_b > 0 && target < safe_minimum) {
            next.status = Status::underflow;
        } else if (of_b == 0 || of_r <= target) {
            next.status = Status::converged;
        } else if (iterations >= max_iterations) {
            next.status = Status::exhausted;
        }
        return next;
    }

    /// Whether to move along a direction p, whose `curvature` is pᴴAp.
    [[nodiscard]] YOKE_HOST_DEVICE bool moves(double curvature) const {
        return status == Status::running && curvature > 0 && std::isfinite(curvature);
    }
    [[nodiscard]] YOKE_HOST_DEVICE double step_length(double curvature) const { return r_norm2 / curvature; }

    /// The state after one iteration.
    [[nodiscard]] YOKE_HOST_DEVICE CgState advanced(double curvature, double next_r_norm2) const {
        CgState next = *this;
        if (moves(curvature)) {
            ++next.iterations;
            return next.with_norms(b_norm2, next_r_norm2);
        }
        if (status == Status::running) next.status = std::isfinite(curvature) ? Status::indefinite : Status::not_finite;
        return next;
    }
};

} // namespace yoke::linalg
