#include "runtime/devices/compute_streams.hpp"

#include "runtime/engine.hpp"

namespace yoke::detail {
namespace {

/// The rest are urgent.
constexpr std::size_t ordinary_streams = 6;
/// How many long kernels of one chain may queue in a stream.
constexpr std::uint64_t max_depth = 8;

/// What it costs the host to launch a kernel with an event of its own, and to learn of its end. Where launches are
/// slower still, the time goes on the device, and a shared event would only hold results back.
double seconds_to_launch_alone(const Rates& rates) {
    constexpr double driver_calls = 3;
    return std::clamp(driver_calls * rates.launch_seconds, 10e-6, 30e-6);
}

} // namespace

ComputeStreams::ComputeStreams(Engine& engine, const WorkerInfo& worker)
    : engine_{&engine}, worker_{worker.id}, events_{engine.hardware.device(worker), false},
      timed_events_{engine.hardware.device(worker), true}, lone_launch_seconds_{seconds_to_launch_alone(worker.rates)} {
    const QueueMaker make_queue{engine, worker};
    for (std::size_t index = 0; index < stream_count; ++index) {
        streams_[index].queue = make_queue(index < ordinary_streams ? QueueUse::compute : QueueUse::urgent_compute);
    }
}

void ComputeStreams::count_admitted(const Operation& kernel) {
    ++admitted_;
    admitted_seconds_ += kernel.predicted_seconds;
}

std::size_t ComputeStreams::busy_streams() const {
    return stream_count - static_cast<std::size_t>(std::ranges::count_if(streams_, &Stream::is_free));
}

void ComputeStreams::add(Operation& kernel) {
    waiting_.push(&kernel, kernel.priority);
    changed_ = true;
}

bool ComputeStreams::is_brief(const Operation& kernel) const {
    if (!kernel.timing || kernel.failed) return true;
    // One that has not been measured could be long, whatever its size suggests.
    if (!kernel.timing->is_measured()) return false;
    // A timing is the kernel's share of the device, and one with large operands takes longer than that when alone.
    // One with small operands measures a launch or two, with noise.
    constexpr std::size_t small_bytes = std::size_t{1} << 20;
    const double seconds = kernel.timing->seconds();
    return seconds < lone_launch_seconds_ ||
           (seconds < 2 * lone_launch_seconds_ && task_bytes(*kernel.task) < small_bytes);
}

/// A free urgent stream, if the kernel outranks the work in all the busy ordinary ones.
std::optional<std::size_t> ComputeStreams::urgent_stream(const Operation& kernel) const {
    bool overtakes = false;
    for (const Stream& stream : std::span{streams_}.first(ordinary_streams)) {
        if (stream.is_free()) continue;
        if (stream.flights.back().kernel().priority >= kernel.priority) return std::nullopt;
        overtakes = true;
    }
    return overtakes ? free_stream(ordinary_streams, stream_count) : std::nullopt;
}

std::optional<std::size_t> ComputeStreams::free_stream(std::size_t first, std::size_t last) const {
    for (std::size_t index = first; index < last; ++index) {
        if (streams_[index].is_free()) return index;
    }
    return std::nullopt;
}

ComputeStreams::Placement ComputeStreams::place(const Operation& kernel) const {
    if (!engine_->config.overlaps_kernels) return {0};
    std::size_t followed = 0;
    std::size_t first = 0;
    for (std::size_t index = stream_count; index-- > 0;) {
        if (kernel.after[index] <= streams_[index].ended) continue;
        ++followed;
        first = index;
    }
    if (is_brief(kernel)) {
        if (followed > 0) return {first};
        const auto clear =
            std::ranges::find_if(streams_, [](const Stream& stream) { return stream.last_long <= stream.ended; });
        if (clear == streams_.end()) return {std::nullopt, true};
        return {static_cast<std::size_t>(clear - streams_.begin())};
    }
    if (const auto urgent =
            followed <= 1 && (followed == 0 || first < ordinary_streams) ? urgent_stream(kernel) : std::nullopt)
        return {urgent};
    if (followed == 0) {
        const auto index = free_stream(0, ordinary_streams);
        return {index, !index};
    }
    const Stream& stream = streams_[first];
    if (followed == 1 && kernel.after[first] == stream.issued && stream.issued - stream.ended < max_depth)
        return {first};
    return {};
}

bool ComputeStreams::issue(std::vector<Operation*>& ready) {
    if (!std::exchange(changed_, false)) return false;
    bool issued = false;
    for (Operation* kernel : deferred_) waiting_.push(kernel, kernel->priority);
    deferred_.clear();

    while (!waiting_.empty()) {
        const Placement placement = place(*waiting_.top());
        // Letting others extend their chains would keep the streams from ever coming free for it.
        if (placement.lacks_stream) break;
        Operation& kernel = *waiting_.pop();
        if (placement.stream) {
            launch(kernel, *placement.stream, ready);
            issued = true;
        } else {
            deferred_.push_back(&kernel);
        }
    }
    // With streams to spare, a kernel waits for its predecessors on the device, which spares it the trip to the host.
    const auto spare = std::span{streams_}.first(ordinary_streams);
    if (waiting_.empty() && !deferred_.empty() && std::ranges::count_if(spare, &Stream::is_free) > 1) {
        Operation& kernel = *deferred_.front();
        deferred_.erase(deferred_.begin());
        launch(kernel, free_stream(0, ordinary_streams).value(), ready);
        issued = changed_ = true;
    }
    for (Stream& stream : streams_) mark(stream);
    return issued;
}

void ComputeStreams::launch(Operation& kernel, std::size_t index, std::vector<Operation*>& ready) {
    Stream& stream = streams_[index];
    const bool is_long = !is_brief(kernel);
    const bool is_timed = kernel.timing && kernel.timing->wants_sample(untimed_seconds_);
    if (is_long || is_timed) mark(stream); // the brief ones before it get an event of their own
    Flight& flight = stream.flights.emplace_back(*engine_, worker_, kernel);
    std::unique_ptr<Event> start;
    try {
        wait_for_predecessors(kernel, stream);
        if (is_timed) start = timed_events_.record(*stream.queue);
        flight.start(*stream.queue);
    } catch (...) {
        flight.fail(std::current_exception());
    }
    ++stream.issued;
    if (is_long) stream.last_long = stream.issued;
    if (is_long || start) mark(stream, std::move(start));

    engine_->coherence->issued(kernel, index, stream.issued, ready);
    std::erase_if(ready, [this](Operation* next) {
        if (next->type == Operation::Type::kernel) waiting_.push(next, next->priority);
        return next->type == Operation::Type::kernel;
    });
}

void ComputeStreams::wait_for_predecessors(const Operation& kernel, Stream& stream) {
    for (std::size_t index = 0; index < stream_count; ++index) {
        Stream& other = streams_[index];
        const std::uint64_t position = kernel.after[index];
        if (&other == &stream || position <= std::max(other.ended, stream.waited[index])) continue;
        if (position > other.marked) mark(other);
        const Marker& marker = *std::ranges::lower_bound(other.markers, position, {}, &Marker::position);
        if (marker.event) stream.queue->wait_for(*marker.event);
        stream.waited[index] = marker.position;
    }
}

void ComputeStreams::mark(Stream& stream, std::unique_ptr<Event> start) {
    if (stream.marked == stream.issued) return;
    Marker& marker = stream.markers.emplace_back(Marker{stream.issued, nullptr, std::move(start), busy_streams()});
    stream.marked = stream.issued;
    try {
        marker.event = (marker.start ? timed_events_ : events_).record(*stream.queue);
    } catch (...) {
        fail_up_to(stream, marker.position);
    }
}

/// Call it in a handler. The device does not say which kernel was at fault, so all that had not ended fail.
void ComputeStreams::fail_up_to(Stream& stream, std::uint64_t position) {
    for (std::uint64_t next = stream.ended + 1; next <= position; ++next)
        stream.at(next).fail(std::current_exception());
}

bool ComputeStreams::poll(Stream& stream) {
    const std::uint64_t before = stream.ended;
    for (; !stream.markers.empty(); stream.markers.pop_front()) {
        Marker& marker = stream.markers.front();
        try {
            if (marker.event && !marker.event->reached()) break;
            const Operation& kernel = stream.at(marker.position).kernel();
            if (marker.start && !kernel.failed) {
                // Kernels that ran side by side shared the device.
                const double sharers = static_cast<double>(marker.sharers + busy_streams()) / 2;
                engine_->costs.learn(*kernel.timing, worker_, marker.event->seconds_since(*marker.start) / sharers);
            }
        } catch (...) {
            fail_up_to(stream, marker.position);
        }
        stream.ended = marker.position;
        (marker.start ? timed_events_ : events_).give_back(std::move(marker.event));
        timed_events_.give_back(std::move(marker.start));
    }
    return stream.ended != before;
}

bool ComputeStreams::retire(Thread& thread, std::vector<Coherence::Arrival>& arrivals) {
    bool ended = false;
    for (Stream& stream : streams_) ended = poll(stream) || ended;
    if (!ended) return false;
    changed_ = true;

    const auto may_land = [this](const Stream& stream) {
        return stream.retired < stream.ended && std::ranges::equal(stream.flights.front().kernel().after, streams_,
                                                                   std::less_equal{}, {}, &Stream::retired);
    };
    for (bool landed = true; std::exchange(landed, false);) {
        for (Stream& stream : streams_) {
            for (; may_land(stream); landed = true) {
                admitted_seconds_ =
                    --admitted_ == 0 ? 0 : admitted_seconds_ - stream.flights.front().kernel().predicted_seconds;
                stream.flights.front().land(thread, arrivals);
                stream.flights.pop_front();
                ++stream.retired;
            }
        }
    }
    return true;
}

} // namespace yoke::detail
