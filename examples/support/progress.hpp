#pragma once

#include <yoke/progress.hpp>

namespace example {

/// While it lives, shows on the terminal how far a long run has come. If stderr is not a terminal, it does nothing.
class Progress {
public:
    explicit Progress(const yoke::Runtime& rt);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

private:
    bool has_printed_ = false;
    std::optional<yoke::ProgressReporter> reporter_;
};

} // namespace example
