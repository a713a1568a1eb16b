#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace yoke::test {

struct Seeds {
    std::uint64_t first;
    std::uint64_t last;

    /// Those in YOKE_TEST_SEEDS, which is one seed or a range such as 0-9999, or else these.
    [[nodiscard]] Seeds unless_chosen() const {
        const char* chosen = std::getenv("YOKE_TEST_SEEDS");
        if (!chosen) return *this;
        const std::string range = chosen;
        return {std::stoull(range), std::stoull(range.substr(range.find('-') + 1))};
    }
};

} // namespace yoke::test
