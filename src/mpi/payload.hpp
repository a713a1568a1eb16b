#pragma once

#include <yoke/gateway.hpp>

#include <mpi.h>

namespace yoke::mpi::detail {

/// Memory as MPI takes it, whatever its strides and even if it is more than an `int` can count.
class Payload {
public:
    explicit Payload(std::span<std::byte> bytes);
    explicit Payload(const Memory& memory);
    Payload(const Payload&) = delete;
    Payload& operator=(const Payload&) = delete;
    /// MPI lets a request go on with a type that has been freed.
    ~Payload();

    [[nodiscard]] void* address() const { return address_; }
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    [[nodiscard]] int count() const { return count_; }
    [[nodiscard]] MPI_Datatype type() const { return type_; }

private:
    void describe(std::byte* address, const Part& part);
    void adopt(MPI_Datatype type);
    MPI_Datatype type_of(const Part& part);
    MPI_Datatype repeat(MPI_Datatype element, std::size_t count, std::size_t stride);
    MPI_Datatype combine(std::span<const MPI_Datatype> types, std::span<const MPI_Aint> offsets);

    std::size_t bytes_;
    void* address_ = nullptr;
    int count_ = 1;
    MPI_Datatype type_ = MPI_BYTE;
    std::vector<MPI_Datatype> made_;
};

} // namespace yoke::mpi::detail
