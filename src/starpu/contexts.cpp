#include "contexts.hpp"

#include "session.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <set>

namespace yoke::starpu {
namespace {

struct Contexts {
    struct Context {
        std::set<WorkerId> workers;
        unsigned inheritor = 0;
    };

    Context& at(unsigned id) {
        const auto found = by_id.find(id);
        if (found == by_id.end()) throw UsageError{fmt::format("no scheduling context {} has been created", id)};
        return found->second;
    }

    std::mutex mutex;
    std::map<unsigned, Context> by_id;
    unsigned last_id = 0;
};

Contexts& contexts() {
    static auto& all = *new Contexts; // never destroyed, as tasks may run while the process exits
    return all;
}

auto with_contexts(const auto& use) {
    const std::scoped_lock lock{contexts().mutex};
    return use(contexts());
}

} // namespace

bool context_has(unsigned context, WorkerId worker) {
    return context == 0 || with_contexts([&](Contexts& all) {
               return !all.by_id.contains(context) || all.at(context).workers.contains(worker);
           });
}

void forget_contexts() {
    with_contexts([](Contexts& all) { all.by_id.clear(); });
}

} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

unsigned starpu_sched_ctx_create(int* workerids, int nworkers, const char* /*name*/, ...) {
    return or_abort([&] {
        std::set<WorkerId> workers;
        for (int index = 0; index < (nworkers < 0 ? std::ssize(session().workers) : nworkers); ++index) {
            workers.insert(session().worker(nworkers < 0 ? index : workerids[index]).info.id);
        }
        return with_contexts([&](Contexts& all) {
            all.by_id[++all.last_id].workers = workers;
            return all.last_id;
        });
    });
}

void starpu_sched_ctx_delete(unsigned sched_ctx_id) {
    STARPU_CHECK_RETURN_VALUE(starpu_task_wait_for_all(), "starpu_sched_ctx_delete");
    or_abort([&] {
        with_contexts([&](Contexts& all) {
            Contexts::Context& deleted = all.at(sched_ctx_id);
            if (all.by_id.contains(deleted.inheritor)) all.at(deleted.inheritor).workers.merge(deleted.workers);
            all.by_id.erase(sched_ctx_id);
        });
    });
}

void starpu_sched_ctx_set_inheritor(unsigned sched_ctx_id, unsigned inheritor) {
    or_abort([&] { with_contexts([&](Contexts& all) { all.at(sched_ctx_id).inheritor = inheritor; }); });
}

void starpu_sched_ctx_set_context(unsigned* sched_ctx_id) {
    current_context = *sched_ctx_id;
}
