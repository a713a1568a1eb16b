#include "journal.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::mpi::detail {
namespace {

std::uint32_t digest_of(std::string_view name) {
    return static_cast<std::uint32_t>(checksum(body_of(name)) >> 32);
}

} // namespace

std::uint32_t Journal::learn(const std::string& name) {
    const auto [entry, is_new] = digests_.try_emplace(&name);
    if (is_new) {
        entry->second = digest_of(name);
        const std::scoped_lock lock{mutex_};
        unsent_names_.push_back(&name);
    }
    return entry->second;
}

void Journal::collect(std::size_t end) {
    unsent_.insert(unsent_.end(), batch_.data() + collected_, batch_.data() + end);
    collected_ = end;
}

void Journal::start_batch() {
    const std::scoped_lock lock{mutex_};
    collect(batch_.size());
    collected_ = 0;
    count_ = 0;
    has_full_batch_ = true;
}

void Journal::ship(Wire& wire, bool all) {
    if (!all && !has_full_batch_) return;
    const std::scoped_lock lock{mutex_};
    has_full_batch_ = false;
    if (all) collect(count_.load(std::memory_order_acquire));
    rank_ = wire.rank();
    for (const std::string* name : std::exchange(unsent_names_, {})) {
        names_.emplace(short_name(digest_of(*name)), *name);
        if (rank_ > 0) wire.post(rank_ - 1, {.type = Header::Type::name}, body_of(*name));
    }
    for (std::span<const Call> rest = unsent_; rank_ > 0 && !rest.empty();) {
        const std::size_t count = std::min(rest.size(), batch_.size());
        wire.post(rank_ - 1, {.type = Header::Type::calls}, std::as_bytes(rest.first(count)));
        rest = rest.subspan(count);
    }
    if (rank_ + 1 < wire.size() && !difference_) own_.insert(own_.end(), unsent_.begin(), unsent_.end());
    unsent_.clear();
    compare();
}

void Journal::on_message(const Message& message) {
    if (message.header.type == Header::Type::name) {
        names_.emplace(short_name(digest_of(message.text())), message.text());
    } else if (!difference_) {
        const std::span calls{reinterpret_cast<const Call*>(message.body.data()), message.body.size() / sizeof(Call)};
        next_ranks_.insert(next_ranks_.end(), calls.begin(), calls.end());
        compare();
    }
}

void Journal::compare() {
    if (difference_) return;
    const auto [own, other] = std::ranges::mismatch(own_, next_ranks_);
    compared_ += static_cast<std::uint64_t>(own - own_.begin());
    if (own != own_.end() && other != next_ranks_.end()) {
        const std::string& name = names_[own->name];
        const std::string how =
            own->name == other->name
                ? fmt::format("ranks {} and {} both have '{}', but with different data, sizes, modes or ranks", rank_,
                              rank_ + 1, name)
                : fmt::format("rank {} has '{}' and rank {} has '{}'", rank_, name, rank_ + 1, names_[other->name]);
        difference_ = {compared_ + 1,
                       fmt::format("the ranks' calls first differ at number {}: {}", compared_ + 1, how)};
    }
    own_.erase(own_.begin(), own);
    next_ranks_.erase(next_ranks_.begin(), other);
}

} // namespace yoke::mpi::detail
