#pragma once

#include "wire.hpp"

#include <deque>
#include <unordered_map>

namespace yoke::mpi::detail {

/// Finds the first call in which two ranks differ. Each sends a digest of every call to the rank before it, in
/// batches and in the background, and keeps its own only until those of the rank after it have come.
class Journal {
public:
    struct Difference {
        std::uint64_t call; ///< From 1.
        std::string text;
    };

    /// For the thread that submits. `details` is a hash of the arguments. Returns whether it filled a batch.
    bool record(Name name, std::uint64_t details) {
        const std::string* text = &name.text();
        Known& known = recent_[reinterpret_cast<std::uintptr_t>(text) / alignof(std::max_align_t) % recent_.size()];
        if (known.text != text) known = {text, learn(*text)};
        const std::size_t count = count_.load(std::memory_order_relaxed); // only this thread writes it
        history_ = mix(history_, details + known.digest);
        batch_[count] = {short_name(known.digest), static_cast<std::uint16_t>(history_ >> 48)};
        count_.store(count + 1, std::memory_order_release); // publishes the call to `ship`
        if (count + 1 < batch_.size()) return false;
        start_batch();
        return true;
    }

    /// @name For the thread that polls
    /// @{

    /// Sends the full batches, and the unfinished one too if `all`.
    void ship(Wire& wire, bool all);
    void on_message(const Message& message);
    [[nodiscard]] const std::optional<Difference>& difference() const { return difference_; }
    /// Whether all that has been shipped has been compared.
    [[nodiscard]] bool is_settled() const { return difference_ || own_.empty(); }
    /// @}

private:
    /// So few bits are enough because a difference that one call's hide shows in those of the next.
    struct Call {
        std::uint16_t name;
        std::uint16_t history; ///< Of a hash of all calls so far.
        friend bool operator==(const Call&, const Call&) = default;
    };
    struct Known {
        const std::string* text = nullptr;
        std::uint32_t digest = 0;
    };

    static std::uint16_t short_name(std::uint32_t digest) { return static_cast<std::uint16_t>(digest); }
    std::uint32_t learn(const std::string& name);
    void start_batch();
    void collect(std::size_t end);
    void compare();

    // The submitting thread's:
    std::uint64_t history_ = 0;
    std::array<Known, 64> recent_{};
    std::unordered_map<const std::string*, std::uint32_t> digests_;
    std::array<Call, largest_body / sizeof(Call)> batch_{};
    std::atomic<std::size_t> count_{0};

    std::mutex mutex_;
    std::size_t collected_ = 0; ///< Of the batch.
    std::vector<Call> unsent_;
    std::vector<const std::string*> unsent_names_;
    std::atomic<bool> has_full_batch_{false};

    // The polling thread's:
    int rank_ = 0;
    std::unordered_map<std::uint16_t, std::string> names_;
    std::deque<Call> own_;
    std::deque<Call> next_ranks_;
    std::uint64_t compared_ = 0;
    std::optional<Difference> difference_;
};

} // namespace yoke::mpi::detail
