#pragma once

#include <yoke/blocks.hpp>
#include <yoke/detail/task.hpp>
#include <yoke/error.hpp>

namespace yoke {
namespace detail {
class TeamState;
}

/// CPU workers set aside for one task. The body runs on one of them and calls `run` to use them all.
class YOKE_API Team {
public:
    explicit Team(detail::TeamState& state) : state_{&state} {}

    [[nodiscard]] std::size_t size() const;
    /// Calls `member(rank)` on every worker of the team at the same time, and rethrows the first exception.
    void run(const std::function<void(std::size_t rank)>& member) const;
    /// Inside `run`, waits for all members. Throws `Cancelled` if one has left instead.
    void barrier() const;

private:
    detail::TeamState* state_;
};

/// Option: the task takes `count` CPU workers, or all there are if that is fewer. The body gets a `Team`
/// at this position among its arguments.
struct Cores {
    std::size_t count;

    /// For Yoke's own templates.
    struct Slot {
        template <Space S>
        Team resolve(const detail::Binding* /*bindings*/, void* context) const {
            static_assert(S == Space::host, "a task with Cores has CPU implementations only");
            return Team{*static_cast<detail::TeamState*>(context)};
        }
    };

    void apply_to(detail::RareOptions& options) const {
        if (count == 0) throw UsageError{"a task needs at least one core"};
        options.cores = count;
        options.kind = cpu::kind;
    }
};

} // namespace yoke
