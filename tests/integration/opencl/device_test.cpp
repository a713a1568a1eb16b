// Which OpenCL devices are used, and how data and kernels get to them.

#include "driver.hpp"
#include "support/device_trace.hpp"

#include <CL/cl_ext.h>

#include <filesystem>

namespace yoke::test {
namespace {

const opencl::Program kernels{R"(
    kernel void add(int value, YOKE_ARRAY(int, x)) {
        global int* x = YOKE_DATA(x);
        x[get_global_id(0)] += value;
    }
    kernel void number(ulong rows, ulong ld, YOKE_ARRAY(int, a)) {
        global int* a = YOKE_DATA(a);
        const size_t row = get_global_id(0), col = get_global_id(1);
        if (row < rows) a[row + col * ld] += 100 * col + row;
    }
    kernel void reverse(YOKE_ARRAY(const int, from), local int* staged, YOKE_ARRAY(int, to)) {
        global const int* from = YOKE_DATA(from);
        global int* to = YOKE_DATA(to);
        staged[get_local_id(0)] = from[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        to[get_local_id(0)] = staged[get_local_size(0) - 1 - get_local_id(0)];
    }
)"};
const opencl::Kernel add_kernel{kernels, "add"};

void add_on_device(opencl::Context& device, int value, DeviceSpan<int> x) {
    device.launch(add_kernel, {x.size(), 1}, value, x);
}
const Codelet add_anywhere{"add", on_cpu(add_to_all), on_opencl(add_on_device)};
constexpr OnKind on_opencl_device{opencl::kind};

std::size_t opencl_workers(const Config& config) {
    return static_cast<std::size_t>(std::ranges::count(Runtime{config}.workers(), opencl::kind, &WorkerInfo::kind));
}

Config default_opencl() {
    Config config = machine(1);
    config.opencl_devices.reset();
    return config;
}

struct OpenclChoice : Opencl {
    void SetUp() override {
        Opencl::SetUp();
        // Without a GPU's device file, only this makes Yoke look. The loader has read its settings by now.
        names_drivers = !std::getenv("OCL_ICD_VENDORS") && setenv("OCL_ICD_VENDORS", "", 0) == 0;
    }
    void TearDown() override {
        if (names_drivers) unsetenv("OCL_ICD_VENDORS");
        Opencl::TearDown();
    }
    static void pose_as_gpu() {
        driver().answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
        driver().answer(CL_DEVICE_PCI_BUS_INFO_KHR, cl_device_pci_bus_info_khr{0, 0x3b, 0, 0});
    }

    bool names_drivers = false;
};

TEST_F(OpenclChoice, CpusAreUsedOnlyOnRequest) {
    driver().answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU});
    EXPECT_EQ(opencl_workers(default_opencl()), 0U);
    EXPECT_EQ(opencl_workers(opencl_machine()), 1U);
}

TEST_F(OpenclChoice, AGpuIsUsedByDefaultUnlessAnotherBackendDrivesIt) {
    pose_as_gpu();
    EXPECT_EQ(opencl_workers(default_opencl()), 1U);
    const std::array same{WorkerInfo{.bus_address = "0000:3b:00"}};
    const std::array other{WorkerInfo{.bus_address = "0000:5e:00"}};
    EXPECT_EQ(opencl::backend()->open(default_opencl(), same).size(), 0U);
    EXPECT_EQ(opencl::backend()->open(default_opencl(), other).size(), 1U);
    EXPECT_EQ(opencl::backend()->open(opencl_machine(), same).size(), 1U);
}

TEST_F(OpenclChoice, ProcessesThatShareADeviceDivideItsMemory) {
    Config config = opencl_machine();
    const std::size_t whole = Runtime{config}.workers().back().memory;
    config.device_share = {63, 64};
    EXPECT_LE(Runtime{config}.workers().back().memory, whole / 2);
}

TEST_F(OpenclChoice, ItIsOpenedAfterTheOtherBackends) {
    Config config = opencl_machine();
    config.sim_devices = 1;
    EXPECT_EQ(Runtime{config}.workers().back().kind, opencl::kind);
}

TEST_F(OpenclChoice, ADeviceWithoutACompilerIsLeftOut) {
    driver().answer(CL_DEVICE_COMPILER_AVAILABLE, cl_bool{CL_FALSE});
    EXPECT_EQ(opencl_workers(opencl_machine()), 0U);
}

TEST_F(OpenclChoice, ADeviceOfAnotherByteOrderIsLeftOut) {
    driver().answer(CL_DEVICE_ENDIAN_LITTLE, cl_bool{std::endian::native != std::endian::little});
    EXPECT_EQ(opencl_workers(opencl_machine()), 0U);
}

TEST_F(OpenclChoice, AnEmbeddedDeviceNeedsLongIntegers) {
    driver().answer(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE");
    EXPECT_EQ(opencl_workers(opencl_machine()), 0U);
    EXPECT_NE(opencl::backend()->absences(opencl_machine(), {}).at(0).reason.find("64-bit"), std::string::npos);
    driver().answer(CL_DEVICE_EXTENSIONS, "cl_khr_icd cles_khr_int64");
    EXPECT_EQ(opencl_workers(opencl_machine()), 1U);
}

TEST_F(OpenclChoice, ACustomDeviceIsLeftOut) {
    driver().answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CUSTOM});
    EXPECT_EQ(opencl_workers(opencl_machine()), 0U);
}

