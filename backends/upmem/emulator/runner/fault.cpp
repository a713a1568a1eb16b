#include "fault.hpp"

#include <sys/socket.h>
#include <sys/time.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace yoke::upmem::emulator {
namespace {

int emulator_socket = -1;

void on_signal(int number) {
    switch (number) {
    case SIGPROF: fault("it ran for longer than emulator_seconds, as if in an endless loop");
    case SIGFPE: fault("division by zero");
    case SIGSEGV:
    case SIGBUS: fault("it touched memory that is neither its WRAM nor its MRAM");
    default: fault("it trapped");
    }
}

} // namespace

void report_to(int socket) {
    emulator_socket = socket;
    for (const int number : {SIGPROF, SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT}) {
        std::signal(number, on_signal);
    }
    std::signal(SIGTTOU, SIG_IGN); // a kernel's printf must not stop this background process
}

void become_tasklet(int index) {
    running_tasklet = index;
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &timer, nullptr);
}

void send_reply(const Reply& reply) {
    send(emulator_socket, &reply, sizeof reply, MSG_NOSIGNAL);
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): only so does the compiler check the formats
void fault(const char* format, ...) {
    Reply reply{};
    int used = 0;
    if (const int dpu = running_dpu; dpu >= 0) {
        used = running_tasklet < 0 ? std::snprintf(reply.fault.data(), reply.fault.size(), "DPU %d: ", dpu)
                                   : std::snprintf(reply.fault.data(), reply.fault.size(), "DPU %d, tasklet %d: ", dpu,
                                                   running_tasklet);
    }
    std::va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(reply.fault.data() + used, reply.fault.size() - static_cast<std::size_t>(used), format, arguments);
    va_end(arguments);
    send_reply(reply);
    std::_Exit(1);
}

void limit_time(long milliseconds) {
    const itimerval timer{{}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

} // namespace yoke::upmem::emulator
