#include "mram.hpp"

#include "limits.hpp"

#include <fmt/format.h>

namespace yoke::upmem {
namespace {

/// No host address is as high, so a body that dereferences a view cannot get away with it.
constexpr std::uintptr_t first_number = std::uintptr_t{1} << 55 | std::uintptr_t{1} << 62;
constexpr std::size_t slab_alignment = 256;

std::size_t number_of(const std::byte* address) {
    return reinterpret_cast<std::uintptr_t>(address) - first_number;
}

} // namespace

Mram::Mram(DpuSet& set, const Options& options)
    : set_{&set}, broadcast_origin_{mram_origin + options.program_mram},
      slices_origin_{broadcast_origin_ + options.broadcast_mram},
      capacity_{(mram_origin + mram_bytes - slices_origin_) * set.size()} {}

/// With 8 elements or a multiple on each DPU, slices of any type are whole words.
std::size_t Mram::granule() const {
    return mram_word * set_->size();
}

std::byte* Mram::allocate(std::size_t bytes) {
    const std::scoped_lock lock{mutex_};
    std::size_t start = 0;
    for (const auto& [next, next_bytes] : slabs_) {
        if (next - start >= bytes) break;
        start = next + next_bytes;
    }
    if (bytes > capacity_ - start) return nullptr;
    slabs_.emplace(start, round_up(bytes, slab_alignment));
    return reinterpret_cast<std::byte*>(first_number + start);
}

void Mram::deallocate(std::byte* slab) {
    const std::scoped_lock lock{mutex_};
    slabs_.erase(number_of(slab));
}

void Mram::place(const std::byte* start, const Part& part) {
    const std::size_t slice_bytes = round_up(part.bytes(), granule() * part.element_size()) / set_->size();
    const Array array{start, part.bytes(), slice_bytes, slices_origin_ + number_of(start) / granule() * mram_word};
    const std::scoped_lock lock{mutex_};
    arrays_.erase(arrays_.lower_bound(start), arrays_.lower_bound(start + array.bytes));
    arrays_.emplace(start, array);
}

Mram::Array Mram::array_at(const std::byte* first, std::size_t bytes) const {
    const std::scoped_lock lock{mutex_};
    if (const auto next = arrays_.upper_bound(first); next != arrays_.begin()) {
        const Array& array = std::prev(next)->second;
        const auto position = static_cast<std::size_t>(first - array.start);
        if (position < array.bytes && bytes <= array.bytes - position) return array;
    }
    throw UsageError{"the view does not lie within an operand on the DPUs"};
}

/// Calls `visit(window, bytes before it)` for the end of one slice, whole slices, and the start of another.
void Mram::for_each_window(const std::byte* first, std::size_t bytes, const auto& visit) const {
    if (bytes == 0) return;
    const Array array = array_at(first, bytes);
    for (std::size_t done = 0; done < bytes;) {
        const std::size_t position = static_cast<std::size_t>(first - array.start) + done;
        const std::size_t within = position % array.slice_bytes;
        const std::size_t width = std::min(array.slice_bytes - within, bytes - done);
        const std::size_t dpus = width == array.slice_bytes ? (bytes - done) / width : 1;
        visit(Window{position / array.slice_bytes, dpus, array.address + within, width}, done);
        done += dpus * width;
    }
}

void Mram::upload(const std::byte* to, std::span<const std::byte> from) {
    changed(to, from.size());
    for_each_window(to, from.size(), [&](const Window& window, std::size_t done) { set_->write(window, &from[done]); });
}

void Mram::download(const std::byte* from, std::span<std::byte> to) {
    for_each_window(from, to.size(), [&](const Window& window, std::size_t done) { set_->read(window, &to[done]); });
}

/// Each task fills the room from its start, so whether its copies fit does not depend on earlier tasks.
std::size_t Mram::broadcast(const std::byte* first, std::size_t bytes) {
    if (bytes == 0) return broadcast_origin_;
    const std::size_t padded = round_up(bytes, mram_word);
    for (const Broadcast& copy : broadcasts_) {
        if (copy.first != first || copy.bytes != bytes || copy.offset > broadcast_used_) continue;
        broadcast_used_ = std::max(broadcast_used_, copy.offset + padded);
        return broadcast_origin_ + copy.offset;
    }
    const std::size_t offset = broadcast_used_;
    if (padded > broadcast_capacity() - offset) {
        throw CapacityError{fmt::format("the task broadcasts {} bytes to each DPU, but broadcast_mram is {}",
                                        offset + padded, broadcast_capacity())};
    }
    std::erase_if(broadcasts_, [&](const Broadcast& copy) {
        return copy.offset < offset + padded && offset < copy.offset + copy.bytes;
    });
    // DPUs exchange data only through the host.
    set_->meter().measure(&Usage::sync, bytes + padded * set_->size(), [&] {
        std::vector<std::byte> gathered(padded);
        download(first, std::span{gathered}.first(bytes));
        set_->broadcast(broadcast_origin_ + offset, gathered);
    });
    broadcasts_.push_back({first, bytes, offset});
    broadcast_used_ += padded;
    return broadcast_origin_ + offset;
}

void Mram::changed(const std::byte* first, std::size_t bytes) {
    std::erase_if(broadcasts_,
                  [&](const Broadcast& copy) { return copy.first < first + bytes && first < copy.first + copy.bytes; });
}

} // namespace yoke::upmem
