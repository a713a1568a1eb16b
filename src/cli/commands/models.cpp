#include "commands/commands.hpp"
#include "commands/table.hpp"
#include "text.hpp"

#include <yoke/files.hpp>
#include <yoke/models.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace yoke::cli {
namespace {

void show_model(SavedModel model) {
    std::ranges::sort(model.costs, {}, [](const SavedCost& cost) {
        return std::tie(cost.codelet, cost.implementation, cost.flops, cost.bytes);
    });
    fmt::print("\n{}\n", printable(model.hardware));
    Table table{{"Codelet", ">Implementation", ">Work", ">Data", ">Time", ">Rate"}};
    for (const SavedCost& cost : model.costs) {
        const bool counts_flops = cost.flops > 0;
        const double amount = counts_flops ? cost.flops : cost.bytes;
        table.add({cost.codelet, fmt::format("{} of {}", cost.implementation + 1, cost.implementations),
                   counts_flops ? rate_text(cost.flops, "FLOP") : "", bytes_text(cost.bytes),
                   duration_text(cost.seconds * 1e9),
                   amount > 0 ? rate_text(amount / cost.seconds, counts_flops ? "FLOP/s" : "B/s") : ""});
    }
    table.print();
}

void clear_model(const SavedModel& model) {
    std::error_code error;
    std::filesystem::remove(model.file, error);
    if (error) throw FileError{model.file, 0, "cannot remove: " + error.message()};
    fmt::print("Cleared {}\n", printable(model.hardware));
}

} // namespace

void models(const ModelsOptions& options) {
    const Config config = Config::from_environment();
    if (config.cache_path().empty()) return fmt::print("No cost models are kept: YOKE_CACHE_DIR names no folder.\n");

    std::vector<SavedModel> chosen;
    for (SavedModel& model : saved_models(config)) {
        if (!model.problem.empty()) {
            // It may be someone else's file, so it is not removed either.
            fmt::print(stderr, "yoke: leaving {} alone: {}\n", printable(model.file), printable(model.problem));
        } else if (model.hardware.find(options.hardware) != std::string::npos) {
            chosen.push_back(std::move(model));
        }
    }
    if (chosen.empty() && !options.hardware.empty())
        throw Error{fmt::format("no cost model in {} has “{}” in its name", config.cache_path(), options.hardware)};
    fmt::print("{} in {}\n", count_text(static_cast<double>(chosen.size()), "cost model"),
               printable(config.cache_path()));
    for (const SavedModel& model : chosen) options.clears ? clear_model(model) : show_model(model);
}

} // namespace yoke::cli
