#pragma once

#include "compiler.hpp"
#include "memory.hpp"
#include "signature.hpp"

#include "common/workspace.hpp"

namespace yoke::opencl {

/// What the queues of one device have in common.
struct Resources {
    Resources(const cl::Device& device, std::string cache_directory);

    Compiler& compiler;
    std::string cache_directory;
    DeviceBuffers buffers;
    /// Several threads upload pieces of one buffer, which only one queue at a time may change.
    cl::CommandQueue uploads;
    bool is_cpu;
    bool fails_markers; ///< The driver is known to fail a marker behind a command that ended badly.
    std::size_t compute_units;
};

/// The context of every task on one queue.
class QueueContext final : public Context {
public:
    QueueContext(Resources& resources, cl_command_queue queue) : resources_{&resources}, queue_{queue} {}

    void start_body() { workspace_.start_body(); }
    /// Has the next kernel's event stored in `timer`, unless other work may have gone on the queue before it.
    void time_next_kernel(std::shared_ptr<cl::Event> timer) { timer_ = std::move(timer); }
    /// Where the driver should put the event of a command that is to be watched. Null if there is no need.
    cl_event* watch_next() { return resources_->fails_markers ? nullptr : &watched_.emplace_back()(); }
    /// The commands since the last call. That of a refused one is null.
    std::vector<cl::Event> take_watched() { return std::exchange(watched_, {}); }

    [[nodiscard]] cl_context context() const override { return resources_->compiler.context()(); }
    [[nodiscard]] cl_device_id device() const override { return resources_->compiler.device()(); }
    [[nodiscard]] cl_command_queue queue() const override {
        timer_.reset();
        return queue_;
    }
    cl_program program(const Program& program) override { return build(program).program(); }
    [[nodiscard]] Location locate(const void* address) const override { return resources_->buffers.locate(address); }

    void enqueue(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) override;
    void watch(cl_event command) override { watched_.emplace_back(command, true); }
    void* workspace(std::size_t bytes) override;

    [[nodiscard]] bool is_cpu() const override { return resources_->is_cpu; }
    [[nodiscard]] std::size_t compute_units() const override { return resources_->compute_units; }
    std::size_t largest_group(const Kernel& kernel) override { return instance_of(kernel).largest_group; }

private:
    /// Setting a kernel's arguments is the one OpenCL call that is not thread-safe, so each queue has its own kernels.
    struct Instance {
        cl::Kernel kernel;
        std::vector<Parameter> parameters;
        std::size_t largest_group;
        /// Where each array argument was at the last launch. Most share a buffer, and setting one takes time.
        std::vector<std::optional<Location>> arrays;
        std::uint64_t generation; ///< Of the buffers, at that time.
    };

    struct FreeBuffer {
        DeviceBuffers* buffers;
        void operator()(std::byte* address) const { buffers->deallocate(address); }
    };
    using Block = std::unique_ptr<std::byte, FreeBuffer>;

    const BuiltProgram& build(const Program& program);
    Instance& instance_of(const Kernel& kernel);
    [[nodiscard]] cl_int set_arguments(Instance& instance, std::span<const Argument> arguments) const;

    Resources* resources_;
    cl_command_queue queue_;
    mutable std::shared_ptr<cl::Event> timer_;
    std::vector<cl::Event> watched_;
    std::map<std::tuple<const std::string*, const std::string*, const std::string*>, Instance> instances_;
    common::Workspace<Block> workspace_;
};

} // namespace yoke::opencl
