// A StarPU tag can be used again and again, and a Yoke tag once, so each number stands for a series of Yoke tags.

#include "tags.hpp"

#include <fmt/format.h>

#include <mutex>
#include <unordered_map>

namespace yoke::starpu {

struct TagEntry {
    struct Dependency {
        std::shared_ptr<TagEntry> entry;
        std::uint64_t used_round; ///< Each run of the dependent task needs a new round of it.
    };

    std::optional<starpu_tag_t> id; ///< None for a `TaskSeries`.
    Tag tag;
    std::uint64_t round = 0;
    bool is_claimed = true; ///< The round has its task, or has been signalled; a further one takes a new round.
    std::vector<Dependency> dependencies;
};

namespace {

using TagTable = std::unordered_map<starpu_tag_t, std::shared_ptr<TagEntry>>;

/// Locks the table. Destroying a Yoke tag can run the program's callbacks, so that is put off until it is unlocked.
class Tags {
public:
    const std::shared_ptr<TagEntry>& find(starpu_tag_t id) {
        std::shared_ptr<TagEntry>& entry = table()[id];
        if (!entry) entry = std::make_shared<TagEntry>(TagEntry{id});
        if (entry->round == 0) restart(*entry);
        return entry;
    }

    void restart(TagEntry& entry) {
        if (!entry.is_claimed) return;
        Tag next = runtime().tag(entry.id ? fmt::format("{:x}", *entry.id) : "a task's end");
        if (entry.round++ > 0) old_tags_.push_back(std::move(entry.tag));
        entry.tag = std::move(next);
        entry.is_claimed = false;
    }

    /// Cutting the links first keeps a long chain of tags from being destroyed by recursion.
    void remove(starpu_tag_t id) {
        removed_ = table().extract(id);
        if (removed_) cut(*removed_.mapped());
    }
    void cut(TagEntry& entry) { cut_ = std::move(entry.dependencies); }

    static std::optional<starpu_tag_t> any_id() {
        const Tags lock;
        return table().empty() ? std::nullopt : std::optional{table().begin()->first};
    }

private:
    static TagTable& table() {
        static auto& all = *new TagTable; // never destroyed, as tasks may run while the process exits
        return all;
    }
    static inline std::mutex mutex;

    std::vector<Tag> old_tags_;
    std::vector<TagEntry::Dependency> cut_;
    TagTable::node_type removed_;
    std::scoped_lock<std::mutex> lock_{mutex};
};

} // namespace

TaskSeries::TaskSeries() : entry_{std::make_shared<TagEntry>()} {
    Tags{}.restart(*entry_);
}

TaskSeries::~TaskSeries() {
    Tags{}.cut(*entry_);
}

void TaskSeries::depend_on(const TaskSeries& other) {
    const Tags lock;
    entry_->dependencies.push_back({other.entry_, 0});
}

TagClaim::TagClaim(starpu_tag_t id, std::vector<Completion>& after) : entry_{Tags{}.find(id)} {
    claim(after);
}

TagClaim::TagClaim(const TaskSeries& series, std::vector<Completion>& after) : entry_{series.entry_} {
    claim(after);
}

void TagClaim::claim(std::vector<Completion>& after) {
    Tags tags;
    tags.restart(*entry_);
    after.reserve(after.size() + entry_->dependencies.size());
    for (auto& [dependency, used_round] : entry_->dependencies) {
        if (dependency->round == used_round) tags.restart(*dependency);
        used_round = dependency->round;
        after.push_back(dependency->tag);
    }
    entry_->is_claimed = true;
    tag_ = entry_->tag;
}

TagClaim::~TagClaim() {
    if (!entry_) return;
    const Tags tags;
    entry_->is_claimed = false;
    for (TagEntry::Dependency& dependency : entry_->dependencies) --dependency.used_round;
}

void forget_tags() {
    while (const auto id = Tags::any_id()) Tags{}.remove(*id);
}

} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

void starpu_tag_declare_deps_array(starpu_tag_t id, unsigned ndeps, starpu_tag_t* dependencies) {
    or_abort([&] {
        Tags tags;
        TagEntry& entry = *tags.find(id);
        if (entry.dependencies.empty()) entry.dependencies.reserve(ndeps);
        for (const starpu_tag_t dependency : std::span{dependencies, ndeps}) {
            if (dependency == id) throw UsageError{fmt::format("the tag {:#x} cannot depend on itself", id)};
            entry.dependencies.push_back({tags.find(dependency), 0});
        }
    });
}

void starpu_tag_declare_deps(starpu_tag_t id, unsigned ndeps, ...) {
    std::va_list dependencies;
    va_start(dependencies, ndeps);
    std::array<starpu_tag_t, 16> some;
    for (unsigned count = 0; ndeps > 0; ndeps -= count) {
        count = std::min<unsigned>(ndeps, some.size());
        for (starpu_tag_t& dependency : std::span{some}.first(count)) dependency = va_arg(dependencies, starpu_tag_t);
        starpu_tag_declare_deps_array(id, count, some.data());
    }
    va_end(dependencies);
}

int starpu_tag_wait_array(unsigned ntags, starpu_tag_t* ids) {
    return status_of([&] {
        refuse_inside_task("starpu_tag_wait");
        starpu_do_schedule();
        std::vector<Tag> awaited;
        for (const starpu_tag_t id : std::span{ids, ntags}) awaited.push_back(Tags{}.find(id)->tag);
        for (const Tag& tag : awaited) tag.wait();
    });
}

int starpu_tag_wait(starpu_tag_t id) {
    return starpu_tag_wait_array(1, &id);
}

void starpu_tag_notify_from_apps(starpu_tag_t id) {
    or_abort([&] {
        std::optional<Tag> tag;
        if (Tags tags; !std::exchange(tags.find(id)->is_claimed, true)) tag = tags.find(id)->tag;
        if (tag) tag->signal();
    });
}

void starpu_tag_restart(starpu_tag_t id) {
    or_abort([&] {
        Tags tags;
        tags.restart(*tags.find(id));
    });
}

void starpu_tag_remove(starpu_tag_t id) {
    or_abort([&] { Tags{}.remove(id); });
}

void starpu_create_sync_task(starpu_tag_t id, unsigned ndeps, starpu_tag_t* dependencies, void (*callback)(void*),
                             void* callback_arg) {
    starpu_tag_declare_deps_array(id, ndeps, dependencies);
    const int status =
        starpu_task_insert(nullptr, STARPU_TAG, id, STARPU_CALLBACK_WITH_ARG_NFREE, callback, callback_arg, 0);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_create_sync_task");
}
