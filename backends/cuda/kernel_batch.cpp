#include "kernel_batch.hpp"

#include <algorithm>
#include <bit>

namespace yoke::cuda {
namespace {

// A chain's length is a power of two, so that few are ever built.
constexpr std::size_t shortest_chain = 8;
constexpr std::size_t longest_chain = 64;

} // namespace

void KernelBatch::add(Launch& task, cudaKernel_t kernel, const Grid& grid,
                      std::span<const std::span<const std::byte>> arguments) {
    calls_.push_back({&task, kernel, grid, offsets_.size()});
    for (const auto argument : arguments) {
        offsets_.push_back(bytes_.size());
        bytes_.insert(bytes_.end(), argument.begin(), argument.end());
    }
    if (calls_.size() == longest_chain) flush();
}

void KernelBatch::flush() {
    if (calls_.empty()) return;
    addresses_.resize(offsets_.size());
    std::ranges::transform(offsets_, addresses_.begin(), [this](std::size_t offset) { return bytes_.data() + offset; });
    for (std::span<const Call> rest = calls_; !rest.empty();) {
        const auto calls = rest.first(std::bit_floor(rest.size()));
        if (calls.size() < shortest_chain || !launch_together(calls)) {
            for (const Call& call : calls) launch_alone(call);
        }
        rest = rest.subspan(calls.size());
    }
    calls_.clear();
    bytes_.clear();
    offsets_.clear();
}

cudaKernelNodeParams KernelBatch::parameters(const Call& call) {
    return {call.kernel,
            call.grid.blocks,
            call.grid.threads,
            call.grid.shared_bytes,
            addresses_.data() + call.first_argument,
            nullptr};
}

bool KernelBatch::build(Chain& chain, std::span<const Call> calls) {
    cudaGraph_t graph = nullptr;
    if (!succeeded(cudaGraphCreate(&graph, 0))) return false;
    chain.graph.reset(graph);
    chain.nodes.assign(calls.size(), nullptr);
    for (std::size_t index = 0; index < calls.size(); ++index) {
        const cudaKernelNodeParams node = parameters(calls[index]);
        const cudaGraphNode_t* previous = index > 0 ? &chain.nodes[index - 1] : nullptr;
        if (!succeeded(cudaGraphAddKernelNode(&chain.nodes[index], graph, previous, previous ? 1 : 0, &node)))
            return false;
    }
    cudaGraphExec_t executable = nullptr;
    if (!succeeded(cudaGraphInstantiate(&executable, graph, 0))) return false;
    chain.executable.reset(executable);
    return true;
}

bool KernelBatch::launch_together(std::span<const Call> calls) {
    if (std::ranges::any_of(calls, [](const Call& call) { return call.task->has_failed(); })) return false;
    if (is_capturing(stream_)) return false; // a graph cannot be launched into another
    Chain& chain = chains_[calls.size()];
    if (!chain.executable && !build(chain, calls)) return false;
    // Launches that are already on the stream keep the parameters that they had.
    for (std::size_t index = 0; index < calls.size(); ++index) {
        const cudaKernelNodeParams node = parameters(calls[index]);
        if (!succeeded(cudaGraphExecKernelNodeSetParams(chain.executable.get(), chain.nodes[index], &node)))
            return false;
    }
    return succeeded(cudaGraphLaunch(chain.executable.get(), stream_));
}

void KernelBatch::launch_alone(const Call& call) {
    if (call.task->has_failed()) return;
    const cudaKernelNodeParams node = parameters(call);
    try {
        check(
            cudaLaunchKernel(node.func, node.gridDim, node.blockDim, node.kernelParams, node.sharedMemBytes, stream_));
    } catch (...) {
        call.task->fail(std::current_exception());
    }
}

} // namespace yoke::cuda
