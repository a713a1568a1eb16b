#pragma once

#include <yoke/starpu.hpp>

namespace yoke::starpu {

struct TagEntry;
class TagClaim;

/// A tag with no number, which stands for the runs of one task.
class TaskSeries {
public:
    TaskSeries();
    TaskSeries(const TaskSeries&) = delete;
    TaskSeries& operator=(const TaskSeries&) = delete;
    ~TaskSeries();

    /// Makes each later run wait for a run of `other` that no earlier one has waited for.
    void depend_on(const TaskSeries& other);

private:
    friend TagClaim;
    std::shared_ptr<TagEntry> entry_;
};

/// Makes a task the one that a tag stands for. Unless it is kept, the tag is free again afterwards.
class TagClaim {
public:
    /// Adds what the tag depends on to `after`.
    TagClaim(starpu_tag_t id, std::vector<Completion>& after);
    TagClaim(const TaskSeries& series, std::vector<Completion>& after);
    TagClaim(const TagClaim&) = delete;
    TagClaim& operator=(const TagClaim&) = delete;
    ~TagClaim();

    [[nodiscard]] const Tag& tag() const { return tag_; }
    void keep() { entry_.reset(); }

private:
    void claim(std::vector<Completion>& after);

    std::shared_ptr<TagEntry> entry_;
    Tag tag_;
};

void forget_tags();

} // namespace yoke::starpu
