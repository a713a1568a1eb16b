#pragma once

#include <yoke/views.hpp>

#include <cuda_runtime_api.h>

namespace yoke::linalg::dense {

inline constexpr std::size_t max_leaf_width = 128;
/// What the blocks of a launch talk through. It must be zeroed before a panel's first leaf.
inline constexpr std::size_t leaf_mailbox_bytes = std::size_t{65} << 10;

/// Whether the current GPU has room for a thread for each of `rows` at once.
bool leaf_fits(std::size_t rows);

/// Factors `width` columns of a real panel from (`first`, `first`) down, and exchanges the rows of all its columns.
/// `sequence` gets the interchanges as cuSOLVER gives them.
///
/// It is one launch, on few multiprocessors. cuSOLVER takes dozens, and beside other work each of them waits for room.
template <class T>
cudaError_t launch_leaf(cudaStream_t stream, DeviceMatrix<T> panel, std::size_t first, std::size_t width, int* sequence,
                        void* mailbox);

} // namespace yoke::linalg::dense
