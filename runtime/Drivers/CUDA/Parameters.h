#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_PARAMETERS_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_PARAMETERS_H

#include <string_view>
#include <vector>

namespace tornado::cuda {

/// The bytes of each parameter of an entry, in PTX that the driver has taken.
/// The driver itself would launch it with any arguments.
std::vector<unsigned> readParameters(std::string_view ptx,
                                     std::string_view entry);

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_PARAMETERS_H
