// Links every installed library and calls into the one that has dependencies of its own.

#include <yoke/linalg.hpp>
#include <yoke/yoke.hpp>

int main() {
    double value = 9;
    yoke::Runtime rt;
    const auto matrix = rt.borrow(yoke::MatrixView<double>{&value, 1, 1}).tiles(1);
    yoke::linalg::cholesky(rt, matrix);
    rt.wait();
    return value == 3 ? 0 : 1;
}
