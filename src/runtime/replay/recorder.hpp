#pragma once

#include "runtime/replay/tape.hpp"

#include <unordered_map>

namespace yoke::detail {

/// While it lives, takes the tasks that its thread submits, and puts them on a tape in place of running them.
class Recorder {
public:
    Recorder(Thread& thread, const DataPointer& turn);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder() { active_recorder = outer_; }

    /// The one that takes what the calling code submits. A callback that runs during a recording is no part of it.
    static Recorder* current() {
        return active_recorder && active_recorder->thread_->depth == active_recorder->depth_ ? active_recorder
                                                                                             : nullptr;
    }

    /// Takes a new task. If it throws, the task is still the caller's.
    void add(Thread& thread, Task& task);
    void hold(const DataPointer& data) { handles_.try_emplace(data.get(), data); }
    const void* bind(Tape::Cell cell);

    std::shared_ptr<Tape> finish();
    [[nodiscard]] std::vector<DataPointer> handles() const;

private:
    struct Use {
        AccessHistory history;
        std::size_t position; ///< Among the stretch's operands.
        const Task* first_user;
    };
    /// How the stretch uses a root and its descendants.
    struct Family {
        const Partition* level;
        bool mixes_levels = false;
        bool written = false;

        void add(Operand operand);
    };

    void check(Thread& thread, Task& task) const;
    [[nodiscard]] bool needs_step_before(Task& task) const;
    void use(Task& task, Operand operand);
    void end_stretch();

    Recorder* outer_ = active_recorder; ///< One that was under way when a callback began this one.
    Thread* thread_;
    unsigned depth_;
    std::unordered_map<const DataState*, DataPointer> handles_;
    std::shared_ptr<Tape> tape_;
    bool next_varies_ = false;

    Stretch* stretch_ = nullptr; ///< The one that is being recorded; the maps below are about it.
    std::unordered_map<const DataState*, Use> uses_;
    std::unordered_map<const DataState*, Family> families_;
    std::unordered_map<const Task*, std::uint32_t> positions_;
};

/// Throws `UsageError` during a recording, whose tasks have not run. `what` names the call.
void refuse_while_recording(std::string_view what);

} // namespace yoke::detail
