// Tells CUDA's memory from the host's.

#include "Drivers/CUDA/Api.h"
#include "Drivers/DeviceDriver.h"
#include "Support/Failure.h"

#include <cstring>

#include <link.h>

namespace tornado {

/// It searches only after a library has been loaded.
static bool isCudaLoaded() {
  static std::atomic<bool> isLoaded;
  static std::atomic<unsigned long long> searched;
  if (isLoaded.load(std::memory_order_relaxed))
    return true;
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *object, std::size_t, void *count) -> int {
        *static_cast<unsigned long long *>(count) = object->dlpi_adds;
        if (std::strstr(object->dlpi_name, "libcuda.so"))
          isLoaded = true;
        return isLoaded || object->dlpi_adds == searched;
      },
      &loads);
  searched = loads;
  return isLoaded;
}

static const cuda::Api *findApi() try {
  return &cuda::api();
} catch (const Failure &) {
  return nullptr;
}

std::optional<CudaBlock> findCudaBlock(std::uint64_t address) {
  using namespace cuda::attribute;
  if (!isCudaLoaded())
    return std::nullopt;
  static const cuda::Api *const api = findApi();
  constexpr std::array names{memoryType, isManaged, deviceOrdinal, rangeStart,
                             rangeSize};
  constexpr unsigned onDevice = 2;
  unsigned type = 0, managed = 0, gpu = 0;
  std::uint64_t start = 0, size = 0;
  std::array<void *, names.size()> answers{&type, &managed, &gpu, &start,
                                           &size};
  if (!api ||
      api->cuPointerGetAttributes(names.size(), names.data(), answers.data(),
                                  address) ||
      (type != onDevice && !managed))
    return std::nullopt;
  return CudaBlock{gpu, Range{start, start + size}.hull({address, address + 1}),
                   managed != 0};
}

} // namespace tornado
