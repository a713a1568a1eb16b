#pragma once

#include <yoke/runtime.hpp>

#include <thread>

namespace example {

/// While it lives, shows on the terminal how far a long run has come. If stderr is not a terminal, it does nothing.
class Progress {
public:
    explicit Progress(const yoke::Runtime& rt);

private:
    std::jthread reporter_;
};

} // namespace example
