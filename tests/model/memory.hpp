#pragma once

#include "checker.hpp"

#include <algorithm>
#include <array>

namespace yoke::model {

inline std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    a = (a ^ (b + 0x9e3779b97f4a7c15 + (a << 6U))) * 0xbf58476d1ce4e5b9;
    return a ^ (a >> 31U);
}

/// For each location, the oldest of its values that may still be read.
class View {
public:
    static constexpr std::size_t max_locations = 32;

    std::uint8_t& operator[](std::size_t location) { return oldest_[location]; }
    void join(const View& other) {
        for (std::size_t i = 0; i < max_locations; ++i) oldest_[i] = std::max(oldest_[i], other.oldest_[i]);
    }

private:
    std::array<std::uint8_t, max_locations> oldest_{};
};

/// What one thread knows of the memory.
struct Observer {
    View view;
    View at_last_release_fence;
    View at_next_acquire_fence;
    std::uint64_t history = 0; ///< A hash of all that it has read and written, which decides what it does next.
};

/// The memory of one execution.
class Memory {
public:
    struct Message {
        Bits value;
        View view;            ///< What a thread learns by acquiring it.
        std::uint64_t id = 0; ///< The history of its writer.
    };

    void clear() {
        count_ = 0;
        sequential_ = {};
    }

    std::size_t locate(const void* address, Bits initial) {
        for (std::size_t location = 0; location < count_; ++location) {
            if (addresses_[location] == address) return location;
        }
        addresses_.at(count_) = address;
        messages_[count_].assign(1, {initial});
        return count_++;
    }

    [[nodiscard]] const std::vector<Message>& messages(std::size_t location) const { return messages_[location]; }

    std::size_t oldest_readable(Observer& thread, std::size_t location, std::memory_order order) {
        return std::max(thread.view[location], is_sequential(order) ? sequential_[location] : std::uint8_t{0});
    }

    void read(Observer& thread, std::size_t location, std::size_t index, std::memory_order order) {
        const Message& message = messages_[location][index];
        (acquires(order) ? thread.view : thread.at_next_acquire_fence).join(message.view);
        observe(thread, location, index, order);
    }

    /// An update continues the release sequence of the value that it replaces.
    void write(Observer& thread, std::size_t location, Bits value, std::memory_order order, bool is_update) {
        std::vector<Message>& messages = messages_[location];
        thread.history = mix(thread.history, messages.back().id);
        Message message{value, releases(order) ? thread.view : thread.at_last_release_fence, thread.history};
        if (is_update) message.view.join(messages.back().view);
        messages.push_back(message);
        observe(thread, location, messages.size() - 1, order);
    }

    void fence(Observer& thread, std::memory_order order) {
        if (acquires(order)) thread.view.join(thread.at_next_acquire_fence);
        if (is_sequential(order)) {
            thread.view.join(sequential_);
            sequential_ = thread.view;
        }
        if (releases(order)) thread.at_last_release_fence = thread.view;
        // A sum, as locations are numbered in the order of first use, which differs between equivalent executions.
        std::uint64_t seen = 0;
        for (std::size_t location = 0; location < count_; ++location)
            seen += messages_[location][thread.view[location]].id;
        thread.history = mix(thread.history, seen);
    }

private:
    static bool is_sequential(std::memory_order order) { return order == std::memory_order_seq_cst; }
    static bool acquires(std::memory_order order) {
        return order != std::memory_order_relaxed && order != std::memory_order_release;
    }
    static bool releases(std::memory_order order) { return order >= std::memory_order_release; }

    void observe(Observer& thread, std::size_t location, std::size_t index, std::memory_order order) {
        thread.view[location] = static_cast<std::uint8_t>(index);
        if (is_sequential(order)) sequential_[location] = thread.view[location];
        thread.history = mix(thread.history, messages_[location][index].id);
    }

    std::size_t count_ = 0;
    std::array<const void*, View::max_locations> addresses_{};
    std::array<std::vector<Message>, View::max_locations> messages_;
    View sequential_; ///< What the `seq_cst` operations and fences so far bind later ones to see.
};

} // namespace yoke::model
