#pragma once

#include <yoke/starpu.hpp>

namespace yoke::starpu {

struct TagEntry;

/// Makes a task the one that a tag stands for. Unless it is kept, the tag is free again afterwards.
class TagClaim {
public:
    /// Adds what the tag depends on to `after`.
    TagClaim(starpu_tag_t id, std::vector<Completion>& after);
    TagClaim(const TagClaim&) = delete;
    TagClaim& operator=(const TagClaim&) = delete;
    ~TagClaim();

    [[nodiscard]] const Tag& tag() const { return tag_; }
    void keep() { entry_.reset(); }

private:
    std::shared_ptr<TagEntry> entry_;
    Tag tag_;
};

void forget_tags();

} // namespace yoke::starpu
