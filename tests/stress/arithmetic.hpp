#pragma once

// What a task of a random program computes. The model, CPU workers and GPUs all run this code, in wrapping integer
// arithmetic, so results must agree exactly. Every output depends on every input element and on its position.

#include <yoke/detail/data.hpp>

#include <cstdint>

namespace yoke::cuda {
class Context;
}
namespace yoke::opencl {
class Context;
}
namespace yoke::upmem {
class Context;
}

namespace yoke::test {

using Word = std::uint32_t;

inline constexpr std::size_t max_uses = 4;

/// One operand, in whichever memory the task runs in.
struct Tile {
    Mode mode;
    Word* data;
    std::size_t rows;
    std::size_t cols;
    std::size_t ld;
};

struct Job {
    Word salt = 0;
    bool combines = false; ///< Adds the second tile to the first, for a reduction.
    std::size_t count = 0;
    Tile tiles[max_uses]{}; // NOLINT(modernize-avoid-c-arrays): kernels cannot call the members of std::array
};

/// One of the threads that share a job.
struct Lane {
    std::size_t index = 0;
    std::size_t count = 1;
};

YOKE_HOST_DEVICE inline Word mix(Word value, std::size_t position) {
    value = (value ^ (value >> 15U)) * 0x2c1b3c6dU + static_cast<Word>(position) * 0x9e3779b9U;
    return (value ^ (value >> 13U)) * 0x297a2d39U;
}

template <class Visit>
YOKE_HOST_DEVICE void for_each_word(const Tile& tile, Lane lane, Visit visit) {
    for (std::size_t col = 0; col < tile.cols; ++col) {
        for (std::size_t row = lane.index; row < tile.rows; row += lane.count) {
            visit(tile.data[row + col * tile.ld], row, col);
        }
    }
}

YOKE_HOST_DEVICE inline std::size_t position(std::size_t tile, std::size_t row, std::size_t col) {
    return (tile << 24U) + (col << 12U) + row;
}

/// The first half of a job: fills scratch memory, and gives this lane's share of a checksum of the inputs.
/// Commuting and reducing operands stay out of the checksum, so that their order does not matter.
YOKE_HOST_DEVICE inline Word read_inputs(const Job& job, Lane lane) {
    Word digest = 0;
    for (std::size_t t = 0; t < job.count; ++t) {
        const Mode mode = job.tiles[t].mode;
        for_each_word(job.tiles[t], lane, [&](Word& word, std::size_t row, std::size_t col) {
            if (mode == Mode::read || mode == Mode::read_write) digest += mix(word, position(t, row, col));
            if (mode == Mode::scratch) word = job.salt;
        });
    }
    return digest;
}

/// The second half: writes the outputs. They come out wrong if anyone else has touched the scratch memory.
YOKE_HOST_DEVICE inline void write_outputs(const Job& job, Word digest, Lane lane) {
    if (job.combines) {
        const Tile& from = job.tiles[1];
        for_each_word(job.tiles[0], lane,
                      [&](Word& word, std::size_t row, std::size_t col) { word += from.data[row + col * from.ld]; });
        return;
    }
    for (std::size_t t = 0; t < job.count; ++t) {
        if (job.tiles[t].mode != Mode::scratch) continue;
        for_each_word(job.tiles[t], lane, [&](Word& word, std::size_t, std::size_t) { digest += word - job.salt; });
    }
    for (std::size_t t = 0; t < job.count; ++t) {
        const Mode mode = job.tiles[t].mode;
        if (mode == Mode::read || mode == Mode::scratch) continue;
        for_each_word(job.tiles[t], lane, [&](Word& word, std::size_t row, std::size_t col) {
            const Word fresh = mix(digest + job.salt, position(t, row, col));
            word = mode == Mode::write ? fresh : mode == Mode::read_write ? word * 3 + fresh : word + fresh;
        });
    }
}

inline void run_on_host(const Job& job) {
    write_outputs(job, read_inputs(job, {}), {});
}

/// Launches the job, one way or the other.
void run_on_gpu(const Job& job, cuda::Context& gpu);
void run_on_opencl(const Job& job, opencl::Context& device);
void run_on_dpus(const Job& job, upmem::Context& dpus);

} // namespace yoke::test
