#pragma once

#include "job.hpp"

namespace yoke::starpu_mpi {

enum class Way : std::uint8_t { send, send_synchronously, receive };

/// One end of an explicit message, in the cluster's terms.
struct Message {
    Way way;
    Handle data;
    int peer;
    std::uint64_t key;
    int priority = 0;
};

/// One of the program's, which may be null.
struct Callback {
    void (*function)(void*) = nullptr;
    void* argument = nullptr;

    void operator()() const { starpu::call_back(function, argument); }
};

/// Posts a message that nobody waits for. The callback runs whether or not it succeeds.
void post(const Message& message, Callback callback);

/// A message that the program will wait for.
class Request {
public:
    static std::shared_ptr<Request> post(const Message& message);

    [[nodiscard]] bool has_ended() const { return has_ended_; }
    /// Rethrows its failure.
    void wait();

private:
    void end(const std::exception_ptr& error);
    void sleep();

    std::mutex mutex_;
    std::atomic<bool> has_ended_{false};
    std::exception_ptr error_;
    std::optional<Tag> end_; ///< Made by a waiter that has to sleep.
};

} // namespace yoke::starpu_mpi
