#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::cli {

/// What is wrong with a trace. Whoever knows the file and the line adds them.
struct Damage : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The members of one JSON object. Its memory serves again for the next. Each getter throws `Damage` if the member has
/// another type or is out of range, or if it is missing and there is no default.
class Fields {
public:
    struct Value {
        enum class Type : std::uint8_t { other, flag, number, text, numbers };

        std::string key;
        Type type = Type::other;
        double number = 0;
        std::string text;
        std::vector<double> numbers;
    };

    void clear() { count_ = 0; }
    /// The result lasts until the next call.
    Value& add(std::string_view key);

    [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
    [[nodiscard]] bool flag(std::string_view key) const;
    [[nodiscard]] double number(std::string_view key, double least, double most,
                                std::optional<double> otherwise = std::nullopt) const;
    /// A whole number from 0 to below `count`.
    [[nodiscard]] std::uint32_t index(std::string_view key, std::size_t count) const;
    [[nodiscard]] std::string_view text(std::string_view key,
                                        std::optional<std::string_view> otherwise = std::nullopt) const;
    /// Whole numbers from 0 to below `count`; none if the member is missing.
    [[nodiscard]] std::span<const double> indices(std::string_view key, double count) const;

private:
    [[nodiscard]] const Value* find(std::string_view key) const;
    [[nodiscard]] const Value* find(std::string_view key, Value::Type type, bool is_required) const;

    std::vector<Value> values_;
    std::size_t count_ = 0;
};

} // namespace yoke::cli
