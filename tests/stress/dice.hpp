#pragma once

#include <cstdint>
#include <random>

namespace yoke::test {

/// Seeded choices. Not the standard distributions, whose results differ between libraries.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : random_{seed} {}

    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool one_in(std::size_t count) { return below(count) == 0; }
    std::uint32_t random_word() { return static_cast<std::uint32_t>(random_()); }
    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return std::data(choices)[below(choices.size())];
    }

private:
    std::mt19937_64 random_;
};

} // namespace yoke::test
