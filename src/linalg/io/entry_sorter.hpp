#pragma once

#include "huge_pages.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace yoke::linalg::io {

template <class Value>
struct Entry {
    std::uint64_t key;
    [[no_unique_address]] Value value;
};

/// A stable sort by key, whose memory grows only as entries arrive. They are dealt into buckets by the key's high
/// bits, so that each bucket's radix sort runs in the cache.
template <class Value>
class EntrySorter {
public:
    /// `expected` is only a hint.
    EntrySorter(unsigned key_bits, std::uint64_t expected) {
        const auto wanted = static_cast<unsigned>(std::bit_width(expected / (bucket_bytes / sizeof(Entry<Value>))));
        const unsigned bucket_bits = std::min(std::clamp(wanted, 1U, most_bucket_bits), key_bits);
        low_bits_ = key_bits - bucket_bits;
        tails_.resize(std::size_t{1} << bucket_bits);
        chunks_.resize(tails_.size());
    }

    void add(std::uint64_t key, Value value) {
        const std::size_t bucket = key >> low_bits_;
        Tail& tail = tails_[bucket];
        if (tail.next == tail.end) grow(bucket);
        // There are too many buckets for the processor to see that each is written in order.
        __builtin_prefetch(tail.next + prefetch_distance, 1);
        std::construct_at(tail.next++, Entry<Value>{key, value});
        ++size_;
    }

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Removes and returns the entries with the lowest keys, in order, or none at the end. Equal keys come together.
    /// The result lasts until the next call.
    std::span<const Entry<Value>> take() {
        sorted_.clear();
        for (; sorted_.empty() && next_ < chunks_.size(); ++next_) {
            sorted_.reserve(chunks_[next_].size() * chunk_entries);
            for (Entry<Value>* chunk : chunks_[next_]) {
                sorted_.insert(sorted_.end(), chunk,
                               chunk == chunks_[next_].back() ? tails_[next_].next : chunk + chunk_entries);
            }
        }
        if (!std::ranges::is_sorted(sorted_, {}, &Entry<Value>::key)) radix_sort();
        return sorted_;
    }

private:
    static constexpr std::size_t bucket_bytes = std::size_t{1} << 17;
    static constexpr unsigned most_bucket_bits = 10;
    static constexpr unsigned most_digit_bits = 11;
    static constexpr std::size_t chunk_entries = 2048 / sizeof(Entry<Value>);
    static constexpr std::size_t prefetch_distance = 64 / sizeof(Entry<Value>);

    /// The unused part of a bucket's last chunk.
    struct Tail {
        Entry<Value>* next = nullptr;
        Entry<Value>* end = nullptr;
    };

    [[gnu::noinline]] void grow(std::size_t bucket) {
        auto* const chunk =
            std::pmr::polymorphic_allocator<Entry<Value>>{&arena_}.allocate(chunk_entries + prefetch_distance);
        chunks_[bucket].push_back(chunk);
        tails_[bucket] = {chunk, chunk + chunk_entries};
    }

    void radix_sort() {
        const unsigned passes = (low_bits_ + most_digit_bits - 1) / most_digit_bits;
        const unsigned digit_bits = (low_bits_ + passes - 1) / passes;
        const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
        spare_.resize(sorted_.size());
        std::array<std::size_t, std::size_t{1} << most_digit_bits> counts{};
        std::array<std::size_t, counts.size()> places;
        for (const Entry<Value>& entry : sorted_) ++counts[entry.key & mask];
        for (unsigned shift = 0; shift < low_bits_; shift += digit_bits) {
            std::exclusive_scan(counts.begin(), counts.begin() + mask + 1, places.begin(), std::size_t{0});
            std::fill_n(counts.begin(), mask + 1, 0);
            Entry<Value>* const to = spare_.data();
            for (const Entry<Value> entry : sorted_) {
                const std::uint64_t digits = entry.key >> shift;
                to[places[digits & mask]++] = entry;
                ++counts[digits >> digit_bits & mask]; // for the next pass
            }
            std::swap(sorted_, spare_);
        }
    }

    unsigned low_bits_;
    HugePageResource pages_;
    std::pmr::monotonic_buffer_resource arena_{&pages_};
    std::vector<Tail> tails_;
    std::vector<std::vector<Entry<Value>*>> chunks_;
    std::size_t size_ = 0;
    std::size_t next_ = 0;
    std::vector<Entry<Value>> sorted_;
    std::vector<Entry<Value>> spare_;
};

} // namespace yoke::linalg::io
