#pragma once

/// @file
/// The interface behind every kind of worker. A backend supplies memory, in-order queues and events; Yoke decides
/// what is copied and evicted, which queue a task goes to, and which events order it.

#include <yoke/config.hpp>
#include <yoke/error.hpp>
#include <yoke/layout.hpp>
#include <yoke/worker.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

namespace yoke {

/// Keeps the classes below from being sliced.
class YOKE_API Interface {
public:
    Interface() = default;
    Interface(const Interface&) = delete;
    Interface& operator=(const Interface&) = delete;
    virtual ~Interface() = default;
};

/// A point in a queue. Yoke pools events, and records one again only after it is reached.
class YOKE_API Event : public Interface {
public:
    /// Whether all work before it has ended. Throws `DeviceError` if work since the queue's last event ended badly.
    virtual bool reached() = 0;
    /// The device's time from `start` to this event. Both are timed and reached, and may be on different queues,
    /// so it can be negative.
    [[nodiscard]] virtual double seconds_since(const Event& start) const = 0;
};

/// Where a copy goes: to the device, from it, from another device, or within it.
enum class Direction : std::uint8_t { upload, download, peer, local };

/// `height` rows of `width` bytes. The host's side is pinned. `to` equals `from` only for managed memory.
struct Copy {
    Direction direction;
    std::byte* to;
    const std::byte* from;
    std::size_t width;
    std::size_t height;
    std::size_t to_pitch;
    std::size_t from_pitch;
};

/// A task whose operands are on the device. It stays valid until an event recorded after it is reached.
class YOKE_API Launch : public Interface {
public:
    /// Calls the body, once and from any thread, with a pointer to the backend's context.
    /// An exception from the body fails the task.
    virtual void run(void* context) noexcept = 0;
    /// Fails the task with `error`, which whoever waits for its results gets.
    virtual void fail(std::exception_ptr error) noexcept = 0;
    /// Whether it has failed, or one of the tasks whose results it reads.
    [[nodiscard]] virtual bool has_failed() const = 0;
    /// Has `check` called after the task's work on the device has ended. If it throws, the task fails.
    virtual void when_done(std::function<void()> check) = 0;
};

/// Recorded tasks, with their operands on one device. Plays of one script never overlap.
class YOKE_API Script : public Interface {
public:
    [[nodiscard]] virtual std::size_t size() const = 0;
    /// Calls a task's body with a pointer to the backend's context, and throws what that throws.
    virtual void run(std::size_t index, void* context) = 0;
    /// The earlier tasks that a task has to follow.
    [[nodiscard]] virtual std::span<const std::uint32_t> predecessors(std::size_t index) const = 0;
    /// Whether a task's arguments may change between plays.
    [[nodiscard]] virtual bool varies(std::size_t index) const = 0;

    /// What the backend keeps to repeat the work without calling the bodies. Yoke drops it if operands have moved.
    std::unique_ptr<Interface> prepared;
};

/// Runs work in order, beside the device's other queues. One thread at a time uses it, and no call waits for the work.
class YOKE_API Queue : public Interface {
public:
    /// Has the task's body put its work in this queue.
    virtual void launch(Launch& task) = 0;
    /// Queues a transfer, whose memory stays valid until an event after it is reached.
    virtual void copy(const Copy& copy) = 0;
    /// Makes `event` stand for the end of the work queued so far.
    virtual void record(Event& event) = 0;
    /// Holds later work back until `event`, as last recorded on another queue of this device, is reached.
    virtual void wait_for(const Event& event) = 0;
};

/// What a queue will be given.
enum class QueueUse : std::uint8_t {
    compute,
    urgent_compute, ///< Should overtake `compute` work that has already been launched.
    transfer,
};

/// What a device knows about an address.
enum class Residence : std::uint8_t {
    unknown, ///< Pageable host memory, or another device's.
    pinned,  ///< Host memory that the device can copy directly.
    managed, ///< Usable at this address on both the host and the device.
    local,   ///< The device's own memory.
};

/// Something that runs tasks. One that is not a `Device` runs them on the thread itself, in host memory.
class YOKE_API Processor : public Interface {
public:
    /// Yoke fills in `id` and `node`, and lowers `memory` to the configured limit.
    [[nodiscard]] virtual WorkerInfo describe() const = 0;
    /// Called by each of Yoke's threads before it uses the processor.
    virtual void attach_thread() = 0;
    /// Called when a thread of the program stands in for the processor's own, and again when it stops.
    virtual void host_guest(bool /*arriving*/) {}
    /// Whether its thread would compete for a core with a thread that is submitting.
    [[nodiscard]] virtual bool shares_core_with_program() const { return false; }
};

/// A processor with memory of its own. Its members may be called concurrently.
class YOKE_API Device : public Processor {
public:
    /// A device has several queues at once, of each use.
    virtual std::unique_ptr<Queue> make_queue(QueueUse use) = 0;
    /// Only a `timed` event has to answer `Event::seconds_since`.
    virtual std::unique_ptr<Event> make_event(bool timed) = 0;

