// A policy in a shared library, for YOKE_SCHED to load.

#include <yoke/scheduler.hpp>

namespace {

class LastWorker final : public yoke::Scheduler {
public:
    explicit LastWorker(yoke::Machine& machine) : last_{machine.workers().back().id} {}

    yoke::Route push(yoke::Task /*task*/, std::optional<yoke::WorkerId> /*origin*/) override {
        return yoke::Route::hand_to(last_);
    }
    yoke::Task pop(yoke::WorkerId /*worker*/) override { return {}; }

private:
    yoke::WorkerId last_;
};

} // namespace

YOKE_EXPORT_POLICY(LastWorker)
