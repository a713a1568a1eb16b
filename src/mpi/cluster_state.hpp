#pragma once

#include "planner.hpp"

namespace yoke::mpi {

struct Cluster::State {
    State(std::unique_ptr<Runtime> own, Runtime& rt, const detail::Settings& settings)
        : own_runtime{std::move(own)}, planner{rt, settings} {}

    void end() noexcept;
    /// Checks the arguments of an explicit message.
    [[nodiscard]] detail::Channel channel_for(const yoke::Handle& data, int peer, std::uint64_t tag) const;

    std::unique_ptr<Runtime> own_runtime; ///< Null if it is the program's.
    detail::Planner planner;
    std::optional<detail::Finalizer> finalizer{std::in_place, [this] { end(); }};
};

} // namespace yoke::mpi
