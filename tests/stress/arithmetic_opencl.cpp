#include "arithmetic.hpp"

#include <yoke/opencl.hpp>

namespace yoke::test {
namespace {

/// arithmetic.hpp in OpenCL C, for one work-item.
constexpr std::string_view job_source = R"(
    enum { READ, WRITE, READ_WRITE, COMMUTE, REDUCE, SCRATCH };
    typedef struct { uint mode, rows, cols, ld; } Shape;
    typedef struct { uint salt, combines; Shape tiles[4]; } Job;

    uint stir(uint value, uint t, uint row, uint col) {
        value = (value ^ (value >> 15)) * 0x2c1b3c6dU + ((t << 24) + (col << 12) + row) * 0x9e3779b9U;
        return (value ^ (value >> 13)) * 0x297a2d39U;
    }

    #define FOR_EACH_WORD for (uint t = 0; t < 4; ++t) \
        for (uint col = 0; col < job.tiles[t].cols; ++col) \
            for (uint row = 0; row < job.tiles[t].rows; ++row)
    #define AT(t) data[t][row + col * job.tiles[t].ld]
    #define MODE job.tiles[t].mode

    kernel void run(Job job, YOKE_ARRAY(uint, a), YOKE_ARRAY(uint, b), YOKE_ARRAY(uint, c), YOKE_ARRAY(uint, d)) {
        global uint* data[4] = {YOKE_DATA(a), YOKE_DATA(b), YOKE_DATA(c), YOKE_DATA(d)};
        if (job.combines) {
            FOR_EACH_WORD if (t == 0) AT(0) += AT(1);
            return;
        }
        uint digest = job.salt;
        FOR_EACH_WORD {
            if (MODE == READ || MODE == READ_WRITE) digest += stir(AT(t), t, row, col);
            if (MODE == SCRATCH) AT(t) = job.salt;
        }
        FOR_EACH_WORD if (MODE == SCRATCH) digest += AT(t) - job.salt;
        FOR_EACH_WORD if (MODE != READ && MODE != SCRATCH) {
            AT(t) = stir(digest, t, row, col) + (MODE == WRITE ? 0 : MODE == READ_WRITE ? AT(t) * 3 : AT(t));
        }
    }
)";

struct JobForOpencl {
    cl_uint salt;
    cl_uint combines;
    std::array<std::array<cl_uint, 4>, max_uses> tiles;
};

} // namespace

void run_on_opencl(const Job& job, opencl::Context& device) {
    static const opencl::Kernel kernel{opencl::Program{job_source}, "run"};
    JobForOpencl shapes{job.salt, job.combines};
    std::array<Word*, max_uses> data{};
    for (std::size_t t = 0; t < job.count; ++t) {
        const Tile& tile = job.tiles[t];
        if (tile.rows == 0 || tile.cols == 0) continue;
        shapes.tiles.at(t) = {static_cast<cl_uint>(tile.mode), static_cast<cl_uint>(tile.rows),
                              static_cast<cl_uint>(tile.cols), static_cast<cl_uint>(tile.ld)};
        data.at(t) = tile.data;
    }
    device.launch(kernel, {1, 1}, shapes, data[0], data[1], data[2], data[3]);
}

} // namespace yoke::test
