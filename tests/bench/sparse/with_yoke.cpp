#include "problems.hpp"

#include <yoke/linalg/sparse.hpp>

#include <numeric>

namespace bench {
namespace {

namespace linalg = yoke::linalg;

/// Data that Yoke owns, which no wait brings back to the host.
template <class T>
yoke::Vector<T> owned_input(yoke::Runtime& rt, std::size_t size) {
    auto vector = rt.vector<T>(size);
    std::ranges::copy(input_vector<T>(size), rt.acquire(yoke::write(vector))->begin());
    return vector;
}

template <class T>
linalg::BlockVector<T> resident(yoke::Runtime& rt, linalg::BlockVector<T> blocks) {
    for (const auto& block : blocks) rt.prefetch(block, rt.workers().back().id);
    rt.wait();
    return blocks;
}

/// With a GPU, it has to be what is timed.
double time_calls(const WithYoke& yoke, Calls calls, const std::function<void()>& call) {
    yoke::Runtime& rt = *yoke.rt;
    const auto tasks_on_cores = [&] {
        const auto tasks = rt.statistics().tasks;
        return std::reduce(tasks.begin(), tasks.end() - 1);
    };
    const std::uint64_t before = tasks_on_cores();
    const auto step = [&] {
        call();
        if (yoke.waits_for_each_call) rt.wait();
    };
    const double cost = calls.time(step, [&] { rt.wait(); });
    check(!rt.workers().back().is_device() || tasks_on_cores() == before, "tasks left the GPU");
    return cost;
}

} // namespace

double WithYoke::axpy(std::size_t size, Calls calls) const {
    const auto y = owned_input<double>(*rt, size);
    const auto xs = resident(*rt, linalg::split(*rt, owned_input<double>(*rt, size)));
    const auto ys = resident(*rt, linalg::split(*rt, y));
    const double cost = time_calls(*this, calls, [&] { linalg::axpy(*rt, 2, xs, ys); });
    check_axpy(*rt->acquire(yoke::read(y)), calls.total());
    return cost;
}

template <class T>
double WithYoke::scan(std::size_t size, Calls calls) const {
    const auto sums = rt->vector<T>(size);
    const auto in = resident(*rt, linalg::split(*rt, owned_input<T>(*rt, size)));
    const auto out = linalg::split(*rt, sums);
    const double cost = time_calls(*this, calls, [&] { linalg::scan(*rt, in, out); });
    check_scan(*rt->acquire(yoke::read(sums)));
    return cost;
}

template double WithYoke::scan<std::int32_t>(std::size_t, Calls) const;
template double WithYoke::scan<std::int64_t>(std::size_t, Calls) const;

double WithYoke::spmv(SparseArrays& a, Calls calls) const {
    const linalg::SparseMatrix<double> matrix{*rt, a.borrow(*rt)};
    const auto x = resident<double>(*rt, {owned_input<double>(*rt, a.cols)}).front();
    const auto y = rt->vector<double>(a.rows);
    const auto ys = matrix.split(y);
    const double cost = time_calls(*this, calls, [&] { linalg::spmv(*rt, 1, matrix, x, 0, ys); });
    check_spmv(a, *rt->acquire(yoke::read(y)));
    return cost;
}

double WithYoke::cg(SparseArrays& a, Calls calls) const {
    const linalg::SparseMatrix<double> matrix{*rt, a.borrow(*rt)};
    const auto b = owned_input<double>(*rt, a.rows);
    const auto x = rt->vector<double>(a.rows);
    std::size_t iterations = 0;
    const auto solve = [&] {
        std::ranges::fill(*rt->acquire(yoke::write(x)), 0);
        iterations = linalg::cg(*rt, matrix, b, x, {cg_tolerance}).get().iterations;
    };
    const double cost = calls.time(solve, [&] { rt->wait(); });
    check_cg(a, *rt->acquire(yoke::read(x)));
    return cost / static_cast<double>(iterations);
}

} // namespace bench