TEST_F(OpenclChoice, AQueryThatIsRefusedMeansNo) {
    driver().answers[CL_DEVICE_DOUBLE_FP_CONFIG] = {};
    EXPECT_FALSE(Runtime{opencl_machine()}.workers().back().has_doubles);
    driver().answers[CL_DEVICE_AVAILABLE] = {};
    EXPECT_EQ(opencl_workers(opencl_machine()), 0U);
}

TEST_F(Opencl, NoDriverIsLoadedWithoutCause) {
    Config none = machine(1);
    none.opencl_devices = 0;
    EXPECT_EQ(opencl_workers(none), 0U);
    EXPECT_EQ(driver().platform_listings, 0U);

    const std::array signs{"/dev/dri", "/dev/nvidiactl", "/dev/accel", "/dev/dxg", "/dev/mali0"};
    if (std::getenv("OCL_ICD_VENDORS") ||
        std::ranges::any_of(signs, [](const char* file) { return std::filesystem::exists(file); })) {
        GTEST_SKIP() << "this machine may have an accelerator";
    }
    EXPECT_EQ(opencl_workers(default_opencl()), 0U);
    EXPECT_EQ(driver().platform_listings, 0U);
}

TEST_F(Opencl, DataStaysOnTheDeviceBetweenTasks) {
    std::vector memory(1000, 1);
    Runtime rt{opencl_machine()};
    const auto v = rt.borrow(std::span{memory});
    for (int i = 0; i < 500; ++i) rt.submit(add_anywhere, 1, read_write(v), on_opencl_device);
    rt.submit(add_anywhere, 10, read_write(v), on_host);
    rt.wait();
    EXPECT_EQ(memory, std::vector(1000, 511));
    EXPECT_EQ(rt.statistics().uploads, 1U);
    EXPECT_EQ(rt.statistics().downloads, 1U);
}

TEST_F(Opencl, NoBufferIsSharedByHandlesOrFilledByTwoQueues) {
    driver().answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU}); // so that pageable memory is staged
    std::vector pageable(mib, 1);
    Runtime rt{opencl_machine()};
    std::vector pinned(10, 1, rt.pinned_allocator<int>());
    const std::array handles{rt.borrow(std::span{pageable}), rt.borrow(std::span{pinned})};
    for (const auto& handle : handles) {
        rt.submit(add_anywhere, 1, read_write(handle), on_opencl_device);
        rt.wait();
    }
    EXPECT_EQ(pageable, std::vector(mib, 2));
    ASSERT_EQ(driver().uploaders.size(), handles.size());
    EXPECT_EQ(driver().uploaders.begin()->second.size(), 1U);
    EXPECT_EQ(driver().uploaders.begin()->second, driver().uploaders.rbegin()->second);
}

