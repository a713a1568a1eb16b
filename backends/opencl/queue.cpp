#include "queue.hpp"

namespace yoke::opencl {
namespace {

using Triple = std::array<std::size_t, 3>;

/// One row, if there are no gaps between the rows.
Copy flattened(Copy copy) {
    if (copy.to_pitch != copy.width || copy.from_pitch != copy.width) return copy;
    copy.width *= std::exchange(copy.height, 1);
    return copy;
}

cl_ulong nanoseconds_at(const cl::Event& command, cl_profiling_info moment) {
    cl_ulong time = 0;
    check(command.getProfilingInfo(moment, &time), "timing OpenCL work");
    return time;
}

/// Throws `DeviceError` if it ended badly.
bool has_ended(const cl::Event& command) {
    cl_int status = CL_COMPLETE;
    check(command.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &status), "querying an OpenCL event");
    if (status < 0) check(status, "work on an OpenCL device");
    return status == CL_COMPLETE;
}

} // namespace

bool OpenclEvent::reached() {
    if (!has_ended(marker)) return false;
    for (const cl::Event& command : std::exchange(watched, {})) {
        if (command()) has_ended(command);
    }
    // Only a wait makes the results visible to the host and to other queues. This one returns at once.
    check(marker.wait(), "work on an OpenCL device");
    return true;
}

double OpenclEvent::seconds_since(const Event& start) const {
    const auto& first = static_cast<const OpenclEvent&>(start);
    const cl::Event& kernel = *first.next_kernel;
    const cl_ulong from = kernel() ? nanoseconds_at(kernel, CL_PROFILING_COMMAND_START)
                                   : nanoseconds_at(first.marker, CL_PROFILING_COMMAND_END);
    return static_cast<double>(static_cast<cl_long>(nanoseconds_at(marker, CL_PROFILING_COMMAND_END) - from)) * 1e-9;
}

OpenclQueue::OpenclQueue(Resources& resources)
    : queue_{open_queue(resources.compiler.context(), resources.compiler.device(), CL_QUEUE_PROFILING_ENABLE)},
      uploads_{&resources.uploads}, context_{resources, queue_()} {}

OpenclQueue::~OpenclQueue() {
    current_->finish();
}

void OpenclQueue::go_on(const cl::CommandQueue& next) {
    if (current_ == &next) return;
    std::vector<cl::Event> so_far(1);
    check(current_->enqueueMarkerWithWaitList(nullptr, so_far.data()), "recording an OpenCL event");
    check(current_->flush(), "flushing an OpenCL queue");
    check(next.enqueueBarrierWithWaitList(&so_far), "waiting for an OpenCL event");
    current_ = &next;
}

void OpenclQueue::launch(Launch& task) {
    go_on(queue_);
    context_.start_body();
    task.run(static_cast<Context*>(&context_));
}

void OpenclQueue::copy(const Copy& copy) {
    if (copy.width == 0 || copy.height == 0) return;
    context_.time_next_kernel(nullptr);
    go_on(copy.direction == Direction::upload ? *uploads_ : queue_);
    switch (copy.direction) {
    case Direction::upload: return check(upload(flattened(copy)), "an upload to an OpenCL device");
    case Direction::download: return check(download(flattened(copy)), "a download from an OpenCL device");
    case Direction::local:
    case Direction::peer: return check(copy_locally(flattened(copy)), "a copy on an OpenCL device");
    }
}

cl_int OpenclQueue::upload(const Copy& copy) {
    const Location to = context_.locate(copy.to);
    if (copy.height == 1) {
        return clEnqueueWriteBuffer((*uploads_)(), to.buffer, CL_FALSE, to.offset, copy.width, copy.from, 0, nullptr,
                                    context_.watch_next());
    }
    return clEnqueueWriteBufferRect((*uploads_)(), to.buffer, CL_FALSE, Triple{to.offset}.data(), Triple{}.data(),
                                    Triple{copy.width, copy.height, 1}.data(), copy.to_pitch, 0, copy.from_pitch, 0,
                                    copy.from, 0, nullptr, context_.watch_next());
}

cl_int OpenclQueue::download(const Copy& copy) {
    const Location from = context_.locate(copy.from);
    if (copy.height == 1) {
        return clEnqueueReadBuffer(queue_(), from.buffer, CL_FALSE, from.offset, copy.width, copy.to, 0, nullptr,
                                   context_.watch_next());
    }
    return clEnqueueReadBufferRect(queue_(), from.buffer, CL_FALSE, Triple{from.offset}.data(), Triple{}.data(),
                                   Triple{copy.width, copy.height, 1}.data(), copy.from_pitch, 0, copy.to_pitch, 0,
                                   copy.to, 0, nullptr, context_.watch_next());
}

/// Copies on the device are packed, so this is nearly always one row. A rectangle within one buffer could not have
/// two pitches.
cl_int OpenclQueue::copy_locally(const Copy& copy) {
    const Location to = context_.locate(copy.to);
    const Location from = context_.locate(copy.from);
    cl_int status = CL_SUCCESS;
    for (std::size_t row = 0; row < copy.height && status == CL_SUCCESS; ++row) {
        status = clEnqueueCopyBuffer(queue_(), from.buffer, to.buffer, from.offset + row * copy.from_pitch,
                                     to.offset + row * copy.to_pitch, copy.width, 0, nullptr, context_.watch_next());
    }
    return status;
}

void OpenclQueue::record(Event& event) {
    auto& own = static_cast<OpenclEvent&>(event);
    if (own.timed) own.next_kernel = std::make_shared<cl::Event>();
    context_.time_next_kernel(own.next_kernel);
    check(current_->enqueueMarkerWithWaitList(nullptr, &own.marker), "recording an OpenCL event");
    // Neither polling the event nor waiting for it on another queue makes the driver start the work.
    check(current_->flush(), "flushing an OpenCL queue");
    own.watched = context_.take_watched();
}

void OpenclQueue::wait_for(const Event& event) {
    go_on(queue_); // so as not to hold up the uploads of others
    check(clEnqueueBarrierWithWaitList(queue_(), 1, &static_cast<const OpenclEvent&>(event).marker(), nullptr),
          "waiting for an OpenCL event");
}

} // namespace yoke::opencl
