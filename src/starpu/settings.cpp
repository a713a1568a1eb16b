// How `starpu_conf` and the STARPU_* variables become a `Config`.

#include "policy.hpp"
#include "session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

namespace yoke::starpu {
namespace {

const char* text_from_environment(const char* variable) {
    const char* text = std::getenv(variable);
    return text && *text != '\0' ? text : nullptr;
}

/// Picks between a field and its variable. A negative value is no value.
std::optional<std::size_t> count_setting(const starpu_conf& conf, int field, const char* variable,
                                         const char* synonym = nullptr) {
    std::optional<int> count = number_from_environment(variable);
    if (!count && synonym) count = number_from_environment(synonym);
    if (count.value_or(-1) < 0 || (conf.precedence_over_environment_variables && field >= 0)) count = field;
    return *count >= 0 ? std::optional{static_cast<std::size_t>(*count)} : std::nullopt;
}

std::optional<std::size_t> megabytes_setting(const char* variable) {
    const int megabytes = number_from_environment(variable).value_or(-1);
    return megabytes >= 0 ? std::optional{static_cast<std::size_t>(megabytes) << 20} : std::nullopt;
}

/// StarPU's variants go to the policy of Yoke's that is closest. Yoke's own names pass through.
std::string policy_for(std::string_view name) {
    static const std::map<std::string_view, std::string_view> closest{{"lws", "ws"},
                                                                      {"dm", "dmda"},
                                                                      {"dmdap", "dmdas"},
                                                                      {"dmdar", "dmda"},
                                                                      {"dmdasd", "dmdas"},
                                                                      {"heft", "dmda"},
                                                                      {"heft2", "dmda"},
                                                                      {"heft-prio", "dmdas"},
                                                                      {"pheft", "dmda"},
                                                                      {"parallel-heft", "dmda"},
                                                                      {"peager", "eager"},
                                                                      {"eager-prio", "prio"},
                                                                      {"random-prio", "random"},
                                                                      {"gemm", "auto"},
                                                                      {"graph_test", "auto"},
                                                                      {"darts", "auto"}};
    if (constexpr std::string_view prefix = "modular-"; name.starts_with(prefix)) name.remove_prefix(prefix.size());
    if (constexpr std::string_view suffix = "-prefetching"; name.ends_with(suffix)) name.remove_suffix(suffix.size());
    const auto found = closest.find(name);
    return std::string{found != closest.end() ? found->second : name};
}

void choose_policy(const starpu_conf& conf, Config& config) {
    const char* name = text_from_environment("STARPU_SCHED");
    if (conf.precedence_over_environment_variables && (conf.sched_policy || conf.sched_policy_name)) name = nullptr;
    if (!name && conf.sched_policy) {
        config.make_scheduler = adapt_policy(*conf.sched_policy);
        return;
    }
    if (!name) name = conf.sched_policy_name;
    if (!name) return;
    config.scheduler = policy_for(name);
    const auto known = policy_names();
    if (std::ranges::count(known, config.scheduler) == 0) {
        throw ConfigError{fmt::format("STARPU_SCHED: there is no policy {:?}; give one of StarPU's names, or of: {}",
                                      std::string_view{name}, fmt::join(known, ", "))};
    }
}

std::vector<int> chosen_gpus(const starpu_conf& conf, std::optional<std::size_t> count) {
    std::vector<int> ordinals;
    const char* listed = text_from_environment("STARPU_WORKERS_CUDAID");
    if (listed && !(conf.use_explicit_workers_cuda_gpuid && conf.precedence_over_environment_variables)) {
        std::string text = listed;
        std::ranges::replace(text, ',', ' ');
        std::istringstream numbers{text};
        while (!(numbers >> std::ws).eof()) {
            if (!(numbers >> ordinals.emplace_back()) || ordinals.size() > STARPU_NMAXWORKERS)
                throw ConfigError{fmt::format("STARPU_WORKERS_CUDAID: {:?} is not a list of GPUs", text)};
        }
    } else if (conf.use_explicit_workers_cuda_gpuid) {
        if (!count) throw ConfigError{"use_explicit_workers_cuda_gpuid needs ncuda, to say how long the list is"};
        ordinals.assign(conf.workers_cuda_gpuid,
                        conf.workers_cuda_gpuid + std::min<std::size_t>(*count, STARPU_NMAXWORKERS));
    }
    // A GPU that is listed again would be a further stream, and Yoke has its own.
    std::vector<int> distinct;
    std::ranges::copy_if(ordinals, std::back_inserter(distinct),
                         [&](int ordinal) { return std::ranges::count(distinct, ordinal) == 0; });
    return distinct;
}

/// Only a runtime knows how many cores the process may use.
std::size_t usable_cores() {
    Config cpus_only;
    cpus_only.cuda_devices = cpus_only.opencl_devices = cpus_only.dpus = 0;
    cpus_only.cache_directory = "";
    return Runtime{cpus_only}.workers().size();
}

} // namespace

std::optional<int> number_from_environment(const char* variable) {
    const char* found = text_from_environment(variable);
    if (!found) return std::nullopt;
    const std::string_view text = found;
    int number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc{} && end == text.end()) return number;
    throw ConfigError{fmt::format("{}: {:?} is not a whole number", variable, text)};
}

