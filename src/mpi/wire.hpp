#pragma once

#include "message.hpp"
#include "payload.hpp"
#include "session.hpp"

#include <unordered_map>

namespace yoke::mpi::detail {

/// MPI's requests, and what to do as each ends.
class Requests {
public:
    using Action = std::function<void()>;

    /// Returns where the caller is to put the request.
    MPI_Request* add(Action action);
    /// Returns whether any ended.
    bool poll();
    void wait_for_all();
    [[nodiscard]] bool is_empty() const { return requests_.empty(); }

private:
    std::vector<MPI_Request> requests_;
    std::vector<Action> actions_;
    std::size_t next_ = 0;
};

/// All of a cluster's traffic. No call waits for another rank, and one thread at a time uses it.
class Wire {
public:
    explicit Wire(MPI_Comm communicator);
    Wire(const Wire&) = delete;
    Wire& operator=(const Wire&) = delete;
    ~Wire() = default;

    [[nodiscard]] int rank() const { return messages_.rank(); }
    [[nodiscard]] int size() const { return messages_.size(); }

    /// Copies the message. `kept` lives until MPI is done with it.
    void post(int rank, Header header, std::span<const std::byte> body = {}, std::span<const Target> targets = {},
              const std::shared_ptr<void>& kept = nullptr);
    /// Returns the tag to offer it under.
    int send_payload(int rank, const Payload& payload, std::shared_ptr<void> kept);
    void receive_payload(int rank, int tag, const Payload& payload, Requests::Action done);
    void on_taking(int tag);
    /// Whether a large payload is on its way, and not only on offer.
    [[nodiscard]] bool is_moving() const { return large_receives_ > 0 || large_sends_ > 0; }
    /// `start` begins a nonblocking collective call.
    void start_collective(const std::function<void(MPI_Comm, MPI_Request*)>& start, Requests::Action done);

    /// The next message, which is valid until the next call.
    [[nodiscard]] std::optional<Message> receive();
    /// Returns whether any request ended.
    bool poll();
    [[nodiscard]] bool is_quiet() const { return sends_.is_empty() && receives_.is_empty(); }
    /// It makes no call of MPI after this.
    void close(bool may_have_unread_messages);

private:
    struct Inbox {
        Header header;
        alignas(Target) std::array<std::byte, most_targets * sizeof(Target) + largest_body> rest;
    };

    int unused_tag();

    Communicator messages_;
    /// Apart, so that looking for a message does not search the payloads on offer.
    Communicator payloads_;
    int largest_tag_ = 0;
    int last_tag_ = 0;
    Inbox inbox_{};
    MPI_Request listening_ = MPI_REQUEST_NULL;
    std::vector<std::byte> outbox_;
    Requests sends_;
    Requests receives_;
    std::unordered_map<int, bool> offers_; ///< The tags in use, and whether each is of a large payload being taken.
    std::size_t large_sends_ = 0;          ///< That are being taken.
    std::size_t large_receives_ = 0;
};

} // namespace yoke::mpi::detail
