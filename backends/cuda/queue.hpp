#pragma once

#include "context.hpp"

#include <optional>

namespace yoke::cuda {

class CudaEvent final : public Event {
public:
    CudaEvent(Gpu gpu, bool timed);

    bool reached() override;
    [[nodiscard]] double seconds_since(const Event& start) const override;

    [[nodiscard]] cudaEvent_t get() const { return event_.get(); }

private:
    Owned<cudaEvent_t, cudaEventDestroy> event_;
};

class CudaQueue final : public Queue {
public:
    CudaQueue(Gpu gpu, QueueUse use, std::shared_ptr<Supplies> supplies,
              std::shared_ptr<std::pmr::memory_resource> pinned);
    ~CudaQueue() override;

    void launch(Launch& task) override;
    void copy(const Copy& copy) override;
    void record(Event& event) override;
    void wait_for(const Event& event) override;

private:
    void prefetch(const Copy& copy);

    Gpu gpu_;
    std::size_t max_pitch_ = 0;
    Owned<cudaStream_t, cudaStreamDestroy> stream_;
    std::optional<StreamContext> context_;
};

} // namespace yoke::cuda
