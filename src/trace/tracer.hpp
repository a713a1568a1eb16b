#pragma once

#include "trace/log.hpp"
#include "trace/totals.hpp"

#include <yoke/trace.hpp>

#include <deque>

namespace yoke {
struct Statistics;
}

namespace yoke::trace {

class Tracer;

/// What one thread keeps for a tracer.
struct alignas(detail::cache_line) Probe {
    Probe(Tracer& owner, Arena* arena) : tracer{owner}, log{arena} {}

    Tracer& tracer;
    Log log;
    detail::Tally runs; ///< The records of tasks' ends that the log has been given, whether or not it had room.
    Totals totals;
};

/// Observes one runtime: it keeps the trace and the timed counters, and tells a vendor's profiler. Any thread may
/// call it.
class Tracer {
public:
    /// Throws `ConfigError` if the trace could not be written. `config` and `workers` must outlive it.
    Tracer(const Config& config, std::span<const WorkerInfo> workers, std::function<double()> virtual_seconds,
           std::unique_ptr<Annotator> annotator);

    Probe& add_probe();
    [[nodiscard]] const Clock& clock() const { return clock_; }
    [[nodiscard]] Annotator* annotator() const { return annotator_.get(); }
    /// Whether there is a trace, paused or not.
    [[nodiscard]] bool has_trace() const { return arena_.has_value(); }
    /// Relaxed: a program that needs the order has it by its own calls.
    [[nodiscard]] bool is_recording() const { return is_recording_.load(std::memory_order_relaxed); }
    /// `probe` is the calling thread's.
    void set_recording(Probe& probe, bool enabled);
    void add_to(Statistics& statistics) const;

    [[nodiscard]] const std::string& path() const { return path_; }
    /// Changes where `finish` writes, and undoes `mark_shared`.
    void divert(std::string path);
    /// Writes what there is so far. Between this part and the closing go those that `add_others` gives.
    void write(const TracePart& part, const std::function<void(const TextSink&)>& add_others = {}) const;
    /// Gives `sink` this runtime's part alone.
    void write_part(const TracePart& part, const TextSink& sink) const;
    /// Says that the trace so far is going into a file that several runtimes share.
    void mark_shared() { runs_shared_ = runs(); }
    /// Writes the trace unless all its tasks are in a shared file. Prints an error in place of throwing.
    void finish();

private:
    [[nodiscard]] std::vector<const Probe*> probes() const;
    [[nodiscard]] std::uint64_t runs() const;

    const Config* config_;
    std::span<const WorkerInfo> workers_;
    bool is_virtual_;
    std::unique_ptr<Annotator> annotator_;
    std::string path_;
    std::optional<Arena> arena_;
    std::atomic<bool> is_recording_{false};
    Clock clock_;

    alignas(detail::cache_line) mutable std::mutex mutex_;
    std::string final_path_;
    std::deque<Probe> probes_;
    std::atomic<std::uint64_t> runs_shared_{UINT64_MAX};
};

} // namespace yoke::trace