TEST_F(Opencl, EachWorkspaceOfATaskIsApartAndTheNextTaskGetsThemAgain) {
    Config config = opencl_machine();
    config.overlaps_kernels = false;
    Runtime rt{config};
    const auto v = rt.vector<int>(1);
    rt.submit(fill, 0, write(v));
    std::vector<std::byte*> given;
    for (int task = 0; task < 2; ++task) {
        submit_opencl(rt, v, [&](opencl::Context& device, DeviceSpan<int> /*x*/) {
            for (int call = 0; call < 2; ++call) given.push_back(static_cast<std::byte*>(device.workspace(300)));
        });
    }
    rt.wait();
    EXPECT_EQ(given, (std::vector{given[0], given[0] + 512, given[0], given[0] + 512}));
}

TEST_F(Opencl, PartitionsAndAddressesMayHaveAnyOffset) {
    std::vector memory(20, 0);
    Runtime rt{opencl_machine()};
    const auto v = rt.borrow(std::span{memory});
    int value = 0;
    for (const auto& part : v.split(Blocks::of_sizes({1, 0, 2, 17})))
        rt.submit(add_anywhere, ++value, read_write(part), on_opencl_device);
    submit_opencl(rt, v, [](opencl::Context& device, DeviceSpan<int> x) {
        device.launch(add_kernel, {1, 1}, 10, x.data() + 19);
        EXPECT_EQ(device.locate(x.data() + 20).buffer, device.locate(x.data()).buffer);
        EXPECT_EQ(device.locate(x.data() + 3).offset, device.locate(x.data()).offset + 3 * sizeof(int));
    });
    rt.wait();
    std::vector expected{1, 3, 3};
    expected.resize(19, 4);
    expected.push_back(14);
    EXPECT_EQ(memory, expected);
}

TEST_F(Opencl, TilesOfAPaddedMatrixAreCopiedAsRectangles) {
    constexpr std::size_t rows = 10;
    constexpr std::size_t cols = 6;
    constexpr std::size_t ld = 13;
    Runtime rt{opencl_machine()};
    std::vector memory(ld * cols, 7, rt.pinned_allocator<int>());
    const Codelet number{"number", on_opencl([](opencl::Context& device, DeviceMatrix<int> a) {
                             device.launch({kernels, "number"}, {{a.rows(), a.cols()}, {4, 1}}, a.rows(), a.ld(), a);
                         })};
    const auto matrix = rt.borrow(MatrixView{memory.data(), rows, cols, ld}).split(2, 2);
    for (const auto& tile : matrix.tiles()) rt.submit(number, read_write(tile));
    rt.wait();
    for (std::size_t i = 0; i < memory.size(); ++i) {
        EXPECT_EQ(memory[i], 7 + (i % ld < rows ? 100 * (i / ld % 3) + i % ld % 5 : 0)) << i;
    }
}

TEST_F(Opencl, BodiesGetLocalMemoryAWorkspaceAndTheDriversObjects) {
    std::vector memory{1, 2, 3, 4};
    Runtime rt{opencl_machine()};
    submit_opencl(rt, rt.borrow(std::span{memory}), [](opencl::Context& device, DeviceSpan<int> x) {
        int* reversed = static_cast<int*>(device.workspace(4 * sizeof(int)));
        device.launch({kernels, "reverse"}, {4, 4}, x, opencl::LocalMemory{4 * sizeof(int)}, reversed);
        const opencl::Location from = device.locate(reversed);
        const opencl::Location to = device.locate(x.data() + 1);
        opencl::check(clEnqueueCopyBuffer(device.queue(), from.buffer, to.buffer, from.offset, to.offset,
                                          3 * sizeof(int), 0, nullptr, nullptr));
        cl_context context = nullptr;
        opencl::check(
            clGetProgramInfo(device.program(kernels), CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr));
        EXPECT_EQ(context, device.context());
    });
    rt.wait();
    EXPECT_EQ(memory, (std::vector{1, 4, 3, 2}));
}

