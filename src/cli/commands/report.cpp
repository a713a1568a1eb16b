#include "commands/commands.hpp"
#include "commands/same_file.hpp"
#include "page/page.hpp"
#include "text.hpp"
#include "trace/reader.hpp"

#include <fmt/core.h>

namespace yoke::cli {

void report(const ReportOptions& options) {
    const std::filesystem::path trace = options.trace;
    const std::string output =
        options.output.empty() ? std::filesystem::path{trace}.replace_extension(".html").string() : options.output;
    refuse_to_overwrite(trace, output);
    const Analysis analysis{read_trace(trace)};

    std::FILE* const terminal = is_same_file(output, "/dev/stdout") ? stderr : stdout;
    OutputFile page{output};
    write_page(analysis, trace.filename().string(), page);
    page.commit();

    const Verdict verdict = judge(analysis);
    for (const std::string& caveat : caveats(analysis.trace)) fmt::print(terminal, "{}\n", printable(caveat));
    fmt::print(terminal, "{}\n", printable(verdict.sentence));
    if (!verdict.advice.empty()) fmt::print(terminal, "{}\n", printable(verdict.advice));
    fmt::print(terminal, "Wrote {}: {} in {}.\n", printable(output), count_text(analysis.totals.tasks, "task"),
               duration_text(analysis.duration()));
}

} // namespace yoke::cli
