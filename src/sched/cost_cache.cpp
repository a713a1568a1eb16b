#include "sched/cost_cache.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace yoke {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedCost, codelet, implementations, implementation, flops, bytes, seconds)

namespace {

constexpr int format_version = 1;
constexpr std::size_t largest_file = std::size_t{16} << 20;

/// Looks at the numbers before they are narrowed, which is undefined for one that is out of range.
bool is_sound(const nlohmann::json& cost) {
    const auto is_within = [&](const char* key, double least, double most) {
        const double value = cost.at(key);
        return value >= least && value <= most;
    };
    constexpr double max_implementations = 32;
    constexpr double largest_size = 1e30;
    return is_within("implementations", 1, max_implementations) &&
           is_within("implementation", 0, std::floor(cost.at("implementations").get<double>()) - 1) &&
           is_within("seconds", std::numeric_limits<float>::min(), 1e9) && is_within("flops", 0, largest_size) &&
           is_within("bytes", 0, largest_size);
}

struct LaterVersion : std::runtime_error {
    LaterVersion() : std::runtime_error{"a later version of Yoke wrote it"} {}
};

std::filesystem::path models_folder(const std::filesystem::path& cache) {
    return cache / "models";
}

SavedModel read_model(const std::filesystem::path& file) {
    const auto saved = nlohmann::json::parse(InputFile::regular(file).read_text(largest_file));
    if (saved.at("version").get<double>() > format_version) throw LaterVersion{};
    const nlohmann::json& costs = saved.at("costs");
    if (!std::all_of(costs.begin(), costs.end(), is_sound)) throw std::runtime_error{"it holds an impossible figure"};
    return {file, saved.value("hardware", ""), costs.get<std::vector<SavedCost>>()};
}

} // namespace

std::vector<SavedModel> saved_models(const Config& config) {
    if (config.cache_path().empty()) return {};
    const std::filesystem::path folder = models_folder(config.cache_path());
    std::error_code error;
    std::vector<SavedModel> models;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator{folder, error}) {
        if (file.extension() != ".json") continue;
        try {
            models.push_back(read_model(file));
        } catch (const std::exception& problem) {
            models.push_back({.file = file, .problem = problem.what()});
        }
    }
    if (error && error != std::errc::no_such_file_or_directory)
        throw FileError{folder, 0, "cannot list: " + error.message()};
    std::ranges::sort(models, {}, &SavedModel::file);
    return models;
}

namespace detail {

CostCache::CostCache(const std::string& directory) : directory_{directory} {}

std::filesystem::path CostCache::file_for(const std::string& hardware) const {
    constexpr std::size_t longest_name = 200;
    std::string name = hardware.substr(0, longest_name);
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return models_folder(directory_) / (name + ".json");
}

void CostCache::warn(const FileError& error) {
    if (!std::exchange(warned_, true)) fmt::print(stderr, "yoke: going on without the cost model {}\n", error.what());
}

std::vector<SavedCost> CostCache::load(const std::string& hardware) {
    std::error_code absent;
    if (directory_.empty() || !std::filesystem::is_regular_file(file_for(hardware), absent)) return {};
    try {
        return read_model(file_for(hardware)).costs;
    } catch (const FileError& error) {
        warn(error);
    } catch (const std::exception& error) {
        if (dynamic_cast<const LaterVersion*>(&error)) from_later_versions_.push_back(hardware);
        warn({file_for(hardware), 0, error.what()});
    }
    return {};
}

void CostCache::save(const std::string& hardware, const std::vector<SavedCost>& costs) {
    if (directory_.empty() || costs.empty() || std::ranges::count(from_later_versions_, hardware) > 0) return;
    try {
        const nlohmann::json saved{{"version", format_version}, {"hardware", hardware}, {"costs", costs}};
        write_cache_file(file_for(hardware),
                         saved.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
    } catch (const FileError& error) {
        warn(error);
    }
}

} // namespace detail
} // namespace yoke
