#pragma once

#include "runtime/replay/tape.hpp"

#include <yoke/backend.hpp>

namespace yoke::detail {

/// What a replay is called in messages and cost models.
Name replay_name();

/// A stretch that is replayed as one task on one device, which is handed all its bodies at once.
class FusedStretch final : public Script {
public:
    /// Null unless a device can run all of it, and should.
    static std::shared_ptr<FusedStretch> if_worthwhile(Engine& engine, const Stretch& stretch);
    FusedStretch(Engine& engine, const Stretch& stretch, WorkerId worker);

    [[nodiscard]] bool has_lost_its_device() const;
    void submit(Thread& thread, std::shared_ptr<Tape> tape, const Tape::Values& values);

    [[nodiscard]] std::size_t size() const override { return calls_.size(); }
    void run(std::size_t index, void* context) override;
    [[nodiscard]] std::span<const std::uint32_t> predecessors(std::size_t index) const override {
        return stretch_->members[index].predecessors;
    }
    [[nodiscard]] bool varies(std::size_t index) const override { return stretch_->members[index].varies; }

private:
    struct Call {
        const Entry* implementation;
        std::vector<std::uint16_t> operands; ///< Positions among the stretch's.
    };

    void play(const Binding* bindings, void* context);
    void notice_moves(const Binding* bindings);

    Engine* engine_;
    const Stretch* stretch_;
    WorkerId worker_;
    float flops_ = 0;
    std::vector<Call> calls_;
    std::vector<std::byte*> addresses_; ///< Of every part of every operand, when it was last played.
    const Binding* bindings_ = nullptr; ///< While it is played.
    std::vector<Binding> call_bindings_;
};

} // namespace yoke::detail
