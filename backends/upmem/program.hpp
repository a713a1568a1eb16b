#pragma once

#include <yoke/upmem.hpp>

namespace yoke::upmem {

/// The start of the `WorkerInfo::model` of an emulated set.
inline constexpr std::string_view emulated_model = "emulated";

bool is_same(Program::Image a, Program::Image b);

/// How much MRAM the variables of one of the program's images take. Throws `UsageError` if it is no whole ELF file.
std::size_t mram_variable_bytes(const Program& program, Program::Image image);

} // namespace yoke::upmem
