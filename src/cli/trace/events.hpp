#pragma once

#include "trace/fields.hpp"

#include <filesystem>

namespace yoke::cli {

/// Takes the parts of a Chrome trace in the order of the file. Each member may throw `Damage`.
class EventSink {
public:
    virtual void metadata(const Fields& fields) = 0;
    virtual void event(const Fields& fields, const Fields& args) = 0;
    virtual void finish() = 0;

protected:
    ~EventSink() = default;
};

inline constexpr auto foreign_trace = "this is not a Yoke trace; run a program with YOKE_TRACE=run.json to record one";

/// Streams the file, and holds one event at a time. Throws `FileError`.
void read_events(const std::filesystem::path& path, EventSink& sink);

} // namespace yoke::cli
