#pragma once

#include "context.hpp"

namespace yoke::opencl {

class OpenclEvent final : public Event {
public:
    explicit OpenclEvent(bool timed) : timed{timed} {}

    bool reached() override;
    [[nodiscard]] double seconds_since(const Event& start) const override;

    bool timed;
    cl::Event marker; ///< OpenCL makes a new one each time it is recorded.
    /// The commands since the last marker. OpenCL does not require a marker to fail because they did.
    std::vector<cl::Event> watched;
    /// If it is timed, the kernel right behind it. A duration counts from that kernel's start, because until then the
    /// device only waits for the host to build and enqueue it.
    std::shared_ptr<cl::Event> next_kernel;
};

class OpenclQueue final : public Queue {
public:
    explicit OpenclQueue(Resources& resources);
    ~OpenclQueue() override;

    void launch(Launch& task) override;
    void copy(const Copy& copy) override;
    void record(Event& event) override;
    void wait_for(const Event& event) override;

private:
    /// Has later work go on `next`, behind the work so far.
    void go_on(const cl::CommandQueue& next);
    cl_int upload(const Copy& copy);
    cl_int download(const Copy& copy);
    cl_int copy_locally(const Copy& copy);

    cl::CommandQueue queue_;
    const cl::CommandQueue* uploads_;
    const cl::CommandQueue* current_ = &queue_; ///< Whichever of the two has the latest work.
    QueueContext context_;
};

} // namespace yoke::opencl
