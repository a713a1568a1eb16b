#pragma once

#include <yoke/data.hpp>

namespace yoke {

/// The shape of a `Scalar`.
template <Element T>
struct ScalarLayout {
    [[nodiscard]] static std::array<Part, 1> parts() { return {Part::of<T>(1)}; }

    template <class B>
    [[nodiscard]] static decltype(auto) view(B buffers) {
        if constexpr (B::space == Space::host) {
            return *buffers.template pointer<T>(0);
        } else {
            return DevicePointer{buffers.template pointer<T>(0)};
        }
    }
};

/// One value. A task sees a `T&` on the host and a `DevicePointer<T>` on a device.
template <Element T>
using Scalar = Data<ScalarLayout<T>>;

} // namespace yoke