Config make_config(const starpu_conf& conf) {
    if (conf.magic != conf_magic) throw UsageError{"the starpu_conf was not filled by starpu_conf_init"};
    Config config = Config::from_environment();
    const auto apply = [](std::optional<std::size_t>& setting, std::optional<std::size_t> value) {
        if (value) setting = value;
    };
    apply(config.cpus, count_setting(conf, conf.ncpus, "STARPU_NCPU", "STARPU_NCPUS"));
    apply(config.cuda_devices, count_setting(conf, conf.ncuda, "STARPU_NCUDA"));
    apply(config.opencl_devices, count_setting(conf, conf.nopencl, "STARPU_NOPENCL"));
    apply(config.host_memory, megabytes_setting("STARPU_LIMIT_CPU_MEM"));
    apply(config.device_memory, megabytes_setting("STARPU_LIMIT_OPENCL_MEM"));
    apply(config.device_memory, megabytes_setting("STARPU_LIMIT_CUDA_MEM"));
    config.dpus = 0;
    // A program may count on a worker being one thread that runs one task at a time, as in StarPU.
    config.program_helps = false;
    config.overlaps_kernels = number_from_environment("STARPU_NWORKER_PER_CUDA").value_or(1) > 1;
    config.cuda_ordinals = chosen_gpus(conf, config.cuda_devices);

    const std::size_t reserved = count_setting(conf, conf.reserve_ncpus, "STARPU_RESERVE_NCPU").value_or(0) +
                                 (number_from_environment("STARPU_MAIN_THREAD_BIND").value_or(0) > 0 ? 1 : 0);
    if (!config.cpus && reserved > 0) config.cpus = std::max(usable_cores(), reserved + 1) - reserved;

    if (const int limit = number_from_environment("STARPU_LIMIT_MAX_SUBMITTED_TASKS").value_or(0); limit > 0) {
        config.window = static_cast<std::size_t>(limit);
    }
    if (const char* directory = text_from_environment("STARPU_DISK_SWAP")) config.spill_directory = directory;
    if (const char* home = text_from_environment("STARPU_HOME"); home && !config.cache_directory) {
        config.cache_directory = fmt::format("{}/.starpu/yoke", home);
    }
    choose_policy(conf, config);
    return config;
}

} // namespace yoke::starpu

int starpu_conf_init(starpu_conf* conf) {
    if (!conf) return -EINVAL;
    *conf = {};
    conf->magic = yoke::starpu::conf_magic;
    conf->ncpus = conf->reserve_ncpus = conf->ncuda = conf->nhip = conf->nopencl = -1;
    conf->nmax_fpga = conf->nmpi_ms = conf->ntcpip_ms = -1;
    return 0;
}

int starpu_conf_noworker(starpu_conf* conf) {
    if (!conf) return -EINVAL;
    conf->ncpus = conf->ncuda = conf->nhip = conf->nopencl = conf->nmax_fpga = conf->nmpi_ms = conf->ntcpip_ms = 0;
    return 0;
}
