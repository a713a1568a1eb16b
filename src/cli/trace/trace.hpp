#pragma once

// A trace in memory. Ranks share each list, so an index means the same on all of them.

#include <yoke/detail/data.hpp>
#include <yoke/worker.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace yoke::cli {

using Index = std::uint32_t;
inline constexpr Index none = UINT32_MAX;

/// Whole nanoseconds. A double holds a hundred days of them exactly, and no sum of them overflows.
using Time = double;

struct Span {
    Time start = 0;
    Time end = 0;

    [[nodiscard]] Time length() const { return end - start; }
};

/// A list for each node, in two allocations.
template <class Item>
class Lists {
public:
    void add(Item item) { items_.push_back(item); }
    void end_list() { ends_.push_back(items_.size()); }

    std::span<const Item> operator[](std::size_t index) const {
        return std::span{items_}.subspan(ends_[index], ends_[index + 1] - ends_[index]);
    }

private:
    std::vector<Item> items_;
    std::vector<std::size_t> ends_{0};
};

struct Trace {
    struct Rank {
        Index number = 0;
        Index host = 0; ///< Its first memory.
        std::string scheduler;
        std::size_t window = 0;
        bool is_virtual = false;
        bool is_full = false; ///< Whether recording stopped at `end`, before the run did.
        Time end = 0;
        double lost_tasks = 0;
        std::vector<Span> waits;        ///< The program was blocked, for any reason.
        std::vector<Span> window_waits; ///< Those of them in which the window was full.
    };

    struct Worker {
        Index rank = 0;
        Index memory = 0;
        std::string name;
        std::string kind;
        std::string model;
        Rates rates;
    };

    struct Memory {
        struct Sample {
            Time time;
            double bytes;
        };
        struct Eviction {
            Time time;
            Index handle;
            double bytes;
        };

        Index rank = 0;
        std::string name;
        double capacity = 0; ///< 0 for a host.
        std::vector<Sample> use;
        std::vector<Eviction> evictions;
    };

    struct Handle {
        double bytes = 0;
        Index root = 0; ///< Itself, unless it is a part of another.
        bool is_borrowed = false;
    };

    enum class Role : std::uint8_t { task, send, receive, guard, join };
    enum class Outcome : std::uint8_t { done, failed, skipped };

    /// A node of the task graph.
    struct Node {
        Span span;
        Time submit = 0;
        Index id = 0; ///< As in the file, where it counts within the rank.
        Index rank = 0;
        Index name = 0;
        Index worker = none;
        Index kinds = 0; ///< Among `names`: the kinds of worker that it has implementations for, with spaces between.
        std::uint32_t stands_for = 1;
        int priority = 0;
        float flops = 0;
        Role role = Role::task;
        Outcome outcome = Outcome::done;
        bool is_pinned = false;
    };

    struct Operand {
        Index handle;
        Mode mode;
    };

    /// A worker's time on one task.
    struct Stint {
        Span span;
        Index node;
        Index worker;
    };

    struct Copy {
        Span span;
        Index from;
        Index to;
        Index handle;
        double bytes;
    };

    struct Message {
        Index send;
        Index receive;
        double bytes;
    };

    std::vector<Rank> ranks;
    std::vector<Worker> workers;
    std::vector<Memory> memories;
    std::vector<Handle> handles;
    std::vector<std::string> names;

    std::vector<Node> nodes;
    Lists<Index> after; ///< The nodes that each follows, all of which come before it.
    Lists<Operand> operands;
    std::vector<Stint> team_stints; ///< Of the workers that joined another's task.
    std::vector<Copy> copies;       ///< In order of start.
    std::vector<Message> messages;  ///< In order of `receive`.
    std::vector<Index> order;       ///< All nodes, each behind those that it follows or has a message from.
    std::string first_error;
    std::size_t untraced_ranks = 0;

    [[nodiscard]] bool is_host(Index memory) const { return ranks[memories[memory].rank].host == memory; }
    /// Those that a node receives.
    [[nodiscard]] std::span<const Message> messages_to(Index node) const;
    /// With the rank, if there are several.
    [[nodiscard]] std::string worker_name(Index worker) const;
    [[nodiscard]] std::string memory_name(Index memory) const;
};

} // namespace yoke::cli
