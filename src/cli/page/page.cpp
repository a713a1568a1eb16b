#include "page/page.hpp"

#include "page/rows.hpp"
#include "page/summary.hpp"

#include <page_markup.hpp>
#include <page_script.hpp>
#include <page_style.hpp>

namespace yoke::cli {
namespace {

/// Nothing in a script element is safe after a '<', which in JSON is always inside a string.
void write_json(std::string_view json, OutputFile& out) {
    for (std::size_t next = json.find('<'); next != std::string_view::npos; next = json.find('<')) {
        out.write(json.substr(0, next));
        out.write("\\u003c");
        json.remove_prefix(next + 1);
    }
    out.write(json);
}

} // namespace

void write_page(const Analysis& analysis, std::string_view title, OutputFile& out) {
    std::string_view markup{reinterpret_cast<const char*>(page_markup().data()), page_markup().size()};
    const auto write_until = [&](std::string_view slot) {
        const std::size_t place = markup.find(slot);
        out.write(markup.substr(0, place));
        markup.remove_prefix(place + slot.size());
    };
    write_until("@style@");
    out.write(page_style());
    write_until("@summary@");
    write_json(summary_json(analysis, title), out);
    write_until("@rows@");
    write_rows(analysis, out);
    write_until("@script@");
    out.write(page_script());
    out.write(markup);
}

} // namespace yoke::cli
