#include "trace/fields.hpp"

#include "trace/limits.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace yoke::cli {
namespace {

void check_index(std::string_view key, double value, double count) {
    if (value < 0 || value != std::floor(value))
        throw Damage{fmt::format("\"{}\" has {}, which is not a whole number of 0 or more", key, value)};
    if (value >= count) throw Damage{fmt::format("\"{}\" has {}, which must be less than {}", key, value, count)};
}

} // namespace

Fields::Value& Fields::add(std::string_view key) {
    if (count_ == limits::members) throw Damage{fmt::format("an object has more than {} members", limits::members)};
    if (count_ == values_.size()) values_.emplace_back();
    Value& value = values_[count_++];
    value.key = key;
    value.type = Value::Type::other;
    return value;
}

const Fields::Value* Fields::find(std::string_view key) const {
    for (const Value& value : std::span{values_}.first(count_)) {
        if (value.key == key) return &value;
    }
    return nullptr;
}

const Fields::Value* Fields::find(std::string_view key, Value::Type type, bool is_required) const {
    constexpr std::array descriptions{"", "true or false", "a number", "a string", "an array of numbers"};
    const Value* value = find(key);
    if (!value && is_required) throw Damage{fmt::format("\"{}\" is missing", key)};
    if (value && value->type != type)
        throw Damage{fmt::format("\"{}\" is not {}", key, descriptions.at(static_cast<std::size_t>(type)))};
    return value;
}

bool Fields::flag(std::string_view key) const {
    const Value* value = find(key, Value::Type::flag, false);
    return value && value->number != 0;
}

double Fields::number(std::string_view key, double least, double most, std::optional<double> otherwise) const {
    const Value* value = find(key, Value::Type::number, !otherwise);
    if (!value) return *otherwise;
    if (value->number < least || value->number > most)
        throw Damage{fmt::format("\"{}\" is {}, which is not from {} to {}", key, value->number, least, most)};
    return value->number;
}

std::uint32_t Fields::index(std::string_view key, std::size_t count) const {
    const double value = find(key, Value::Type::number, true)->number;
    check_index(key, value, static_cast<double>(count));
    return static_cast<std::uint32_t>(value);
}

std::string_view Fields::text(std::string_view key, std::optional<std::string_view> otherwise) const {
    const Value* value = find(key, Value::Type::text, !otherwise);
    return value ? value->text : *otherwise;
}

std::span<const double> Fields::indices(std::string_view key, double count) const {
    const Value* value = find(key, Value::Type::numbers, false);
    if (!value) return {};
    for (const double number : value->numbers) check_index(key, number, count);
    return value->numbers;
}

} // namespace yoke::cli
