#include "simulation/description.hpp"

#include "data/replicas.hpp"

#include <yoke/sim.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace yoke::simulation {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;

/// An object's fields. It refuses those that are never asked for, as a misspelt one would go unnoticed.
class Fields {
public:
    Fields(Json object, std::string path) : object_(std::move(object)), path_{std::move(path)} {
        if (!object_.is_object()) refuse("", "must be an object");
    }

    Json take(const std::string& key, Json otherwise) {
        Json value = object_.value(key, std::move(otherwise));
        object_.erase(key);
        return value;
    }

    /// With no default, the field is required.
    double number(const std::string& key, double least, double most, std::optional<double> otherwise = std::nullopt) {
        const Json value = take(key, otherwise ? Json(*otherwise) : Json{});
        if (!value.is_number() || value < least || value > most)
            refuse(key, fmt::format("must be a number from {:g} to {:g}", least, most));
        return value;
    }

    void finish() const {
        if (!object_.empty()) refuse(object_.begin().key(), "is not a known field");
    }

    [[noreturn]] void refuse(std::string_view key, std::string_view reason) const {
        throw ConfigError{fmt::format("in the machine description, {:?} {}", fmt::format("{}/{}", path_, key), reason)};
    }

private:
    Json object_;
    std::string path_;
};

constexpr double huge = 1e18;

Processors read_processors(Fields& fields, const std::string& path, double max_count) {
    Processors processors;
    processors.count = static_cast<std::size_t>(fields.number("count", 0, max_count, 1));
    processors.info.model = path;
    Rates& rates = processors.info.rates;
    rates.flops = fields.number("flops", 1, huge);
    rates.memory_bytes = fields.number("memory_rate", 1, huge, huge);
    rates.launch_seconds = fields.number("launch_seconds", 0, 1, 0);
    const Json codelets = fields.take("codelets", Json::object());
    if (!codelets.is_object()) fields.refuse("codelets", "must be an object");
    for (const auto& [name, entry] : codelets.items()) {
        Fields codelet{entry, fmt::format("{}/codelets/{}", path, name)};
        processors.codelets[name] = {codelet.number("flops", 1, huge), codelet.number("share", 1e-3, 1, 1)};
        codelet.finish();
    }
    return processors;
}

Processors read_devices(const Json& object, const std::string& path) {
    Fields fields{object, path};
    Processors devices = read_processors(fields, path, detail::max_nodes - 1);
    const Json kind = fields.take("kind", "sim");
    if (kind != "sim" && kind != "cuda") fields.refuse("kind", R"(must be "sim" or "cuda")");
    devices.info.kind = kind == "sim" ? sim::kind : Kind{"cuda"};
    devices.info.runs = kind == "sim" ? cpu::kind : devices.info.kind;
    devices.info.memory = static_cast<std::size_t>(fields.number("memory", detail::SlabPool::alignment, 1e15));
    devices.info.rates.link_bytes = fields.number("link_rate", 1, huge);
    devices.info.rates.transfer_seconds = fields.number("transfer_seconds", 0, 1, 0);
    devices.peer_bytes = fields.number("peer_rate", 0, huge, 0);
    fields.finish();
    return devices;
}

} // namespace

Description Description::parse(std::string_view json) try {
    Fields machine{Json::parse(json, nullptr, true, true), ""};
    machine.number("version", format_version, format_version, format_version);
    Description description;
    if (const Json cpus = machine.take("cpus", {}); !cpus.is_null()) {
        Fields fields{cpus, "/cpus"};
        description.cpus = read_processors(fields, "/cpus", 4096);
        fields.finish();
    }
    const Json devices = machine.take("devices", Json::array());
    if (!devices.is_array()) machine.refuse("devices", "must be an array");
    std::size_t workers = description.cpus.count;
    for (const Json& group : devices) {
        Processors& added = description.devices.emplace_back(
            read_devices(group, fmt::format("/devices/{}", description.devices.size())));
        added.info.id = static_cast<WorkerId>(workers);
        workers += added.count;
    }
    machine.finish();
    if (workers == 0) machine.refuse("", "has no worker");
    return description;
} catch (const Json::exception& error) {
    throw ConfigError{fmt::format("the machine description is not JSON: {}", error.what())};
}

double Processors::seconds(detail::Task& task) const {
    if (task.rare && !task.rare->durations.empty() && task.rare->durations[info.id])
        return *task.rare->durations[info.id];
    const auto codelet = codelets.find(task.codelet_name());
    const double rate = codelet != codelets.end() ? codelet->second.flops : info.rates.flops;
    return std::max(task.flops / rate, static_cast<double>(detail::task_bytes(task)) / info.rates.memory_bytes);
}

double Processors::share(const detail::Task& task) const {
    const auto codelet = codelets.find(task.codelet_name());
    return codelet != codelets.end() ? codelet->second.share : 1;
}

} // namespace yoke::simulation
