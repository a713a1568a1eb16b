#pragma once

#include <yoke/worker.hpp>

#include <map>
#include <vector>

namespace yoke {

/// Counts since the runtime started. Times and `codelets` are kept only with `Config::timing` or a trace.
struct Statistics {
    /// The copies from one node to another.
    struct Traffic {
        std::uint64_t copies = 0;
        std::uint64_t bytes = 0;
        double seconds = 0;
    };
    /// The tasks of one name.
    struct Work {
        std::uint64_t tasks = 0;
        double seconds = 0; ///< Added up over the workers, each of a team included.
    };

    std::vector<std::uint64_t> tasks;         ///< Tasks run, by worker.
    std::vector<double> busy_seconds;         ///< Their time, by worker. Kernels that run side by side all count.
    std::map<std::string, Work> codelets;     ///< By name.
    std::vector<std::size_t> allocated_bytes; ///< Bytes of data now in memory, by node. Borrowed data is left out.
    std::uint64_t uploads = 0;                ///< Copies from the host to a device.
    std::uint64_t downloads = 0;              ///< Copies from a device to the host.
    std::uint64_t peer_copies = 0;            ///< Copies from one device to another.
    std::uint64_t transferred_bytes = 0;
    std::uint64_t evictions = 0;
    std::uint64_t spilled_bytes = 0;                      ///< Bytes written to disk.
    std::map<std::pair<NodeId, NodeId>, Traffic> traffic; ///< By source and target, for the pairs that have had any.
};

} // namespace yoke
