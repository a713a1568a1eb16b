#include "context.hpp"

#include "limits.hpp"

#include <fmt/format.h>

namespace yoke::upmem {

void TaskContext::load(const Program& program) {
    heap_.reset();
    set_->load(program);
    heap_ = set_->symbol(heap);
}

void TaskContext::unload() {
    heap_.reset();
    set_->unload();
}

dpu_symbol_t TaskContext::loaded_heap() const {
    if (!heap_) throw UsageError{"the task has not loaded a DPU program"};
    return *heap_;
}

void TaskContext::launch() {
    const dpu_symbol_t loaded = loaded_heap();
    for (const DeviceBytes array : writable_) mram_->changed(array.data(), array.size());
    heap_.reset(); // a fault unloads the program
    set_->launch();
    heap_ = loaded;
}

Slices TaskContext::slices_of(DeviceBytes array, std::size_t element_size, bool writable) {
    const std::size_t origin = loaded_heap().address;
    if (array.size() == 0) return {};
    const Mram::Array found = mram_->array_at(array.data(), array.size());
    if (found.bytes != array.size() || found.slice_bytes % (element_size * mram_word) != 0) {
        throw UsageError{"slices takes a whole array of an operand, with the elements that its layout declares"};
    }
    if (writable) writable_.push_back(array);
    return {static_cast<std::uint32_t>(found.address - origin),
            static_cast<std::uint32_t>(found.slice_bytes / element_size), array.size() / element_size};
}

std::uint32_t TaskContext::whole_of(DeviceBytes bytes) {
    const std::size_t origin = loaded_heap().address;
    return static_cast<std::uint32_t>(mram_->broadcast(bytes.data(), bytes.size()) - origin);
}

void TaskContext::download(DeviceBytes from, std::span<std::byte> to) {
    set_->meter().measure(&Usage::sync, to.size(), [&] { mram_->download(from.data(), to); });
}

void TaskContext::upload(DeviceBytes to, std::span<const std::byte> from) {
    if (from.size() != to.size()) {
        throw UsageError{fmt::format("cannot write {} bytes to a view of {}", from.size(), to.size())};
    }
    set_->meter().measure(&Usage::sync, from.size(), [&] { mram_->upload(to.data(), from); });
}

Window TaskContext::window_of(Variable variable, std::size_t bytes) const {
    static_cast<void>(loaded_heap());
    const dpu_symbol_t symbol = set_->symbol(variable.name);
    if (variable.offset > symbol.size || bytes > symbol.size - variable.offset) {
        throw CapacityError{fmt::format("{} bytes at offset {} do not fit in the DPU variable '{}', which has {}",
                                        bytes, variable.offset, variable.name, symbol.size)};
    }
    return {0, size(), symbol.address + variable.offset, bytes};
}

void TaskContext::set_variable(Variable variable, std::span<const std::byte> bytes, bool scattered) {
    const Window window = window_of(variable, scattered ? bytes.size() / size() : bytes.size());
    set_->meter().measure(&Usage::sync, window.bytes * size(), [&] {
        scattered ? set_->write(window, bytes.data()) : set_->broadcast(window.address, bytes);
    });
}

void TaskContext::get_variable(Variable variable, std::span<std::byte> bytes) {
    const Window window = window_of(variable, bytes.size() / size());
    set_->meter().measure(&Usage::sync, bytes.size(), [&] { set_->read(window, bytes.data()); });
}

} // namespace yoke::upmem
