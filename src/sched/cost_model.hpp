#pragma once

#include <yoke/worker.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>
#include <span>
#include <vector>

namespace yoke::detail {

/// How long one implementation takes on one model of hardware. Racing updates may lose a sample, so all is relaxed.
class Timing {
public:
    void record(double seconds);
    [[nodiscard]] bool is_measured() const { return samples_.load(std::memory_order_relaxed) >= trusted_after; }
    [[nodiscard]] double seconds() const { return seconds_.load(std::memory_order_relaxed); }
    /// Counts a run, and says whether to time it: each of the first few, then a share that costs little.
    bool wants_sample();

private:
    /// The first run pays for loading code and filling caches.
    static constexpr std::uint32_t trusted_after = 2;

    std::atomic<float> seconds_{0};
    std::atomic<std::uint32_t> samples_{0};
    std::atomic<std::uint32_t> runs_{0};
};

/// What makes tasks alike: their codelet, and about the same flops and bytes.
struct Footprint {
    Footprint(const void* codelet, const void* name, std::size_t implementations, float flops, float bytes);

    const void* codelet;
    const void* name;
    std::size_t implementations;
    float flops;
    float bytes;

    auto operator<=>(const Footprint&) const = default;
};

/// The timings of all tasks with one footprint.
struct CostRecord {
    Footprint footprint;
    std::vector<Timing> timings; ///< By model of hardware, then by implementation.
};

/// Predicts run times: from nominal rates at first, then from real runs.
class CostModel {
public:
    explicit CostModel(std::span<const WorkerInfo> workers);

    /// The record lives as long as the model.
    CostRecord& find(const Footprint& footprint);
    Timing& timing(CostRecord& record, WorkerId worker, unsigned implementation) const;

    /// Of the implementations in the mask, one that has not been measured, or else the fastest.
    [[nodiscard]] unsigned choose(CostRecord& record, WorkerId worker, std::uint32_t implementations) const;
    [[nodiscard]] double predict(CostRecord& record, WorkerId worker, unsigned implementation) const;

private:
    [[nodiscard]] double infer_flops(const CostRecord& record) const;

    std::vector<Rates> rates_;          ///< By model.
    std::vector<std::size_t> model_of_; ///< By worker.
    std::shared_mutex mutex_;
    std::map<Footprint, CostRecord> records_;
};

} // namespace yoke::detail
