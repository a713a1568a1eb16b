#pragma once

#include "tickets.hpp"
#include "wire.hpp"

#include <climits>

namespace yoke::mpi::detail {

/// How a wait went on one rank. The lowest `order` of all ranks is the verdict.
struct Outcome {
    // Below these, it is the number of the first call that differs.
    static constexpr long unusable = LONG_MAX - 3; ///< The cluster cannot go on for another reason.
    static constexpr long failed = LONG_MAX - 2;
    static constexpr long failed_elsewhere = LONG_MAX - 1;
    static constexpr long fine = LONG_MAX;

    long order = fine;
    int rank = 0; ///< Where the trouble began.
    std::string text;
};

/// The collective part of a wait. On entering, the ranks check that their sends and receives pair up, for otherwise
/// they would never finish. On finishing, they agree on a verdict.
class Agreement {
public:
    /// @name For the thread that waits, in this order
    /// @{
    void enter(const Tickets::Tally& tally);
    void report(Outcome outcome);
    /// Ends the wait if there is a verdict.
    std::optional<Outcome> take_verdict();
    /// @}

    /// From `enter` until there is a verdict.
    [[nodiscard]] bool is_open() const { return stage_ != Stage::closed && stage_ != Stage::decided; }

    /// @name For the thread that polls
    /// @{

    /// Returns true once for each wait. `on_imbalance` may be called from a later poll of the wire.
    bool begin(Wire& wire, const std::function<void(const std::string&)>& on_imbalance);
    /// Whether `vote` is all that is left to do.
    [[nodiscard]] bool awaits_vote() const { return stage_ == Stage::balanced && is_reported_; }
    /// Puts forward the worse of the report and `own`.
    void vote(Wire& wire, const Outcome& own);
    /// @}

private:
    enum class Stage : std::uint8_t { closed, entered, balancing, balanced, voting, decided };

    void announce(Wire& wire);

    std::atomic<Stage> stage_{Stage::closed};
    std::atomic<bool> is_reported_{false};
    Tickets::Tally tally_;
    Outcome outcome_;
    struct {
        long order;
        int rank;
    } vote_{}; ///< Laid out as `MPI_LONG_INT`.
    struct {
        int rank;
        std::array<char, largest_body> text;
    } announcement_{};
};

} // namespace yoke::mpi::detail
