// Runs a DPU kernel that the installed package has built.

#include "square_kernel.hpp"

#include <yoke/yoke.hpp>

int main() {
    const yoke::Codelet square{"square", yoke::on_upmem([](yoke::upmem::Context& dpus, int number) {
                                   dpus.load(square_kernel());
                                   dpus.broadcast("number", number);
                                   dpus.launch();
                                   return dpus.gather<int>("number").back();
                               })};
    yoke::Runtime rt;
    return rt.async(square, 7).get() == 49 ? 0 : 1;
}