TEST_F(Opencl, ArgumentsMustMatchTheKernel) {
    Runtime rt{opencl_machine()};
    const auto failure_of = [&](const OpenclBody& body) {
        return [&rt, body] {
            const auto v = rt.vector<int>(4);
            rt.submit(fill, 0, write(v));
            submit_opencl(rt, v, body);
            rt.wait();
        };
    };
    using opencl::Context;
    using Ints = DeviceSpan<int>;
    EXPECT_TRUE(throws<UsageError>(failure_of([](Context& device, Ints x) { device.launch(add_kernel, {4}, 1.0F, x); }),
                                   {"'add'", "value", "type int", "type float"}));
    EXPECT_TRUE(throws<UsageError>(failure_of([](Context& device, Ints) { device.launch(add_kernel, {4}, 1); }),
                                   {"2 arguments, not 1"}));
    EXPECT_TRUE(throws<UsageError>(failure_of([](Context& device, Ints x) {
                                       device.launch(add_kernel, {4}, 1, DeviceSpan<const int>{x.data(), 4});
                                   }),
                                   {"const int"}));
    EXPECT_TRUE(throws<UsageError>(failure_of([](Context& device, Ints) {
                                       int on_the_host = 0;
                                       device.launch(add_kernel, {1}, 1, &on_the_host);
                                   }),
                                   {"not in this OpenCL device's memory"}));
    EXPECT_TRUE(throws<UsageError>(failure_of([](Context& device, Ints) {
                                       device.launch({kernels, "ad"}, {4});
                                   }),
                                   {"no kernel 'ad'", "reverse"}));
    EXPECT_TRUE(throws<UsageError>(failure_of([](Context& device, Ints x) {
                                       device.launch(add_kernel, {4, {2, 2}}, 1, x);
                                   }),
                                   {"more dimensions"}));
    EXPECT_TRUE(throws<DeviceError>(failure_of([](Context& device, Ints x) {
                                        device.launch(add_kernel, {4, mib}, 1, x);
                                    }),
                                    {"'add'", "CL_INVALID_WORK_"}));
}

TEST_F(Opencl, WorkThatEndsBadlyFailsItsTask) {
    Runtime rt{opencl_machine()};
    const auto v = rt.vector<int>(4);
    rt.submit(fill, 0, write(v));
    driver().fails_events = true;
    rt.submit(add_anywhere, 1, read_write(v), on_opencl_device);
    EXPECT_TRUE(throws<DeviceError>([&] { rt.wait(); }, {"CL_OUT_OF_RESOURCES"}));
    driver().fails_events = false;
    rt.submit(fill, 1, write(v));
    rt.submit(add_anywhere, 1, read_write(v), on_opencl_device);
    EXPECT_EQ(values_of(rt, v), std::vector(4, 2));
}

/// On a driver that completes the marker behind a failed command, with and without a trace's markers in between.
void expect_failure_of(cl_command_type command, const OpenclBody& body) {
    driver().answer(CL_DEVICE_VENDOR_ID, cl_uint{0});
    for (const bool timing : {false, true}) {
        Config config = opencl_machine();
        config.timing = timing;
        Runtime rt{config};
        const auto v = rt.vector<int>(4);
        rt.submit(fill, 0, write(v), on_host);
        driver().fails_only = command;
        submit_opencl(rt, v, body);
        EXPECT_TRUE(throws<DeviceError>([&] { values_of(rt, v); }, {"CL_OUT_OF_RESOURCES"})) << command << timing;
        driver().fails_only.reset();
    }
}

TEST_F(Opencl, AFaultThatOnlyTheCommandShowsIsFound) {
    const OpenclBody add_twice = [](opencl::Context& device, DeviceSpan<int> x) {
        device.launch(add_kernel, {4}, 1, x);
        device.launch(add_kernel, {4}, 1, x);
    };
    for (const int command : {CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_WRITE_BUFFER, CL_COMMAND_READ_BUFFER})
        expect_failure_of(static_cast<cl_command_type>(command), add_twice);
}

TEST_F(Opencl, ABodyMayHaveItsOwnCommandsWatched) {
    expect_failure_of(CL_COMMAND_FILL_BUFFER, [](opencl::Context& device, DeviceSpan<int> x) {
        const int seven = 7;
        const opencl::Location at = device.locate(x.data());
        cl_event filled = nullptr;
        opencl::check(clEnqueueFillBuffer(device.queue(), at.buffer, &seven, sizeof seven, at.offset, sizeof seven, 0,
                                          nullptr, &filled));
        device.watch(filled);
        clReleaseEvent(filled);
    });
}

