#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace yoke::test {

struct TraceEvent {
    std::string phase;
    std::string category;
    std::string name;
    int rank = 0;
    int row = 0;
    double start = 0; ///< In microseconds.
    double end = 0;
    std::map<std::string, std::vector<double>> numbers; ///< Its arguments. A single number or flag is a list of one.
    std::map<std::string, std::string> texts;

    /// 0 if it is absent.
    [[nodiscard]] double number(const std::string& key) const {
        return numbers.contains(key) ? numbers.at(key).at(0) : 0;
    }
    [[nodiscard]] std::string text(const std::string& key) const { return texts.contains(key) ? texts.at(key) : ""; }
};

/// A trace, read with a general JSON parser. Throws if it breaks a promise of docs/trace-format.md.
class TraceFile {
public:
    explicit TraceFile(const std::string& path);

    /// The events with this category, or the descriptions with this name.
    [[nodiscard]] std::vector<TraceEvent> all(const std::string& what) const;
    /// The one node of the graph with this name.
    [[nodiscard]] const TraceEvent& node(const std::string& name) const;
    /// The names of the nodes that it follows, directly or through joins.
    [[nodiscard]] std::multiset<std::string> before(const TraceEvent& node) const;
    [[nodiscard]] std::multiset<std::string> before(const std::string& name) const { return before(node(name)); }

private:
    void check_node(const TraceEvent& node) const;

    std::vector<TraceEvent> events_;
    std::map<int, std::vector<TraceEvent>> nodes_; ///< By rank and id.
};

} // namespace yoke::test
