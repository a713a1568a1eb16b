#pragma once

#include "message.hpp"

#include <unordered_map>

namespace yoke::mpi::detail {

/// Numbers the messages of each channel, as the rank at its other end does. Thread-safe.
class Tickets {
public:
    /// What the ranks add up to see whether every send has its receive.
    struct Tally {
        std::uint64_t sent = 0;
        std::uint64_t expected = 0;
        std::uint64_t balance = 0; ///< A send adds a hash that its receive takes away.
    };

    explicit Tickets(int rank) : rank_{rank} {}

    std::uint64_t to_send(const Channel& to) {
        const std::scoped_lock lock{mutex_};
        ++tally_.sent;
        tally_.balance += signature({rank_, to.type, to.tag}, to.peer);
        return first_number_ + sent_[to]++;
    }

    Ticket to_receive(const Channel& from) {
        const std::scoped_lock lock{mutex_};
        ++tally_.expected;
        tally_.balance -= signature(from, rank_);
        return {from, first_number_ + received_[from]++};
    }

    /// Since the last call. All ranks make it as a wait begins, and number later messages apart from earlier ones.
    Tally take_tally() {
        const std::scoped_lock lock{mutex_};
        sent_ = {};
        received_ = {};
        first_number_ += std::uint64_t{1} << 40;
        return std::exchange(tally_, {});
    }

private:
    static std::uint64_t signature(const Channel& from, int to) { return mix(TicketHash{}(from), hash_of(to)); }

    int rank_;
    std::mutex mutex_;
    std::unordered_map<Channel, std::uint64_t, TicketHash> sent_;
    std::unordered_map<Channel, std::uint64_t, TicketHash> received_;
    std::uint64_t first_number_ = 0;
    Tally tally_;
};

} // namespace yoke::mpi::detail
