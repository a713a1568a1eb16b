#pragma once

// The contents of data of any layout, as a sequence of bytes without gaps.

#include <yoke/gateway.hpp>

#include <bit>
#include <cstring>

namespace yoke::mpi::detail {

inline std::size_t bytes_of(const yoke::detail::AnyLayout& layout) {
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < layout.part_count(); ++index) bytes += layout.part(index).bytes();
    return bytes;
}

inline Part part_of(const Memory& memory, std::size_t index) {
    const Part part = memory.layout->part(index);
    return memory.packed ? Part{part.bytes(), 1} : part;
}

void for_each_run(std::byte* start, std::size_t run, std::span<const Part::Axis> axes, const auto& visit) {
    if (axes.empty()) return visit(std::span{start, run});
    for (std::size_t step = 0; step < axes.back().count; ++step) {
        for_each_run(start + step * axes.back().stride, run, axes.first(axes.size() - 1), visit);
    }
}

/// Visits the contiguous pieces of host memory, in order.
void for_each_run(const Memory& memory, const auto& visit) {
    for (std::size_t index = 0; index < memory.layout->part_count(); ++index) {
        const Part part = part_of(memory, index);
        if (part.bytes() > 0) for_each_run(memory.parts[index], part.run(), part.axes(), visit);
    }
}

inline void pack(const Memory& from, std::vector<std::byte>& to) {
    to.clear();
    for_each_run(from, [&](std::span<std::byte> run) { to.insert(to.end(), run.begin(), run.end()); });
}

inline void unpack(const std::byte* from, const Memory& to) {
    for_each_run(to, [&](std::span<std::byte> run) {
        std::memcpy(run.data(), from, run.size());
        from += run.size();
    });
}

/// Adds a word to a hash that is the same on every rank and in every run. Its high half is the better one.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (std::rotl(hash, 29) ^ word) * golden_ratio;
}

constexpr std::uint64_t hash_of(std::integral auto... words) {
    std::uint64_t hash = 1;
    ((hash = mix(hash, static_cast<std::uint64_t>(words))), ...);
    return hash;
}

inline std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t hash = 1) {
    for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
        std::memcpy(&word, bytes.data(), sizeof word);
        hash = mix(hash, word);
    }
    for (const std::byte byte : bytes) hash = mix(hash, std::to_integer<std::uint64_t>(byte));
    return hash;
}

} // namespace yoke::mpi::detail
