#pragma once

#include "protocol.hpp"

#include <sys/types.h>

#include <span>
#include <string>
#include <utility>

namespace yoke::upmem::emulator {

/// Owns a file descriptor.
class File {
public:
    /// Throws `std::system_error` for the -1 of a call that failed.
    explicit File(int descriptor);
    File(File&& other) noexcept : descriptor_{std::exchange(other.descriptor_, -1)} {}
    File& operator=(File&&) = delete;
    ~File();

    /// A nameless file in memory: `contents`, then zeros that take no room, up to `size`.
    static File in_memory(std::span<const std::byte> contents, std::size_t size = 0);

    [[nodiscard]] int descriptor() const { return descriptor_; }

private:
    int descriptor_;
};

/// A runner with one program loaded. As it is a process, nothing that a kernel does can harm the host's.
class Process {
public:
    /// Throws what keeps the program from loading.
    Process(std::span<const std::byte> image, const File& memory, std::size_t dpus, const std::string& milliseconds);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() { end(); }

    /// Throws if a DPU faults, which ends the runner.
    Reply ask(const Request& request);

private:
    Process(std::pair<File, File> sockets, const File& image, const File& memory, std::size_t dpus,
            const std::string& milliseconds);
    Reply receive();
    int end();

    File socket_;
    pid_t id_ = 0;
};

} // namespace yoke::upmem::emulator
