#pragma once

#include "gpu.hpp"

#include <map>
#include <vector>

namespace yoke::cuda {

/// Collects the kernels for one stream, and launches many as one graph. Changing a node of a graph takes the driver a
/// fraction of the time of a launch, and the GPU also passes from one to the next sooner.
class KernelBatch {
public:
    explicit KernelBatch(cudaStream_t stream) : stream_{stream} {}

    /// Copies the arguments. If the kernel cannot be launched, `task` fails.
    void add(Launch& task, cudaKernel_t kernel, const Grid& grid,
             std::span<const std::span<const std::byte>> arguments);
    /// Puts them all on the stream, in order, but for those of tasks that have failed.
    void flush();

private:
    struct Call {
        Launch* task;
        cudaKernel_t kernel;
        Grid grid;
        std::size_t first_argument;
    };
    /// A graph of kernels in a row.
    struct Chain {
        Owned<cudaGraph_t, cudaGraphDestroy> graph;
        Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable;
        std::vector<cudaGraphNode_t> nodes;
    };

    cudaKernelNodeParams parameters(const Call& call);
    /// Each returns false, with nothing launched, if the driver refuses.
    bool build(Chain& chain, std::span<const Call> calls);
    bool launch_together(std::span<const Call> calls);
    void launch_alone(const Call& call);

    cudaStream_t stream_;
    std::vector<Call> calls_;
    std::vector<std::byte> bytes_;
    std::vector<std::size_t> offsets_;    ///< Of each argument in `bytes_`.
    std::vector<void*> addresses_;        ///< The same, during `flush`.
    std::map<std::size_t, Chain> chains_; ///< By length.
};

} // namespace yoke::cuda
