#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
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
        buckets_.resize(std::size_t{1} << bucket_bits);
    }

    void add(std::uint64_t key, Value value) {
        buckets_[key >> low_bits_].push_back({key, value});
        ++size_;
    }

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Removes and returns the entries with the lowest keys, in order, or none at the end. Equal keys come together.
    /// The result lasts until the next call.
    std::span<const Entry<Value>> take() {
        while (next_ < buckets_.size() && buckets_[next_].empty()) ++next_;
        if (next_ == buckets_.size()) return {};
        sorted_.assign(buckets_[next_].begin(), buckets_[next_].end());
        buckets_[next_].clear();
        if (!std::ranges::is_sorted(sorted_, {}, &Entry<Value>::key)) radix_sort();
        return sorted_;
    }

private:
    static constexpr std::size_t bucket_bytes = std::size_t{1} << 17;
    static constexpr unsigned most_bucket_bits = 10;
    static constexpr unsigned most_digit_bits = 11;

    void radix_sort() {
        const unsigned passes = (low_bits_ + most_digit_bits - 1) / most_digit_bits;
        const unsigned digit_bits = (low_bits_ + passes - 1) / passes;
        const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
        spare_.resize(sorted_.size());
        for (unsigned shift = 0; shift < low_bits_; shift += digit_bits) {
            std::array<std::size_t, std::size_t{1} << most_digit_bits> places{};
            for (const Entry<Value>& entry : sorted_) ++places[entry.key >> shift & mask];
            std::exclusive_scan(places.begin(), places.begin() + mask + 1, places.begin(), std::size_t{0});
            for (const Entry<Value>& entry : sorted_) spare_[places[entry.key >> shift & mask]++] = entry;
            std::swap(sorted_, spare_);
        }
    }

    unsigned low_bits_;
    std::vector<std::deque<Entry<Value>>> buckets_;
    std::size_t size_ = 0;
    std::size_t next_ = 0;
    std::vector<Entry<Value>> sorted_;
    std::vector<Entry<Value>> spare_;
};

} // namespace yoke::linalg::io
