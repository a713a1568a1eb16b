#include "runtime/waits/blockage.hpp"

#include <fmt/format.h>

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace yoke::detail {
namespace {

/// glibc keeps a mutex's owner beside its futex. The system copies it, as the memory may have been freed since.
bool is_callers_mutex([[maybe_unused]] void* futex) {
#if defined(__GLIBC__)
    pthread_mutex_t mutex{};
    const iovec to{&mutex, sizeof mutex};
    const iovec from{futex, sizeof mutex};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0 && mutex.__data.__owner == own_thread_id();
#else
    return false;
#endif
}

/// Empty if the system does not say.
std::string read_about(pid_t thread, std::string_view file) {
    std::string line;
    std::getline(std::ifstream{fmt::format("/proc/self/task/{}/{}", thread, file)}, line);
    return line;
}

bool is_at_work(pid_t thread) {
    // The state follows the name, which is in parentheses and may contain more of them.
    const std::string stat = read_about(thread, "stat");
    const std::size_t name_end = stat.rfind(") ");
    return name_end != std::string::npos && (stat[name_end + 2] == 'R' || stat[name_end + 2] == 'D');
}

} // namespace

pid_t own_thread_id() {
    static thread_local const pid_t id = gettid();
    return id;
}

Blockage blockage_of(pid_t thread) {
    // It has the word "running", or the number of a system call and then its arguments.
    const std::string line = read_about(thread, "syscall");
    if (line.empty()) return is_at_work(thread) ? Blockage::none : Blockage::other_thread;
    long call = 0;
    void* futex = nullptr;
    if (!(std::istringstream{line} >> call >> futex) || call != SYS_futex) return Blockage::none;
    return is_callers_mutex(futex) ? Blockage::callers_mutex : Blockage::other_thread;
}

} // namespace yoke::detail
