#include "shared_trace.hpp"

#include <yoke/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>

namespace yoke::mpi::detail {
namespace {

/// The tags of the messages.
namespace about {
enum : int { clock, text, end, failure };
}

double seconds_at(std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now()) {
    return std::chrono::duration<double>{time.time_since_epoch()}.count();
}

} // namespace

std::unique_ptr<SharedTrace> SharedTrace::start(Runtime& rt, MPI_Comm communicator) {
    const std::optional<Trace> trace = Trace::of(rt);
    int root = INT_MAX;
    if (trace) MPI_Comm_rank(communicator, &root);
    MPI_Allreduce(MPI_IN_PLACE, &root, 1, MPI_INT, MPI_MIN, communicator);
    return std::unique_ptr<SharedTrace>{root == INT_MAX ? nullptr : new SharedTrace{trace, communicator, root}};
}

SharedTrace::SharedTrace(std::optional<Trace> trace, MPI_Comm communicator, int root)
    : trace_{trace}, communicator_{Communicator::duplicate(communicator)}, root_{root}, first_lead_{compare_clocks()} {
    int in_world = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &in_world);
    int group = in_world;
    MPI_Bcast(&group, 1, MPI_INT, 0, communicator_.get());
    if (trace_) {
        // Clusters on other communicators have been given the same path.
        path_ = group == 0 ? trace_->path() : trace_path_with(trace_->path(), fmt::format("group{}", group));
        own_path_ = trace_path_with(trace_->path(), fmt::format("rank{}", in_world));
        trace_->divert(own_path_);
    }
    auto length = static_cast<int>(path_.size());
    MPI_Bcast(&length, 1, MPI_INT, root_, communicator_.get());
    path_.resize(static_cast<std::size_t>(length));
    MPI_Bcast(path_.data(), length, MPI_CHAR, root_, communicator_.get());
}

/// The root reads its clock between a question and its answer, which bounds the lead from both sides.
SharedTrace::Lead SharedTrace::compare_clocks() const {
    constexpr int rounds = 10;
    MPI_Comm ranks = communicator_.get();
    if (communicator_.rank() == root_) {
        for (int rank = 0; rank < communicator_.size(); ++rank) {
            for (int round = 0; round < rounds && rank != root_; ++round) {
                MPI_Recv(nullptr, 0, MPI_BYTE, rank, about::clock, ranks, MPI_STATUS_IGNORE);
                const double now = seconds_at();
                MPI_Send(&now, 1, MPI_DOUBLE, rank, about::clock, ranks);
            }
        }
        return {seconds_at(), 0};
    }
    double least = -HUGE_VAL;
    double most = HUGE_VAL;
    for (int round = 0; round < rounds; ++round) {
        const double asked = seconds_at();
        double there = 0;
        MPI_Sendrecv(nullptr, 0, MPI_BYTE, root_, about::clock, &there, 1, MPI_DOUBLE, root_, about::clock, ranks,
                     MPI_STATUS_IGNORE);
        least = std::max(least, there - seconds_at());
        most = std::min(most, there - asked);
    }
    // Ranks on one host have one clock.
    return {seconds_at(), least <= 0 && most >= 0 ? 0 : (least + most) / 2};
}

TracePart SharedTrace::place_on_common_clock() const {
    constexpr double most_drift = 1e-3; // beyond it, what was measured in a short run is noise
    const Lead last = compare_clocks();
    const double drift =
        std::clamp((last.lead - first_lead_.lead) / (last.time - first_lead_.time), -most_drift, most_drift);
    const double started = seconds_at(trace_ ? trace_->started() : std::chrono::steady_clock::now());
    const double start = started + first_lead_.lead + drift * (started - first_lead_.time);
    double earliest = start;
    MPI_Allreduce(MPI_IN_PLACE, &earliest, 1, MPI_DOUBLE, MPI_MIN, communicator_.get());
    return {path_, communicator_.rank(), communicator_.size(), start - earliest, 1 + drift};
}

void SharedTrace::write() {
    const TracePart part = place_on_common_clock();
    int is_written = 0;
    try {
        part.rank == root_ ? collect(part) : send(part);
        is_written = 1;
    } catch (const std::exception& error) {
        fmt::print(stderr, "yoke: the trace was not written: {}\n", error.what());
    }
    MPI_Bcast(&is_written, 1, MPI_INT, root_, communicator_.get());
    if (trace_ && is_written == 0) trace_->divert(own_path_);
}

/// The sends are synchronous, or the root would have to hold the text of all ranks at once.
void SharedTrace::send(const TracePart& part) const {
    const auto send_as = [this](int tag, std::string_view text) {
        MPI_Ssend(text.data(), static_cast<int>(text.size()), MPI_CHAR, root_, tag, communicator_.get());
    };
    try {
        if (trace_) {
            trace_->share(part, [&](std::string_view text) { send_as(about::text, text); });
        } else {
            fmt::print(stderr, "yoke: rank {} is missing from {}, as it has no YOKE_TRACE\n", part.rank, path_);
        }
    } catch (...) {
        send_as(about::failure, {});
        throw;
    }
    send_as(about::end, {});
}

void SharedTrace::collect(const TracePart& part) const {
    int rank = 0;
    std::string text;
    const auto receive_rest = [&](const TextSink& sink) {
        while ((rank += rank == root_ ? 1 : 0) < part.ranks) {
            MPI_Status status;
            int length = 0;
            MPI_Probe(rank, MPI_ANY_TAG, communicator_.get(), &status);
            MPI_Get_count(&status, MPI_CHAR, &length);
            text.resize(static_cast<std::size_t>(length));
            MPI_Recv(text.data(), length, MPI_CHAR, rank, status.MPI_TAG, communicator_.get(), MPI_STATUS_IGNORE);
            if (status.MPI_TAG != about::text) ++rank;
            if (!sink) continue;
            if (status.MPI_TAG == about::failure) throw Error{fmt::format("rank {} failed to give its part", rank - 1)};
            sink(text);
        }
    };
    try {
        trace_->collect(part, receive_rest);
    } catch (...) {
        receive_rest(nullptr); // the others must not be left waiting
        throw;
    }
}

} // namespace yoke::mpi::detail
