#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_PARAMETERS_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_PARAMETERS_H

#include "Drivers/DeviceDriver.h"

#include <string_view>
#include <vector>

namespace tornado::cuda {

/// The parameters of an entry, in PTX that the driver has taken.
/// The driver itself would launch it with any arguments.
std::vector<Parameter> readParameters(std::string_view ptx,
                                      std::string_view entry);

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_PARAMETERS_H
