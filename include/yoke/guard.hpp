#pragma once

#include <yoke/access.hpp>

#include <functional>
#include <memory>
#include <type_traits>

namespace yoke {
namespace detail {

struct Task;

/// Host access to one handle. Later tasks that conflict with it wait until it is destroyed.
class YOKE_API Lease {
public:
    Lease() = default;
    Lease(DataPointer data, Task* task) : data_{std::move(data)}, task_{task} {}
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();

    explicit operator bool() const { return task_ != nullptr; }
    /// Throws `UsageError` once released.
    [[nodiscard]] Binding binding() const;
    /// Says that the calling thread will release it. A move withdraws that, as it may be on its way to another.
    void claim() const;

private:
    DataPointer data_;
    Task* task_ = nullptr;
};

YOKE_API Lease acquire(const DataPointer& data, Mode mode);
/// Returns an empty lease if it would have to wait.
YOKE_API Lease try_acquire(const DataPointer& data, Mode mode);
YOKE_API void acquire_async(const DataPointer& data, Mode mode, std::function<void(Lease)> callback);

/// Waits for the writers of a token and rethrows their failure.
YOKE_API void await(const DataPointer& token);
/// Whether `await` would return or throw at once.
YOKE_API bool is_settled(const DataPointer& token);

} // namespace detail

/// Access to data from ordinary host code, until the guard is destroyed or released.
template <Layout L, Mode M>
class [[nodiscard]] Guard {
    static_assert(M == Mode::read || M == Mode::write || M == Mode::read_write,
                  "acquire takes read, write or read_write access");

public:
    explicit Guard(detail::Lease lease) : lease_{std::move(lease)} { lease_.claim(); }

    /// The view that a CPU task would get.
    decltype(auto) operator*() const { return lease_.binding().template view<L, Space::host, M != Mode::read>(); }

    auto operator->() const {
        struct Arrow {
            View<L, Space::host, M != Mode::read> view;
            auto* operator->() const { return &view; }
        };
        return Arrow{**this};
    }

    /// Lets later tasks go on. Using the guard afterwards is a `UsageError`.
    void release() { lease_ = {}; }

private:
    detail::Lease lease_;
};

} // namespace yoke
