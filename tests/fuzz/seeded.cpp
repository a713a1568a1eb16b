// Gives a reader its seeds, which it has to take, and then the same damaged copies of them in every run.
// Usage: fuzz_readers READER [COPIES]

#include "readers.hpp"

#include <yoke/files.hpp>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>

namespace yoke::fuzz {
namespace {

constexpr std::size_t memory_cap = std::size_t{256} << 20;
constexpr unsigned seconds_for_one_input = 60;

/// On top of what the libraries and the sanitizers have mapped by now.
void cap_memory() {
    std::array<std::size_t, 6> pages{};
    std::ifstream statm{"/proc/self/statm"};
    for (std::size_t& field : pages) statm >> field;
    const rlim_t bytes = pages.back() * static_cast<std::size_t>(getpagesize()) + memory_cap;
    const rlimit limit{bytes, bytes};
    if (setrlimit(RLIMIT_DATA, &limit) != 0) throw std::system_error{errno, std::generic_category()};
}

class Mutator {
public:
    std::string damage(std::string text) {
        for (std::size_t edits = 1 + below(2); edits > 0; --edits) edit(text);
        return text;
    }

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }

    void edit(std::string& text) {
        static constexpr std::array extremes{"0",
                                             "2",
                                             "3",
                                             "-1",
                                             "1.5",
                                             "64",
                                             "4096",
                                             "2147483648",
                                             "4294967296",
                                             "1e-320",
                                             "1e39",
                                             "1e308",
                                             "1e999",
                                             "nan",
                                             "9223372036854775808",
                                             "18446744073709551615",
                                             "\"\"",
                                             "null"};
        const std::size_t at = below(text.size() + 1);
        const std::string piece = text.substr(below(text.size() + 1), 1 + below(24));
        switch (below(8)) {
        case 0: text.replace(at, 1, 1, static_cast<char>(random_())); break;
        case 1: text.erase(at, 1 + below(8)); break;
        case 2: text.resize(at); break;
        case 3: text.insert(at, piece); break;
        case 4: text.replace(at, 8, 8, below(2) == 0 ? '\0' : '\xFF'); break;
        case 5:
            for (std::size_t count = std::size_t{1} << below(10); count > 0; --count) text.insert(at, piece);
            break;
        default:
            const std::size_t first = std::min(text.find_first_of("0123456789", at), text.size());
            text.replace(first, text.find_first_not_of("0123456789.e", first) - first,
                         extremes[below(extremes.size())]);
        }
    }

    std::mt19937 random_;
};

bool accepts_in_time(const Reader& reader, const std::string& input) try {
    alarm(seconds_for_one_input);
    return accepts(reader, input);
} catch (const std::exception& error) {
    throw std::runtime_error{fmt::format("{}, for the input {:?}", error.what(), input)};
}

void run(const Reader& reader, std::size_t copies) {
    const std::set<std::filesystem::path> seeds{
        std::filesystem::directory_iterator{std::filesystem::path{FUZZ_SEEDS} / reader.name}, {}};
    Mutator mutator;
    std::size_t accepted = 0;
    for (const std::filesystem::path& path : seeds) {
        const std::string seed = InputFile{path}.read_all(memory_cap);
        if (!accepts_in_time(reader, seed)) throw std::runtime_error{fmt::format("{} was refused", path.string())};
        for (std::size_t copy = 0; copy < copies / seeds.size(); ++copy)
            accepted += accepts_in_time(reader, mutator.damage(seed)) ? 1U : 0U;
    }
    fmt::print("{}: took {} of {} damaged inputs, and refused the rest\n", reader.name, accepted, copies);
}

} // namespace
} // namespace yoke::fuzz

int main(int argc, char** argv) try {
    using namespace yoke::fuzz;
    const auto reader = std::ranges::find(readers(), std::string_view{argc > 1 ? argv[1] : ""}, &Reader::name);
    if (reader == readers().end()) throw std::invalid_argument{"name a reader: a folder in " FUZZ_SEEDS};
    cap_memory();
    run(*reader, argc > 2 ? std::stoul(argv[2]) : 1000);
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
