#pragma once

#include "session.hpp"

#include <yoke/trace.hpp>

#include <memory>

namespace yoke::mpi::detail {

/// Joins the traces of a cluster's runtimes in one file, on the clock of the first rank that keeps one.
class SharedTrace {
public:
    /// Collective. Returns null if no rank keeps a trace.
    static std::unique_ptr<SharedTrace> start(Runtime& rt, MPI_Comm communicator);

    /// Collective, and prints an error in place of throwing. Without it or if it fails, each rank writes a file of its
    /// own.
    void write();
    /// It makes no call of MPI after this.
    void close() { communicator_.free(); }

private:
    /// How far the root's clock is ahead of this rank's, at some time on the latter. In seconds.
    struct Lead {
        double time;
        double lead;
    };

    SharedTrace(std::optional<Trace> trace, MPI_Comm communicator, int root);

    [[nodiscard]] Lead compare_clocks() const;
    [[nodiscard]] TracePart place_on_common_clock() const;
    void send(const TracePart& part) const;
    void collect(const TracePart& part) const;

    std::optional<Trace> trace_;
    Communicator communicator_;
    int root_;
    std::string path_;
    std::string own_path_; ///< For this rank's trace alone.
    Lead first_lead_;
};

} // namespace yoke::mpi::detail
