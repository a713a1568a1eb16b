#pragma once

/// @file
/// The same program on every rank of an MPI communicator. Link `yoke::mpi`.

#include <yoke/mpi/checkpoint.hpp>
#include <yoke/mpi/cluster.hpp>
#include <yoke/mpi/redistribute.hpp>
#include <yoke/yoke.hpp>
