#include "agreement.hpp"

#include <fmt/format.h>

namespace yoke::mpi::detail {

void Agreement::enter(const Tickets::Tally& tally) {
    tally_ = tally;
    is_reported_ = false;
    stage_ = Stage::entered;
}

void Agreement::report(Outcome outcome) {
    outcome_ = std::move(outcome);
    is_reported_ = true;
}

std::optional<Outcome> Agreement::take_verdict() {
    if (stage_ != Stage::decided) return std::nullopt;
    stage_ = Stage::closed;
    return std::move(outcome_);
}

bool Agreement::begin(Wire& wire, const std::function<void(const std::string&)>& on_imbalance) {
    if (stage_ != Stage::entered) return false;
    stage_ = Stage::balancing;
    const auto add_up = [this](MPI_Comm communicator, MPI_Request* request) {
        MPI_Iallreduce(MPI_IN_PLACE, &tally_, sizeof tally_ / sizeof tally_.sent, MPI_UINT64_T, MPI_SUM, communicator,
                       request);
    };
    wire.start_collective(add_up, [this, on_imbalance] {
        if (tally_.balance != 0) {
            on_imbalance(
                fmt::format("sends and receives do not pair up by rank and tag: since the last wait, the ranks "
                            "have posted {} send(s) and {} receive(s)",
                            tally_.sent, tally_.expected));
        }
        stage_ = Stage::balanced;
    });
    return true;
}

void Agreement::vote(Wire& wire, const Outcome& own) {
    stage_ = Stage::voting;
    if (own.order < outcome_.order) outcome_ = own;
    vote_ = {outcome_.order, wire.rank()};
    const auto find_worst = [this](MPI_Comm communicator, MPI_Request* request) {
        MPI_Iallreduce(MPI_IN_PLACE, &vote_, 1, MPI_LONG_INT, MPI_MINLOC, communicator, request);
    };
    wire.start_collective(find_worst, [this, &wire] {
        if (vote_.order == Outcome::fine) {
            stage_ = Stage::decided;
        } else {
            announce(wire);
        }
    });
}

/// The rank with the worst outcome tells the others what it is.
void Agreement::announce(Wire& wire) {
    announcement_ = {outcome_.rank, {}};
    outcome_.text.copy(announcement_.text.data(), announcement_.text.size() - 1);
    const auto broadcast = [this](MPI_Comm communicator, MPI_Request* request) {
        MPI_Ibcast(&announcement_, sizeof announcement_, MPI_BYTE, vote_.rank, communicator, request);
    };
    wire.start_collective(broadcast, [this] {
        outcome_ = {vote_.order, announcement_.rank, announcement_.text.data()};
        stage_ = Stage::decided;
    });
}

} // namespace yoke::mpi::detail