void write_out_of_bounds() {
    const opencl::Program program{R"(
        kernel void stray(ulong far, YOKE_ARRAY(int, x)) {
            global int* x = YOKE_DATA(x);
            x[far] = 1;
        })"};
    Runtime rt{opencl_machine()};
    const auto v = rt.vector<int>(4);
    rt.submit(fill, 0, write(v));
    // Yoke times the first kernel of a task, and so has that one's event in any case.
    const Codelet stray{"stray", on_opencl([&](opencl::Context& device, DeviceSpan<int> x) {
                            add_on_device(device, 1, x);
                            device.launch({program, "stray"}, {1}, std::size_t{1} << 40U, x);
                        })};
    EXPECT_THROW(rt.async(stray, read_write(v)).get(), DeviceError);
    EXPECT_THROW(values_of(rt, v), DeviceError);
}

// Yoke watches only the markers there. A fault ruins the context for the whole process, so the test has its own.
TEST_F(Opencl, NvidiasDriverFailsTheMarkerBehindAFault) {
    if (!Runtime{opencl_machine()}.workers().back().model.starts_with("NVIDIA"))
        GTEST_SKIP() << "no CUDA device among those of OpenCL";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((write_out_of_bounds(), exit_with_the_failures()), testing::ExitedWithCode(0), "");
}

TEST_F(Opencl, ADeviceThatIsGoneLeavesItsWorkToOthers) {
    Config config = opencl_machine();
    config.scheduler = "dmda";
    Runtime rt{config};
    const auto on_both = rt.vector<int>(4);
    const auto only_there = rt.vector<int>(4);
    for (const auto& v : {on_both, only_there}) {
        rt.submit(fill, 1, write(v));
        rt.submit(add_anywhere, 1, read_write(v), on_opencl_device);
    }
    EXPECT_EQ(values_of(rt, on_both), std::vector(4, 2));
    rt.wait();

    driver().fails_events = true;
    driver().answer(CL_DEVICE_AVAILABLE, cl_bool{CL_FALSE});
    const Duration slow_on_cpus{[](const WorkerInfo& worker) { return worker.is_device() ? 0.0 : 100.0; }};
    rt.submit(add_anywhere, 1, read_write(on_both), slow_on_cpus);
    EXPECT_EQ(values_of(rt, on_both), std::vector(4, 3));
    EXPECT_TRUE(throws<DeviceLost>([&] { values_of(rt, only_there); }, {"opencl 0", "CL_OUT_OF_RESOURCES"}));
}

TEST_F(Opencl, DataLargerThanOneBufferGoesElsewhere) {
    driver().answer(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{4 * kib});
    Runtime rt{opencl_machine()};
    const auto v = rt.vector<int>(4 * kib);
    rt.submit(fill, 0, write(v));
    EXPECT_TRUE(throws<CapacityError>([&] { rt.submit(add_anywhere, 1, read_write(v), on_opencl_device); },
                                      {"16384 bytes", "at most 4096"}));
    rt.submit(add_anywhere, 1, read_write(v), Flops{1e12});
    for (const auto& part : v.split(4)) rt.submit(add_anywhere, 1, read_write(part), on_opencl_device);
    EXPECT_EQ(values_of(rt, v), std::vector(4 * kib, 2));
}

TEST_F(Opencl, ABodyMayRefuseADevice) {
    struct NeedsDoubles {
        static bool suits(const WorkerInfo& worker) { return worker.has_doubles; }
        void operator()(opencl::Context& /*device*/) const {}
    };
    driver().answer(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config{0});
    Runtime rt{opencl_machine()};
    EXPECT_TRUE(throws<NoWorkerError>([&] { rt.submit(Codelet{"precise", on_opencl(NeedsDoubles{})}); }, {"suits"}));
}

TEST_F(Opencl, ATraceHasTheDeviceOnTheHostsClock) {
    for (const TraceEvent& kernel : expect_one_clock(opencl_machine(), add_anywhere, 200))
        EXPECT_EQ(kernel.text("kinds"), "cpu opencl");
}

} // namespace
} // namespace yoke::test
