#pragma once

#include "copies.hpp"

namespace yoke::mpi::detail {

/// The reductions that tasks have accumulated into and that have not yet been combined on their owners.
class Reductions {
public:
    Reductions(Runtime& rt, Exchange& exchange, Copies& copies, int rank)
        : rt_{&rt}, exchange_{&exchange}, copies_{&copies}, rank_{rank} {}

    /// Notes that a task on `runner` accumulates into the data.
    void contribute(const Owned& data, int runner);
    /// What this rank's tasks accumulate into.
    const yoke::Handle& accumulator(const Owned& data);

    /// Combines the ranks' results, if there are any.
    void end(const Owned& data, int priority);
    /// The same for all of a collection, or of all collections.
    void end_all(const Collection* only = nullptr);

private:
    struct Open {
        Owned data;
        std::set<int> contributors; ///< Apart from the owner.
    };

    void combine(const Open& open, int priority);
    void take_from(const Owned& data, int rank);

    Runtime* rt_;
    Exchange* exchange_;
    Copies* copies_;
    int rank_;
    /// By whether the collection is tagged, its key and the index: an order that is the same on every rank.
    std::map<std::tuple<bool, std::uint64_t, std::uint64_t>, Open> open_;
};

} // namespace yoke::mpi::detail
