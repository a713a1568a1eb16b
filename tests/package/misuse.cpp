// Compiles as it is. Each macro adds one mistake, which the compiler must refuse.

#include <yoke/yoke.hpp>

#include <span>

namespace {
struct DeviceTarget {
    static constexpr yoke::Kind kind{"device"};
    static constexpr yoke::Space space = yoke::Space::device;
    using Context = void;
};

template <class Body>
auto on_device(Body body) {
    return yoke::Codelet{"device", yoke::Implementation<DeviceTarget, Body>{body}};
}
} // namespace

void submit_tasks(yoke::Runtime& rt, const yoke::Vector<double>& v) {
    rt.submit([](auto view) { view[0] = 1; }, yoke::read_write(v));
    rt.submit(on_device([](auto view) { return view.data(); }), yoke::read(v));
    (*rt.acquire(yoke::write(v)))[0] = 1;

#if defined(WRITE_THROUGH_READ)
    rt.submit([](auto view) { view[0] = 1; }, yoke::read(v));
#elif defined(READ_AS_WRITABLE_SPAN)
    rt.submit([](std::span<double> view) { view[0] = 1; }, yoke::read(v));
#elif defined(WRITE_THROUGH_READ_GUARD)
    (*rt.acquire(yoke::read(v)))[0] = 1;
#elif defined(INDEX_DEVICE_VIEW)
    rt.submit(on_device([](auto view) { return view[0]; }), yoke::read(v));
#elif defined(DEVICE_VIEW_AS_SPAN)
    rt.submit(on_device([](std::span<const double> view) { return view[0]; }), yoke::read(v));
#elif defined(HANDLE_WITHOUT_MODE)
    rt.submit([](auto) {}, v);
#elif defined(ACQUIRE_COMMUTE)
    rt.acquire(yoke::commute(v)).release();
#endif
}
