#include "sched/cost_model.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

namespace yoke::detail {
namespace {

/// Keeps three bits of the mantissa, so that sizes within about a tenth of each other share a record.
float coarsen(float value) {
    constexpr std::uint32_t dropped = (1U << 20) - 1;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & ~dropped);
}

} // namespace

void Timing::record(double seconds) {
    const std::uint32_t earlier = samples_.load(std::memory_order_relaxed);
    const double known = this->seconds();
    // Interference only ever slows a run down, so a fast sample counts at once and a slow one by little.
    const double estimate = earlier == 0 || seconds < known ? seconds : known + 0.05 * std::min(seconds - known, known);
    seconds_.store(static_cast<float>(estimate), std::memory_order_relaxed);
    if (earlier < trusted_after) samples_.store(earlier + 1, std::memory_order_relaxed);
}

bool Timing::wants_sample() {
    constexpr std::uint32_t first_runs = 4;
    constexpr double seconds_between_samples = 2e-3;
    const std::uint32_t runs = runs_.load(std::memory_order_relaxed) + 1;
    const bool due = runs > first_runs && is_measured() && (runs - first_runs) * seconds() >= seconds_between_samples;
    runs_.store(due ? first_runs : runs, std::memory_order_relaxed);
    return runs <= first_runs || due;
}

Footprint::Footprint(const void* codelet, const void* name, std::size_t implementations, float flops, float bytes)
    : codelet{codelet}, name{name}, implementations{implementations}, flops{flops > 0 ? coarsen(flops) : 0},
      bytes{coarsen(bytes)} {}

CostModel::CostModel(std::span<const WorkerInfo> workers) {
    std::map<std::pair<std::string_view, std::string>, std::size_t> models;
    for (const WorkerInfo& worker : workers) {
        const auto [model, is_new] = models.try_emplace({worker.kind.name(), worker.model}, rates_.size());
        if (is_new) rates_.push_back(worker.rates);
        model_of_.push_back(model->second);
    }
}

CostRecord& CostModel::find(const Footprint& footprint) {
    {
        const std::shared_lock lock{mutex_};
        if (const auto found = records_.find(footprint); found != records_.end()) return found->second;
    }
    CostRecord record{footprint, std::vector<Timing>(rates_.size() * footprint.implementations)};
    const std::scoped_lock lock{mutex_};
    return records_.try_emplace(footprint, std::move(record)).first->second;
}

Timing& CostModel::timing(CostRecord& record, WorkerId worker, unsigned implementation) const {
    return record.timings[model_of_[worker] * record.footprint.implementations + implementation];
}

unsigned CostModel::choose(CostRecord& record, WorkerId worker, std::uint32_t implementations) const {
    auto best = static_cast<unsigned>(std::countr_zero(implementations));
    for (; implementations != 0; implementations &= implementations - 1) {
        const auto index = static_cast<unsigned>(std::countr_zero(implementations));
        const Timing& candidate = timing(record, worker, index);
        if (!candidate.is_measured()) return index;
        if (candidate.seconds() < timing(record, worker, best).seconds()) best = index;
    }
    return best;
}

double CostModel::predict(CostRecord& record, WorkerId worker, unsigned implementation) const {
    if (const Timing& known = timing(record, worker, implementation); known.is_measured()) return known.seconds();
    const Rates& rates = rates_[model_of_[worker]];
    const double flops = record.footprint.flops > 0 ? record.footprint.flops : infer_flops(record);
    const auto time = [](double amount, double rate) { return rate > 0 ? amount / rate : 0; };
    return rates.launch_seconds + std::max(time(flops, rates.flops), time(record.footprint.bytes, rates.memory_bytes));
}

/// With no hint, a measurement on other hardware says how much work there is.
double CostModel::infer_flops(const CostRecord& record) const {
    constexpr double launches_of_noise = 4;
    for (std::size_t index = 0; index < record.timings.size(); ++index) {
        if (!record.timings[index].is_measured()) continue;
        const Rates& rates = rates_[index / record.footprint.implementations];
        return std::max(0.0, record.timings[index].seconds() - launches_of_noise * rates.launch_seconds) * rates.flops;
    }
    return 0;
}

} // namespace yoke::detail
