#include "devices.hpp"

namespace yoke::starpu {

void add_opencl_bodies(DynamicCodelet<Call>& /*codelet*/, std::size_t /*count*/) {}
void open_opencl() {}
void close_opencl() {}

} // namespace yoke::starpu
