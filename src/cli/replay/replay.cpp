#include "replay/replay.hpp"

#include "replay/machine.hpp"

#include <yoke/runtime.hpp>

#include <algorithm>
#include <sstream>

namespace yoke::cli {
namespace {

struct NoState {};
void do_nothing(NoState& /*state*/, AnyViews /*operands*/) {}

struct SimulatedGpu {
    static constexpr Kind kind{"cuda"};
    using Context = void;
};

/// The implementations that a task can have in a simulation.
enum Code : std::uint8_t { cpu_code = 1, gpu_code = 2 };

Code code_for(std::string_view kind) {
    return runs_cpu_code(kind) ? cpu_code : gpu_code;
}

const DynamicCodelet<NoState>& codelet_with(unsigned codes) {
    static const struct Codelets {
        Codelets() {
            for (unsigned codes = 0; codes < by_codes.size(); ++codes) {
                if ((codes & cpu_code) != 0) by_codes.at(codes).add<cpu::Target, do_nothing>();
                if ((codes & gpu_code) != 0) by_codes.at(codes).add<SimulatedGpu, do_nothing>();
            }
        }
        std::array<DynamicCodelet<NoState>, 4> by_codes;
    } codelets;
    return codelets.by_codes.at(codes);
}

class Submitter {
public:
    Submitter(const Replay& replay, Runtime& rt)
        : replay_{replay}, trace_{replay.trace}, plan_{replay.plan}, rt_{rt}, data_(trace_.handles.size()),
          tokens_(trace_.nodes.size()) {}

    void submit(const ReplayPlan::Step& step) {
        if (step.wait == ReplayPlan::Wait::for_tasks) rt_.wait_for_tasks();
        if (step.wait == ReplayPlan::Wait::for_tasks_and_data) rt_.wait();

        const Trace::Node& node = trace_.nodes[step.node];
        DynamicTask<NoState> task{codelet_with(node.worker == none ? unsigned{cpu_code} : codes_of(node)), {}};
        task.set(Name{trace_.names[node.name]});
        node.worker == none ? task.set(Inline{}) : set_options(task, step.node);
        for (const Trace::Operand operand : trace_.operands[step.node]) {
            const bool cannot_commute = node.worker == none && operand.mode == Mode::commute;
            if (is_replayed(node, operand))
                task.add(data(operand.handle), cannot_commute ? Mode::read_write : operand.mode);
        }
        const std::vector<Handle> awaited = tokens_before(step.node);
        for (const Handle& token : awaited) task.add(token, Mode::read);
        if (plan_.last_follower[step.node] != none) task.add(tokens_[step.node] = rt_.token(), Mode::write);
        rt_.submit_dynamic(task);

        // Letting go of borrowed data would wait for it.
        for (const auto [handle, mode] : trace_.operands[step.node]) {
            if (plan_.last_user[handle] == step.node && !plan_.has_contents[handle]) data_[handle] = {};
        }
    }

private:
    unsigned codes_of(const Trace::Node& node) {
        const auto [entry, is_new] = listed_codes_.try_emplace(node.kinds, 0);
        if (is_new) {
            std::istringstream kinds{trace_.names[node.kinds]};
            for (std::string kind; kinds >> kind;) entry->second |= code_for(kind);
        }
        return entry->second | code_for(trace_.workers[node.worker].kind);
    }

    void set_options(DynamicTask<NoState>& task, Index index) const {
        const Trace::Node& node = trace_.nodes[index];
        const Trace::Worker& ran_on = trace_.workers[node.worker];
        task.set(Priority{node.priority});
        task.set(Flops{node.flops});
        if (node.is_pinned) {
            const auto same = std::ranges::find(rt_.workers(), ran_on.name, &WorkerInfo::name);
            if (same != rt_.workers().end()) task.set(OnWorker{same->id});
        }
        if (node.flops > 0 && !replay_.keeps_times) return;
        task.set(Duration{[&times = replay_.times, &node, index](const WorkerInfo& worker) {
            const auto traced = times.on(index, worker.kind.name());
            return traced || node.flops > 0 ? traced : times.own(index);
        }});
    }

    const Handle& data(Index handle) {
        if (data_[handle]) return data_[handle];
        const auto bytes = static_cast<std::size_t>(trace_.handles[handle].bytes);
        if (bytes == 0) return data_[handle] = rt_.token();
        if (!plan_.has_contents[handle]) return data_[handle] = rt_.vector<std::byte>(bytes);
        if (next_address_ > UINTPTR_MAX / 2) throw CapacityError{"the trace has more data than there are addresses"};
        // A simulation touches no data.
        const std::uintptr_t address = std::exchange(next_address_, next_address_ + bytes);
        return data_[handle] = rt_.borrow(std::span{reinterpret_cast<std::byte*>(address), bytes});
    }

    std::vector<Handle> tokens_before(Index node) {
        std::vector<Handle> awaited;
        for (const Index earlier : trace_.after[node]) {
            if (!tokens_[earlier] || is_implied(trace_, earlier, node)) continue;
            awaited.push_back(plan_.last_follower[earlier] == node ? std::exchange(tokens_[earlier], {})
                                                                   : tokens_[earlier]);
            if (awaited.size() == most_tokens) awaited = {joined(awaited)};
        }
        return awaited;
    }

    Handle joined(std::span<const Handle> tokens) {
        Handle all = rt_.token();
        DynamicTask<NoState> join{codelet_with(cpu_code), {}};
        join.set(Inline{});
        for (const Handle& token : tokens) join.add(token, Mode::read);
        join.add(all, Mode::write);
        rt_.submit_dynamic(join);
        return all;
    }

    static constexpr std::size_t most_tokens = 4096; ///< A task has room for only so many operands.

    const Replay& replay_;
    const Trace& trace_;
    const ReplayPlan& plan_;
    Runtime& rt_;
    std::vector<Handle> data_;   ///< By handle.
    std::vector<Handle> tokens_; ///< By node.
    std::map<Index, unsigned> listed_codes_;
    std::uintptr_t next_address_ = std::uintptr_t{1} << 60;
};

} // namespace

void Replay::run(Runtime& rt) const {
    Submitter submitter{*this, rt};
    for (const ReplayPlan::Step& step : plan.steps) submitter.submit(step);
    rt.wait();
}

} // namespace yoke::cli