    /// Returns memory aligned to 256 bytes, or null if there is no room. Yoke asks for large slabs and divides
    /// them. It computes with the addresses but never dereferences them.
    virtual std::byte* allocate(std::size_t bytes) = 0;
    /// Frees what `allocate` returned.
    virtual void deallocate(std::byte* address) noexcept = 0;
    /// If not, each copy of some data is an allocation of its own, which Yoke keeps for the next of that size.
    [[nodiscard]] virtual bool allows_dividing() const { return true; }
    /// Says that the memory at `address` holds `part`, without its gaps, until another is placed over it. It is for
    /// devices that spread each array over several memories, and must not wait for their work.
    virtual void place(std::byte* /*address*/, const Part& /*part*/) {}

    /// A source of pinned host memory that may outlive the device. Wrap a slow one with `make_pool`. A device that
    /// copies from any memory returns `std::pmr::new_delete_resource()`.
    virtual std::shared_ptr<std::pmr::memory_resource> pinned_memory() = 0;
    /// What sort of memory the whole range is. Asked at each borrow, which it may refuse by throwing `UsageError`.
    [[nodiscard]] virtual Residence locate(const std::byte* address, std::size_t bytes) const = 0;
    /// Whether its queues take `Direction::peer` copies from `source`. Otherwise data goes through the host.
    [[nodiscard]] virtual bool copies_from(const Device& source) const = 0;

    /// Asked after an error: whether the device can do no more work, and its memory is gone. Yoke then disregards the
    /// outcome of all that is outstanding, but still waits for its events, which must be reached or throw.
    [[nodiscard]] virtual bool is_lost() { return false; }

    /// Does the work of a script as that of one task, whose body was given `context`.
    virtual void play(Script& script, void* context) {
        for (std::size_t index = 0; index < script.size(); ++index) script.run(index, context);
    }
};

/// Why a runtime lacks some workers of a kind, or all of them.
struct Absence {
    Kind kind;
    std::string reason;
};

/// Shows tasks in a vendor's profiler. Any thread may call it, and each thread's calls nest.
class YOKE_API Annotator : public Interface {
public:
    /// The calling thread starts on a task's body. `name` lasts as long as the process.
    virtual void begin(const std::string& name) noexcept = 0;
    virtual void end() noexcept = 0;
};

/// Finds the processors of one kind.
class YOKE_API Backend : public Interface {
public:
    /// Returns none where the hardware or its driver is absent. The CPU backend is opened last, and leaves a core
    /// for each of the `devices` opened before it.
    virtual std::vector<std::unique_ptr<Processor>> open(const Config& config, std::span<const WorkerInfo> devices) = 0;
    /// Whether it can drive the hardware of other backends. It is then opened after them, to see what they took.
    [[nodiscard]] virtual bool is_generic() const { return false; }
    /// What `open` left out of a runtime that has this `config` and these `workers`. It may take its time to find out.
    [[nodiscard]] virtual std::vector<Absence> absences(const Config& /*config*/,
                                                        std::span<const WorkerInfo> /*workers*/) const {
        return {};
    }
    /// Returns null unless such a profiler is watching the process. It gets the tasks of all workers.
    virtual std::unique_ptr<Annotator> make_annotator() { return nullptr; }
};

/// A thread-safe pool of blocks aligned to at most 256 bytes, which asks `source` only for large slabs.
YOKE_API std::shared_ptr<std::pmr::memory_resource> make_pool(std::unique_ptr<std::pmr::memory_resource> source);

/// Has every later `Runtime` open `backend`. A backend's library calls it when it is loaded.
YOKE_API void register_backend(std::shared_ptr<Backend> backend);

/// Asks all the backends of a runtime with this `config` why it has no more than these `workers`.
YOKE_API std::vector<Absence> find_absences(const Config& config, std::span<const WorkerInfo> workers);

} // namespace yoke
