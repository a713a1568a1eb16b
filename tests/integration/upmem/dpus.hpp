#pragma once

#include "add_kernel.hpp"
#include "kernels/arguments.h"
#include "support/helpers.hpp"

#include <yoke/upmem.hpp>

namespace yoke::test {

using Word = std::uint32_t;
using Words = std::vector<Word>;
using DpuBody = std::function<void(upmem::Context&)>;

/// A runtime with one set of DPUs, emulated unless the options name another profile.
struct Dpus {
    explicit Dpus(upmem::Options options, Config config = machine(0))
        : backend{upmem::make_backend(with_profile(std::move(options)))}, rt{with_backend(std::move(config))} {}

    void run(const DpuBody& body) {
        static const Codelet codelet{"body", on_upmem([](upmem::Context& dpus, const DpuBody& call) { call(dpus); })};
        rt.submit(codelet, body);
        rt.wait();
    }

    std::shared_ptr<upmem::Backend> backend;
    Runtime rt;

private:
    static upmem::Options with_profile(upmem::Options options) {
        if (options.profile.empty()) options.profile = upmem::emulator_profile;
        return options;
    }
    Config with_backend(Config config) const {
        config.dpus = 0;
        config.backends.push_back(backend);
        return config;
    }
};

inline Config machine_with_device_memory(std::size_t cpus, std::size_t bytes) {
    Config config = machine(cpus);
    config.device_memory = bytes;
    return config;
}

inline Words counting(std::size_t size, Word first = 0) {
    Words values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// Adds `addend` to each element, and with a table, the entry at its place on its DPU.
inline void add_on(upmem::Context& dpus, const upmem::Program& program, Word addend, DeviceSpan<Word> values,
                   DeviceSpan<const Word> table = {}) {
    dpus.load(program);
    const upmem::Slices slices = dpus.slices(values);
    const Word everywhere = dpus.whole(table);
    dpus.scatter("arguments", [&](std::size_t dpu) {
        return AddArguments{slices.offset, slices.offset, slices.count(dpu),
                            addend,        everywhere,    static_cast<Word>(table.size())};
    });
    dpus.launch();
}

inline void add_with(Runtime& rt, const upmem::Program& program, Word addend, const Vector<Word>& values) {
    static const Codelet codelet{"add", on_upmem([](upmem::Context& dpus, const upmem::Program& kernel, Word number,
                                                    DeviceSpan<Word> x) { add_on(dpus, kernel, number, x); })};
    rt.submit(codelet, program, addend, read_write(values));
}

} // namespace yoke::test
