#include "contenders.hpp"

namespace bench {

PlainKernels::PlainKernels(const cl::Context& context) {
    const cl::Program program{context, R"(
        kernel void increment(global double* cell) { *cell += 1; }
        kernel void relax(global double* cell, global const double* left, global const double* right) {
            *cell = (*cell + *left + *right) / 3 + 1;
        })"};
    program.build(); // the constructor would ask for OpenCL C 2.0
    increment_ = {program, "increment"};
    relax_ = {program, "relax"};
}

void PlainKernels::enqueue(cl_command_queue queue, std::initializer_list<cl_mem> cells) const {
    cl_kernel kernel = cells.size() == 1 ? increment_() : relax_();
    cl_uint index = 0;
    for (cl_mem cell : cells) yoke::opencl::check(clSetKernelArg(kernel, index++, sizeof(cl_mem), &cell));
    constexpr std::size_t one = 1;
    yoke::opencl::check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr));
}

double plain_enqueue_cost(cl_device_id device, const Shape& shape, Load load) {
    const cl::Context context{cl::Device{device}};
    const cl::CommandQueue queue{context, cl::Device{device}};
    const PlainKernels kernels{context};
    Cells cells(shape.cells());
    std::vector<cl::Buffer> buffers;
    for (Cell& cell : cells) buffers.emplace_back(context, CL_MEM_COPY_HOST_PTR, sizeof(double), &cell.value);

    const double cost = load.cost([&] {
        shape.generate(
            load.tasks, [&](auto cell) { kernels.enqueue(queue(), {buffers[cell]()}); },
            [&](auto cell, auto left, auto right) {
                kernels.enqueue(queue(), {buffers[cell](), buffers[left](), buffers[right]()});
            });
        queue.finish();
    });
    for (std::size_t i = 0; i < cells.size(); ++i)
        queue.enqueueReadBuffer(buffers[i], CL_TRUE, 0, sizeof(double), &cells[i].value);
    shape.verify(cells, load);
    return cost;
}

} // namespace bench
