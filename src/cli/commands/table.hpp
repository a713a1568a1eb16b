#pragma once

#include <string>
#include <vector>

namespace yoke::cli {

/// Columns of text for a terminal.
class Table {
public:
    /// A heading that starts with '>' is that of a column of figures, which is aligned to the right.
    explicit Table(const std::vector<std::string>& headings);

    void add(const std::vector<std::string>& cells);
    void print() const;

private:
    std::vector<bool> is_figure_;
    std::vector<std::vector<std::string>> rows_;
};

} // namespace yoke::cli
