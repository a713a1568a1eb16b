#include <yoke/yoke.hpp>

#include <span>
#include <vector>

int main() {
    std::vector<double> values(1000, 1.0);
    double total = 0;

    yoke::Runtime rt;                      // every core and device this process may use
    auto v = rt.borrow(std::span{values}); // yoke::Vector<double>, a cheap copyable handle
    auto t = rt.borrow(total);             // yoke::Scalar<double>

    rt.submit(
        [](std::span<double> v) {
            for (double& x : v) x *= 2;
        },
        yoke::read_write(v));
    rt.submit(
        [](std::span<const double> v, double& t) {
            t = 0;
            for (double x : v) t += x;
        },
        yoke::read(v), yoke::write(t));
    rt.wait(); // rethrows a task's exception
    return total == 2000 ? 0 : 1;
}
