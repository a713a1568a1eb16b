#pragma once

#include <yoke/export.hpp>

#include <cstddef>
#include <type_traits>

namespace yoke {

/// Which processors may dereference a view.
enum class Space : bool { host, device };

/// A pointer into a device's memory. Only kernels can dereference it.
template <class T>
class DevicePointer {
public:
    DevicePointer() = default;
    YOKE_HOST_DEVICE explicit DevicePointer(T* address) : address_{address} {}

    /// The raw address, to hand to a kernel or a vendor library.
    [[nodiscard]] YOKE_HOST_DEVICE T* data() const { return address_; }

#ifdef __CUDACC__
    __device__ T& operator*() const { return *address_; }
    __device__ T& operator[](std::size_t index) const { return address_[index]; }
#endif

private:
    T* address_ = nullptr;
};

/// Contiguous elements in a device's memory.
template <class T>
class DeviceSpan : public DevicePointer<T> {
public:
    DeviceSpan() = default;
    YOKE_HOST_DEVICE DeviceSpan(T* address, std::size_t size) : DevicePointer<T>{address}, size_{size} {}

    [[nodiscard]] YOKE_HOST_DEVICE std::size_t size() const { return size_; }

private:
    std::size_t size_ = 0;
};

/// A column-major matrix whose columns start `ld()` elements apart.
template <class T, Space S = Space::host>
class MatrixView {
public:
    MatrixView() = default;
    YOKE_HOST_DEVICE MatrixView(T* data, std::size_t rows, std::size_t cols, std::size_t ld)
        : data_{data}, rows_{rows}, cols_{cols}, ld_{ld} {}
    YOKE_HOST_DEVICE MatrixView(T* data, std::size_t rows, std::size_t cols) : MatrixView{data, rows, cols, rows} {}

    /// A writable view converts to a const one.
    template <class U>
        requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
    YOKE_HOST_DEVICE MatrixView(const MatrixView<U, S>& other)
        : MatrixView{other.data(), other.rows(), other.cols(), other.ld()} {}

    [[nodiscard]] YOKE_HOST_DEVICE T* data() const { return data_; }
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t rows() const { return rows_; }
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t cols() const { return cols_; }
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t ld() const { return ld_; }

    /// The `rows` by `cols` block whose first element is at (`row`, `col`).
    [[nodiscard]] YOKE_HOST_DEVICE MatrixView block(std::size_t row, std::size_t col, std::size_t rows,
                                                    std::size_t cols) const {
        return {data_ + row + col * ld_, rows, cols, ld_};
    }

    T& operator()(std::size_t row, std::size_t col) const
        requires(S == Space::host)
    {
        return data_[row + col * ld_];
    }
#ifdef __CUDACC__
    __device__ T& operator()(std::size_t row, std::size_t col) const
        requires(S == Space::device)
    {
        return data_[row + col * ld_];
    }
#endif

private:
    T* data_ = nullptr;
    std::size_t rows_ = 0;
    std::size_t cols_ = 0;
    std::size_t ld_ = 0;
};

/// A matrix in a device's memory. Only kernels can index it.
template <class T>
using DeviceMatrix = MatrixView<T, Space::device>;

} // namespace yoke
