#pragma once

// Recorded tasks, and running them again.

#include "runtime/thread.hpp"

#include <deque>

namespace yoke::detail {

class FusedStretch;

/// Recorded tasks with no partition or reduction step among them, so that to other tasks they can look like one.
struct Stretch {
    struct Member {
        Task* task;
        std::vector<std::uint32_t> predecessors; ///< Positions in `members`.
        bool varies;                             ///< It takes a parameter.
    };
    struct Announcement {
        Task* task;
        std::vector<Task*> predecessors;
    };

    std::vector<Member> members;
    std::vector<Operand> operands; ///< Each handle once, with what all its uses amount to.

    std::shared_ptr<FusedStretch> fused; ///< If they run as one task on a device.
    // Otherwise, or once that device is lost:
    std::once_flag wired;
    std::vector<Task*> roots;
    std::vector<Announcement> announcements;
    Task* exit = nullptr; ///< Follows them all.
};

/// Owns recorded tasks. Each replay holds it, and replays never overlap, so one set of tasks serves them all.
class Tape : public std::enable_shared_from_this<Tape> {
public:
    struct Cell {
        std::shared_ptr<const void> source; ///< What the program sets.
        std::shared_ptr<void> value;        ///< What tasks read.
        std::size_t bytes;
    };
    /// The values of all cells, one after another.
    using Values = std::vector<std::byte>;

    /// Every replay writes `turn`. The recording keeps it alive, as it does all operands.
    Tape(std::shared_ptr<Engine> engine, DataState& turn) : engine_{std::move(engine)}, turn_{&turn} {}
    Tape(const Tape&) = delete;
    Tape& operator=(const Tape&) = delete;
    ~Tape();

    /// Makes the stretch, whose members are all there, ready to be replayed.
    void complete(Thread& thread, Stretch& stretch);
    void replay(Thread& thread);
    void set_cells(const Values& values);

    std::deque<Stretch> stretches;
    std::vector<Cell> cells;

private:
    void check_contents() const;
    void wire(Thread& thread, Stretch& stretch);
    void submit_gate(Thread& thread, Stretch& stretch, const Values& values);

    std::shared_ptr<Engine> engine_;
    DataState* turn_;
};

/// The `Task::epoch` that the task's failure is reported with.
inline std::uint32_t epoch_of(const Task& task) {
    return task.has(Trait::recorded) ? task.exit->epoch : task.epoch;
}

/// Undoes what running has changed in a recorded task, other than in its place in the graph.
void rewind(Task& task);

} // namespace yoke::detail
