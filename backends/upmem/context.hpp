#pragma once

#include "mram.hpp"

namespace yoke::upmem {

/// The context of one task.
class TaskContext final : public Context {
public:
    TaskContext(DpuSet& set, Mram& mram) : set_{&set}, mram_{&mram} {}
    TaskContext(const TaskContext&) = delete;
    TaskContext& operator=(const TaskContext&) = delete;
    ~TaskContext() override { mram_->release_broadcasts(); }

    [[nodiscard]] std::size_t size() const override { return set_->size(); }
    void load(const Program& program) override;
    void unload() override;
    void launch() override;
    [[nodiscard]] std::size_t whole_capacity() const override { return mram_->broadcast_capacity(); }
    void release_wholes() override { mram_->release_broadcasts(); }
    [[nodiscard]] std::size_t heap_capacity() override { return loaded_heap().size; }

private:
    Slices slices_of(DeviceBytes array, std::size_t element_size, bool writable) override;
    std::uint32_t whole_of(DeviceBytes bytes) override;
    void download(DeviceBytes from, std::span<std::byte> to) override;
    void upload(DeviceBytes to, std::span<const std::byte> from) override;
    void set_variable(Variable variable, std::span<const std::byte> bytes, bool scattered) override;
    void get_variable(Variable variable, std::span<std::byte> bytes) override;

    [[nodiscard]] dpu_symbol_t loaded_heap() const;
    [[nodiscard]] Window window_of(Variable variable, std::size_t bytes) const;

    DpuSet* set_;
    Mram* mram_;
    std::optional<dpu_symbol_t> heap_;  ///< Set while this task has a program loaded.
    std::vector<DeviceBytes> writable_; ///< The arrays that a launch may change.
};

} // namespace yoke::upmem
