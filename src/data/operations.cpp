#include "data/operations.hpp"

namespace yoke::detail {
namespace {

bool share_streams(const Operation& a, const Operation& b) {
    return a.type == Operation::Type::kernel && b.type == Operation::Type::kernel && a.device == b.device &&
           !b.is_tentative;
}

void follow_in_stream(const Operation& issued, Operation& later) {
    later.after[issued.stream] = std::max(later.after[issued.stream], issued.position);
}

} // namespace

Operation& OperationGraph::create(Operation::Type type, NodeId device, std::int64_t priority) {
    Operation& operation = cache_.take();
    operation.type = type;
    operation.device = device;
    operation.priority = priority;
    operation.serial = ++last_serial_;
    operation.blockers = 1;
    operation.failed.store(false, std::memory_order_relaxed); // no other thread can see it yet
    operation.position = 0;
    operation.after = {};
    operation.is_tentative = operation.is_rescued = false;
    return operation;
}

void OperationGraph::connect(OperationRef from, Operation& to, bool carries_data) {
    Operation* earlier = from.get();
    if (!earlier || earlier == &to) return;
    const bool blocks = !share_streams(*earlier, to) || earlier->position == 0;
    if (blocks) {
        ++to.blockers;
    } else {
        follow_in_stream(*earlier, to);
    }
    earlier->successors.push_back({&to, carries_data, blocks});
    if (carries_data && earlier->failure) fail(to, earlier->failure);
}

void OperationGraph::issued(Operation& kernel, std::size_t stream, std::uint64_t position) {
    kernel.stream = stream;
    kernel.position = position;
    for (Operation::Edge& edge : kernel.successors) {
        if (!share_streams(kernel, *edge.to)) continue;
        follow_in_stream(kernel, *edge.to);
        edge.blocks = false;
        unblock(*edge.to);
    }
}

void OperationGraph::fail(Operation& operation, const FailurePointer& failure) {
    for (std::vector<Operation*> doomed{&operation}; !doomed.empty();) {
        Operation& next = *doomed.back();
        doomed.pop_back();
        if (next.failure) continue;
        next.failure = failure;
        next.failed = true;
        for (const Operation::Edge edge : next.successors) {
            if (edge.carries_data) doomed.push_back(edge.to);
        }
    }
}

void OperationGraph::retire(Operation& operation) {
    operation.serial = 0;
    for (const Operation::Edge edge : operation.successors) {
        if (edge.blocks) unblock(*edge.to);
    }
    operation.successors.clear();
    operation.uses.clear();
    operation.bindings.clear();
    operation.failure.reset();
    cache_.give(operation);
}

OperationRef OperationGraph::find(const std::function<bool(const Operation&)>& matches) {
    OperationRef found;
    pool_.for_each([&](Operation& operation) {
        if (operation.serial != 0 && matches(operation)) found = OperationRef::to(operation);
    });
    return found;
}

void OperationGraph::unblock(Operation& operation) {
    if (--operation.blockers == 0) on_ready_(operation);
}

} // namespace yoke::detail
