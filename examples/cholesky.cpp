// Factors a symmetric positive definite matrix on every core and GPU, timed from host memory to host memory.

#include "cholesky_run.hpp"

int main(int argc, char** argv) {
    const auto run = [](const example::Options& options) {
        return example::factor("cholesky", yoke::Config::from_environment(), options);
    };
    return example::run({"Tiled Cholesky factorization of a random matrix", {.size = 4096}, run}, argc, argv);
}
