#include "simulation/description.hpp"

#include "data/replicas.hpp"

#include <yoke/files.hpp>
#include <yoke/sim.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace yoke::simulation {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr std::size_t largest_description = std::size_t{1} << 20;

/// An object's fields. It refuses those that are never asked for, as a misspelt one would go unnoticed.
/// It copies no value, as that would take stack for each level of nesting.
class Fields {
public:
    Fields(const Json& object, std::string path) : object_{&object}, path_{std::move(path)} {
        if (!object.is_object()) refuse("", "must be an object");
    }

    /// Null if it is absent.
    const Json& take(const std::string& key) {
        static const Json absent;
        taken_.insert(key);
        return object_->contains(key) ? object_->at(key) : absent;
    }

    /// With no default, the field is required.
    double number(const std::string& key, double least, double most, std::optional<double> otherwise = std::nullopt) {
        const Json& value = take(key);
        if (value.is_null() && otherwise) return *otherwise;
        if (!value.is_number() || value < least || value > most)
            refuse(key, fmt::format("must be a number from {:g} to {:g}", least, most));
        return value;
    }

    void finish() const {
        for (const auto& field : object_->items()) {
            if (!taken_.contains(field.key())) refuse(field.key(), "is not a known field");
        }
    }

    [[noreturn]] void refuse(std::string_view key, std::string_view reason) const {
        throw ConfigError{fmt::format("in the machine description, {:?} {}", fmt::format("{}/{}", path_, key), reason)};
    }

private:
    const Json* object_;
    std::set<std::string> taken_;
    std::string path_;
};

constexpr double huge = 1e18;

Processors read_processors(Fields& fields, const std::string& path, double max_count) {
    Processors processors;
    const double count = fields.number("count", 0, max_count, 1);
    if (count != std::floor(count)) fields.refuse("count", "must be a whole number");
    processors.count = static_cast<std::size_t>(count);
    processors.info.model = path;
    Rates& rates = processors.info.rates;
    rates.flops = fields.number("flops", 1, huge);
    rates.memory_bytes = fields.number("memory_rate", 1, huge, huge);
    rates.launch_seconds = fields.number("launch_seconds", 0, 1, 0);
    const Json& codelets = fields.take("codelets");
    if (!codelets.is_null() && !codelets.is_object()) fields.refuse("codelets", "must be an object");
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
    const Json& kind = fields.take("kind");
    if (!kind.is_null() && kind != "sim" && kind != "cuda") fields.refuse("kind", R"(must be "sim" or "cuda")");
    devices.info.kind = kind == "cuda" ? Kind{"cuda"} : sim::kind;
    devices.info.runs = kind == "cuda" ? devices.info.kind : cpu::kind;
    devices.info.memory = static_cast<std::size_t>(fields.number("memory", detail::SlabPool::alignment, 1e15));
    devices.info.rates.link_bytes = fields.number("link_rate", 1, huge);
    devices.info.rates.transfer_seconds = fields.number("transfer_seconds", 0, 1, 0);
    devices.peer_bytes = fields.number("peer_rate", 0, huge, 0);
    fields.finish();
    return devices;
}

} // namespace

Description Description::parse(std::string_view json) try {
    if (json.size() > largest_description) throw ConfigError{"the machine description is larger than 1 MiB"};
    const Json root = Json::parse(as_text(json, "the machine description"), nullptr, true, true);
    Fields machine{root, ""};
    if (const Json& version = machine.take("version"); !version.is_null() && version != format_version)
        machine.refuse("version", fmt::format("must be {}, the only one that this Yoke reads", format_version));
    Description description;
    if (const Json& cpus = machine.take("cpus"); !cpus.is_null()) {
        Fields fields{cpus, "/cpus"};
        description.cpus = read_processors(fields, "/cpus", 4096);
        fields.finish();
    }
    const Json& devices = machine.take("devices");
    if (!devices.is_null() && !devices.is_array()) machine.refuse("devices", "must be an array");
    std::size_t workers = description.cpus.count;
    for (const Json& group : devices) {
        Processors& added = description.devices.emplace_back(
            read_devices(group, fmt::format("/devices/{}", description.devices.size())));
        added.info.id = static_cast<WorkerId>(workers);
        workers += added.count;
        if (workers - description.cpus.count >= detail::max_nodes)
            machine.refuse("devices", fmt::format("must be at most {} in all", detail::max_nodes - 1));
    }
    machine.finish();
    if (workers == 0) machine.refuse("", "has no worker");
    return description;
} catch (const FileError& error) {
    throw ConfigError{error.what()};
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
