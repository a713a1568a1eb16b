// A task as policies see it.

#include "data/data_state.hpp"

#include <yoke/dynamic.hpp>
#include <yoke/scheduler.hpp>

namespace yoke {

std::string_view Task::name() const {
    return task_->codelet_name();
}

int Task::priority() const {
    return task_->priority;
}

double Task::flops() const {
    return task_->flops;
}

std::size_t Task::operand_count() const {
    return task_->operand_count;
}

Task::Operand Task::operand(std::size_t index) const {
    if (index >= operand_count()) throw UsageError{"the task has no such operand"};
    const detail::Operand operand = task_->operands()[index];
    return {{operand.data(), operand.data()->footprint}, operand.mode()};
}

std::vector<Task> Task::successors() const {
    const auto bodies =
        detail::Graph::descendants(*task_, [](const detail::Task& task) { return task.role != detail::Role::body; });
    std::vector<Task> successors;
    for (detail::Task* task : bodies) {
        if (task->role == detail::Role::body) successors.emplace_back(task);
    }
    return successors;
}

bool Task::is_restricted() const {
    return task_->rare && (task_->rare->worker || !task_->rare->allowed.empty());
}

bool Task::was_announced() const {
    return task_->has(detail::Trait::announced);
}

float& Task::note() const {
    return task_->note;
}

void Task::set_urgency(float urgency) const {
    task_->urgency = urgency > 0 ? urgency : 0;
}

void Task::write_back_results() const {
    task_->set(detail::Trait::writes_back);
}

void* detail::closure_of(const yoke::Task& task, const std::type_info& type) {
    const std::type_info* carried = task.get()->type->state_type;
    return carried && *carried == type ? task.get()->closure() : nullptr;
}

} // namespace yoke
