#pragma once

/// @file
/// Submitting the same tasks many times, with their dependencies worked out once.
///
///     yoke::Parameter<double> time;
///     const auto step = rt.record([&] { rt.submit(advance, time, yoke::read_write(field)); ... });
///     for (double t = 0; t < 1; t += 1e-3) {
///         time.set(t);
///         rt.replay(step);
///     }

#include <yoke/detail/closure.hpp>

#include <memory>
#include <vector>

namespace yoke {
namespace detail {
class Tape;

/// Returns where the recording under way keeps the parameter's value during a replay, or null if there is none.
YOKE_API const void* bind_parameter(std::shared_ptr<const void> value, std::shared_ptr<void> cell, std::size_t bytes);
} // namespace detail

/// What `Runtime::record` makes. It is cheap to copy, and holds a handle to all the data that its tasks use.
class Recording {
public:
    Recording() = default;

private:
    friend class Runtime;
    std::shared_ptr<detail::Tape> tape_;
    std::shared_ptr<const std::vector<detail::DataPointer>> handles_;
};

/// An argument that may differ between replays. The body gets a `T`: the value at the call of `replay`, or of `submit`
/// outside a recording. Copies share one value.
template <Element T>
class Parameter {
public:
    explicit Parameter(const T& value = {}) : value_{std::make_shared<T>(value)} {}

    /// Applies to later calls of `replay` and `submit`; earlier ones keep their value.
    void set(const T& value) const { *value_ = value; }
    [[nodiscard]] T get() const { return *value_; }

private:
    friend struct detail::Argument<Parameter>;
    std::shared_ptr<T> value_;
};

namespace detail {

template <class T>
struct ParameterSlot {
    T value;
    const T* cell;

    template <Space>
    T resolve(const Binding* /*bindings*/, void* /*context*/) const {
        return cell ? *cell : value;
    }
};

template <class T>
struct Argument<Parameter<T>> {
    static constexpr std::size_t operand_count = 0;

    static void declare(const Parameter<T>& /*parameter*/, Submission& /*submission*/, auto& /*operands*/) {}
    static std::tuple<ParameterSlot<T>> store(const Parameter<T>& parameter, std::size_t /*first_operand*/) {
        const void* cell = active_recorder
                               ? bind_parameter(parameter.value_, std::make_shared<T>(parameter.get()), sizeof(T))
                               : nullptr;
        return {{parameter.get(), static_cast<const T*>(cell)}};
    }
};

} // namespace detail
} // namespace yoke
