#include "wire.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::mpi::detail {
namespace {

/// Whether it may take many polls at each end.
bool is_large(const Payload& payload) {
    return payload.bytes() > std::size_t{64} << 10;
}

} // namespace

MPI_Request* Requests::add(Action action) {
    actions_.push_back(std::move(action));
    return &requests_.emplace_back(MPI_REQUEST_NULL);
}

bool Requests::poll() {
    // Thousands of payloads can be on offer. Looking at a few in turn keeps a poll short.
    constexpr std::size_t most_tested = 256;
    if (is_empty()) return false;
    const std::size_t first = next_ < requests_.size() ? next_ : 0;
    const std::size_t count = std::min(most_tested, requests_.size() - first);
    next_ = first + count;

    std::array<int, most_tested> indices; // MPI fills it
    int ended = 0;
    MPI_Testsome(static_cast<int>(count), &requests_[first], &ended, indices.data(), MPI_STATUSES_IGNORE);
    if (ended <= 0) return false;
    std::sort(indices.begin(), indices.begin() + ended, std::greater{});
    std::vector<Action> due;
    for (const int offset : std::span{indices}.first(static_cast<std::size_t>(ended))) {
        const std::size_t index = first + static_cast<std::size_t>(offset);
        std::swap(requests_[index], requests_.back());
        std::swap(actions_[index], actions_.back());
        due.push_back(std::move(actions_.back()));
        requests_.pop_back();
        actions_.pop_back();
    }
    for (; !due.empty(); due.pop_back()) due.back()();
    return true;
}

void Requests::wait_for_all() {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

Wire::Wire(MPI_Comm communicator)
    : messages_{Communicator::duplicate(communicator)}, payloads_{Communicator::duplicate(communicator)} {
    int* bound = nullptr;
    int is_set = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&bound), &is_set);
    largest_tag_ = *bound;
}

void Wire::close(bool may_have_unread_messages) {
    if (listening_ != MPI_REQUEST_NULL) {
        MPI_Cancel(&listening_);
        MPI_Wait(&listening_, MPI_STATUS_IGNORE);
    }
    sends_.wait_for_all();
    for (Communicator* communicator : {&messages_, &payloads_}) {
        may_have_unread_messages ? communicator->abandon() : communicator->free();
    }
}

void Wire::post(int rank, Header header, std::span<const std::byte> body, std::span<const Target> targets,
                const std::shared_ptr<void>& kept) {
    header.target_count = static_cast<std::uint16_t>(targets.size());
    outbox_.clear();
    for (const auto piece : std::initializer_list<std::span<const std::byte>>{std::as_bytes(std::span{&header, 1}),
                                                                              std::as_bytes(targets), body}) {
        outbox_.insert(outbox_.end(), piece.begin(), piece.end());
    }
    MPI_Request request = MPI_REQUEST_NULL;
    int is_done = 0;
    MPI_Isend(outbox_.data(), static_cast<int>(outbox_.size()), MPI_BYTE, rank, 0, messages_.get(), &request);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    if (is_done == 0) *sends_.add([bytes = std::exchange(outbox_, {}), kept] {}) = request;
}

/// MPI may have as few as 32,768 tags, and a payload may stay on offer while any number of others go by.
int Wire::unused_tag() {
    const auto are_all_taken = [this] { return std::cmp_greater(offers_.size(), largest_tag_); };
    // Some may have been received since the last poll, and one poll looks at only a few.
    for (int polls = 0; are_all_taken() && polls <= largest_tag_; ++polls) sends_.poll();
    if (are_all_taken()) {
        fmt::print(stderr, "yoke: rank {} has {} messages on offer, and MPI has no more tags (MPI_TAG_UB)\n", rank(),
                   offers_.size());
        MPI_Abort(payloads_.get(), EXIT_FAILURE);
    }
    do {
        last_tag_ = last_tag_ < largest_tag_ ? last_tag_ + 1 : 0;
    } while (offers_.contains(last_tag_));
    return last_tag_;
}

int Wire::send_payload(int rank, const Payload& payload, std::shared_ptr<void> kept) {
    const int tag = unused_tag();
    offers_[tag] = false;
    MPI_Request* request = sends_.add([this, tag, kept = std::move(kept)] {
        if (offers_.extract(tag).mapped()) --large_sends_;
    });
    // Only a synchronous send says, by ending, that its tag has been matched and is free again.
    MPI_Issend(payload.address(), payload.count(), payload.type(), rank, tag, payloads_.get(), request);
    return tag;
}

void Wire::receive_payload(int rank, int tag, const Payload& payload, Requests::Action done) {
    if (is_large(payload)) {
        post(rank, {.type = Header::Type::taking, .tag = tag});
        ++large_receives_;
        done = [this, done = std::move(done)] {
            --large_receives_;
            done();
        };
    }
    MPI_Irecv(payload.address(), payload.count(), payload.type(), rank, tag, payloads_.get(),
              receives_.add(std::move(done)));
}

void Wire::on_taking(int tag) {
    const auto offer = offers_.find(tag);
    if (offer != offers_.end() && !std::exchange(offer->second, true)) ++large_sends_;
}

void Wire::start_collective(const std::function<void(MPI_Comm, MPI_Request*)>& start, Requests::Action done) {
    start(messages_.get(), receives_.add(std::move(done)));
}

std::optional<Message> Wire::receive() {
    if (listening_ == MPI_REQUEST_NULL) {
        MPI_Irecv(&inbox_, sizeof inbox_, MPI_BYTE, MPI_ANY_SOURCE, 0, messages_.get(), &listening_);
    }
    int has_come = 0;
    MPI_Status status;
    MPI_Test(&listening_, &has_come, &status);
    if (has_come == 0) return std::nullopt;

    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    const std::span rest = std::span{inbox_.rest}.first(static_cast<std::size_t>(bytes) - sizeof(Header));
    const std::span targets{reinterpret_cast<const Target*>(rest.data()), inbox_.header.target_count};
    return Message{status.MPI_SOURCE, inbox_.header, targets, rest.subspan(targets.size_bytes())};
}

bool Wire::poll() {
    const bool received = receives_.poll();
    return sends_.poll() || received;
}

} // namespace yoke::mpi::detail
