#include "process.hpp"

#include "yoke_dpu_runner.hpp"

#include <yoke/error.hpp>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>
#include <vector>

namespace yoke::upmem::emulator {
namespace {

[[noreturn]] void throw_system_error(int number = errno) {
    throw std::system_error{number, std::generic_category(), "the DPU emulator"};
}

std::pair<File, File> socket_pair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error();
    return {File{ends[0]}, File{ends[1]}};
}

/// Starts the runner in a process group of its own, so that what the program does about Ctrl-C stays its choice.
pid_t spawn_runner(std::initializer_list<const File*> files, std::initializer_list<std::string> numbers) {
    static const File runner = File::in_memory(yoke_dpu_runner());
    std::vector<std::string> words{"yoke-dpu-emulator"};
    for (const File* file : files) words.push_back(std::to_string(file->descriptor()));
    words.insert(words.end(), numbers);
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    const std::string path = fmt::format("/proc/self/fd/{}", runner.descriptor());

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // Duplicating a descriptor onto itself keeps it open in the child.
    for (const File* file : files) posix_spawn_file_actions_adddup2(&actions, file->descriptor(), file->descriptor());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    pid_t id = 0;
    const int error = posix_spawn(&id, path.c_str(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw_system_error(error);
    return id;
}

} // namespace

File::File(int descriptor) : descriptor_{descriptor} {
    if (descriptor < 0) throw_system_error();
}

File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
}

File File::in_memory(std::span<const std::byte> contents, std::size_t size) {
    File file{memfd_create("yoke-dpu", MFD_CLOEXEC)};
    if (ftruncate(file.descriptor(), static_cast<off_t>(size)) != 0) throw_system_error();
    while (!contents.empty()) {
        const ssize_t written = TEMP_FAILURE_RETRY(::write(file.descriptor(), contents.data(), contents.size()));
        if (written < 0) throw_system_error();
        contents = contents.subspan(static_cast<std::size_t>(written));
    }
    return file;
}

Process::Process(std::span<const std::byte> image, const File& memory, std::size_t dpus,
                 const std::string& milliseconds)
    : Process{socket_pair(), File::in_memory(image), memory, dpus, milliseconds} {
    receive();
}

Process::Process(std::pair<File, File> sockets, const File& image, const File& memory, std::size_t dpus,
                 const std::string& milliseconds)
    : socket_{std::move(sockets.first)},
      id_{spawn_runner({&sockets.second, &memory, &image}, {std::to_string(dpus), milliseconds})} {}

Reply Process::ask(const Request& request) {
    // If the runner is gone, the missing reply says so.
    TEMP_FAILURE_RETRY(send(socket_.descriptor(), &request, sizeof request, MSG_NOSIGNAL));
    return receive();
}

Reply Process::receive() {
    Reply reply{};
    const bool arrived = TEMP_FAILURE_RETRY(recv(socket_.descriptor(), &reply, sizeof reply, 0)) == sizeof reply;
    if (arrived && reply.fault.front() == '\0') return reply;
    const int status = end();
    if (arrived) throw DeviceError{reply.fault.data()};
    throw DeviceError{WIFSIGNALED(status) ? fmt::format("the emulator ended: {}", strsignal(WTERMSIG(status)))
                                          : fmt::format("the emulator ended with status {}", WEXITSTATUS(status))};
}

/// The runner is waiting for a request or already on its way out.
int Process::end() {
    int status = 0;
    shutdown(socket_.descriptor(), SHUT_RDWR);
    if (const pid_t id = std::exchange(id_, 0); id > 0) TEMP_FAILURE_RETRY(waitpid(id, &status, 0));
    return status;
}

} // namespace yoke::upmem::emulator
