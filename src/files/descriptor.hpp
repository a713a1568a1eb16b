#pragma once

#include <yoke/files.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

namespace yoke::detail {

/// Owns a file descriptor, or a negative number.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_{number} {}
    Descriptor(Descriptor&& other) noexcept : number_{other.release()} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] int release() { return std::exchange(number_, -1); }

private:
    int number_;
};

/// Returns what the system call in `call` does. Repeats it if a signal interrupts it, and throws if it fails.
template <class Call>
auto checked(const std::filesystem::path& path, std::string_view action, const Call& call) {
    for (;;) {
        const auto result = call();
        if (result >= 0) return result;
        if (const int code = errno; code != EINTR) {
            throw FileError{path, 0, fmt::format("cannot {}: {}", action, std::generic_category().message(code))};
        }
    }
}

} // namespace yoke::detail
