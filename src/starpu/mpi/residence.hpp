#pragma once

#include "job.hpp"

namespace yoke::starpu_mpi {

inline constexpr int unset = -1;
inline std::atomic<bool> is_cache_enabled{true};

/// What the program has said about where a handle's data lives. The cluster adopts the data when it is first needed,
/// as the rank and the tag may be set one by one, and only that call says which communicator the rank is of.
class Residence {
public:
    explicit Residence(starpu_data_handle_t handle) : handle_{handle} {}
    Residence(const Residence&) = delete;
    Residence& operator=(const Residence&) = delete;
    ~Residence();

    /// Null if nothing has been said.
    static Residence* find(starpu_data_handle_t handle);
    /// Throws `UsageError` unless the data has a rank.
    static Residence& of(starpu_data_handle_t handle);

    /// `unset` leaves the tag or the rank as it is.
    void set(starpu_mpi_tag_t tag, int rank, MPI_Comm comm);
    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] starpu_mpi_tag_t tag() const { return tag_; }
    [[nodiscard]] MPI_Comm comm() const { return comm_; }
    /// Throws `UsageError` if it has no tag.
    [[nodiscard]] std::uint64_t key(Use use) const;

    /// @name With the job locked
    /// @{

    /// The cluster's handle, if the rank is one of `group`.
    const mpi::Handle& adopted(const Group& group);
    /// The same, with its reduction.
    const mpi::Handle& reducible(const Group& group);
    void migrate(const Group& group, int new_rank);
    /// Whether the cluster knows of a copy on this rank, and on the owner, of one on `holder`, a rank of the cluster.
    [[nodiscard]] bool has_copy(int holder) const;
    /// Forgets the other ranks' copies.
    void drop_copies();
    /// The same, and frees this rank's.
    void flush();
    /// Says that a change elsewhere has made this rank's copy stale. Its memory is kept for the next, until a flush.
    void invalidate_copy();
    void end_reduction(int priority);
    /// @}

    /// Takes the data back from the cluster.
    void withdraw();

private:
    /// Whether the handle has a copy in it, current or stale.
    [[nodiscard]] bool holds_copy() const;
    void free_copy();

    starpu_data_handle_t handle_;
    starpu_mpi_tag_t tag_ = unset;
    int rank_ = unset;
    MPI_Comm comm_ = MPI_COMM_WORLD;

    mpi::Handle data_;
    int owner_ = unset; ///< Of `data_`.
    bool is_reducible_ = false;
    bool is_stale_ = false;
};

} // namespace yoke::starpu_mpi
