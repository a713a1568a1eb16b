#include "trace_file.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace yoke::test {
namespace {

/// Times are rounded to nanoseconds.
constexpr double rounding = 0.002;

void require(bool holds, const std::string& promise) {
    if (!holds) throw std::runtime_error{"in a trace, " + promise};
}

TraceEvent event_from(const nlohmann::json& json) {
    TraceEvent event{json.at("ph"),  json.value("cat", ""), json.at("name"),
                     json.at("pid"), json.value("tid", 0),  json.value("ts", 0.0)};
    event.end = event.start + json.value("dur", 0.0);
    for (const auto& [key, value] : json.at("args").items()) {
        if (value.is_string()) {
            event.texts[key] = value;
        } else if (value.is_boolean()) {
            event.numbers[key] = {value ? 1.0 : 0.0};
        } else {
            for (const double number : value) event.numbers[key].push_back(number);
        }
    }
    return event;
}

void check_rows(const std::vector<TraceEvent>& events) {
    std::map<std::pair<int, int>, std::multiset<std::pair<double, double>>> rows;
    for (const TraceEvent& event : events) {
        if (event.name == "thread_name") rows.try_emplace({event.rank, event.row});
    }
    for (const TraceEvent& event : events) {
        if (event.phase == "X") rows.at({event.rank, event.row}).emplace(event.start, event.end);
    }
    for (const auto& [row, spans] : rows) {
        for (double free_at = 0; const auto& [start, end] : spans) {
            require(start + rounding >= free_at && end >= start, "the spans of a row do not overlap");
            free_at = end;
        }
    }
}

} // namespace

TraceFile::TraceFile(const std::string& path) {
    const nlohmann::json json = nlohmann::json::parse(std::ifstream{path});
    require(json.at("metadata").at("version") == 1, "the version is 1");
    for (const nlohmann::json& one : json.at("traceEvents")) {
        const TraceEvent& event = events_.emplace_back(event_from(one));
        if (!event.numbers.contains("submit")) continue;
        nodes_[event.rank].push_back(event);
        check_node(event);
    }
    require(events_.back().name == "end", "the last event is the end");
    for (const TraceEvent& run : all("run"))
        require(run.number("nodes") == static_cast<double>(nodes_[run.rank].size()), "the nodes are counted");
    check_rows(events_);
}

void TraceFile::check_node(const TraceEvent& node) const {
    const std::vector<TraceEvent>& nodes = nodes_.at(node.rank);
    require(node.number("id") == static_cast<double>(nodes.size() - 1), "nodes come in order of id");
    require(node.number("submit") <= node.number("ready") && node.number("ready") <= node.start,
            "a node is submitted, then ready, then started");
    if (!node.numbers.contains("after")) return;
    for (const double id : node.numbers.at("after")) require(id < node.number("id"), "edges come from lower ids");
}

std::vector<TraceEvent> TraceFile::all(const std::string& what) const {
    std::vector<TraceEvent> found;
    for (const TraceEvent& event : events_) {
        if ((event.phase == "M" ? event.name : event.category) == what) found.push_back(event);
    }
    return found;
}

const TraceEvent& TraceFile::node(const std::string& name) const {
    std::vector<const TraceEvent*> found;
    for (const TraceEvent& event : events_) {
        if (event.name == name && event.numbers.contains("submit")) found.push_back(&event);
    }
    require(found.size() == 1, "one node is to be named " + name);
    return *found.front();
}

std::multiset<std::string> TraceFile::before(const TraceEvent& node) const {
    std::multiset<std::string> names;
    std::set<double> seen;
    for (std::vector<const TraceEvent*> open{&node}; !open.empty();) {
        const TraceEvent& later = *open.back();
        open.pop_back();
        if (!later.numbers.contains("after")) continue;
        for (const double id : later.numbers.at("after")) {
            const TraceEvent& earlier = nodes_.at(node.rank).at(static_cast<std::size_t>(id));
            if (!seen.insert(id).second) continue;
            earlier.category == "join" ? open.push_back(&earlier) : void(names.insert(earlier.name));
        }
    }
    return names;
}

} // namespace yoke::test
