#include <starpu.h>

namespace {

void link_between(starpu_task_list& list, starpu_task* before, starpu_task* task, starpu_task* after) {
    task->prev = before;
    task->next = after;
    (before ? before->next : list.head) = task;
    (after ? after->prev : list.tail) = task;
}

starpu_task* take_out(starpu_task_list* list, starpu_task* task) {
    if (task) starpu_task_list_erase(list, task);
    return task;
}

} // namespace

void starpu_task_list_init(starpu_task_list* list) {
    *list = {};
}

int starpu_task_list_empty(const starpu_task_list* list) {
    return list->head == nullptr;
}

void starpu_task_list_push_front(starpu_task_list* list, starpu_task* task) {
    link_between(*list, nullptr, task, list->head);
}

void starpu_task_list_push_back(starpu_task_list* list, starpu_task* task) {
    link_between(*list, list->tail, task, nullptr);
}

void starpu_task_list_erase(starpu_task_list* list, starpu_task* task) {
    (task->prev ? task->prev->next : list->head) = task->next;
    (task->next ? task->next->prev : list->tail) = task->prev;
    task->prev = task->next = nullptr;
}

starpu_task* starpu_task_list_pop_front(starpu_task_list* list) {
    return take_out(list, list->head);
}

starpu_task* starpu_task_list_pop_back(starpu_task_list* list) {
    return take_out(list, list->tail);
}

starpu_task* starpu_task_list_begin(const starpu_task_list* list) {
    return list->head;
}

starpu_task* starpu_task_list_end(const starpu_task_list* /*list*/) {
    return nullptr;
}

starpu_task* starpu_task_list_next(const starpu_task* task) {
    return task->next;
}
