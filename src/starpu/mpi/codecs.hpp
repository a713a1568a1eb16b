#pragma once

#include "job.hpp"

namespace yoke::starpu_mpi {

/// How the data of a custom interface travels. Gives none for data that goes as its arrays.
std::optional<mpi::Codec> codec_of(const Handle& local);

} // namespace yoke::starpu_mpi
