#include "arithmetic.hpp"

#include <yoke/upmem.hpp>

#include <map>

namespace yoke::test {

// What is tested here is which data reaches MRAM and when, so the body gathers it from there and scatters it back.
void run_on_dpus(const Job& job, upmem::Context& dpus) {
    const auto span_of = [](const Tile& tile) { return DeviceSpan{tile.data, tile.rows * tile.cols}; };
    const auto tiles = std::span{job.tiles}.first(job.count);
    std::map<Word*, std::vector<Word>> copies; // one for a handle that appears twice
    Job on_host = job;
    for (Tile& tile : std::span{on_host.tiles}.first(job.count)) {
        if (span_of(tile).size() == 0) continue;
        tile.data = copies.try_emplace(tile.data, dpus.read(span_of(tile))).first->second.data();
    }
    run_on_host(on_host);
    for (const Tile& tile : tiles) {
        if (tile.mode != Mode::read && span_of(tile).size() > 0) dpus.write(span_of(tile), copies.at(tile.data));
    }
}

} // namespace yoke::test
