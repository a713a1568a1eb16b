#include "trace/formats.hpp"

#include <nlohmann/json.hpp>

namespace yoke::trace {

std::string json_string(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
    return nlohmann::json::parse(json_string(text)).get<std::string>();
}

} // namespace yoke::trace
