// Errors and ownership for the CUDA runtime.

#ifndef TORNADO_BENCHMARKS_PEERS_CUDASUPPORT_H
#define TORNADO_BENCHMARKS_PEERS_CUDASUPPORT_H

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace tornado::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") +
                             cudaGetErrorString(status));
}

template <auto destroy>
struct Destroyer {
  template <typename Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};

using Memory = std::unique_ptr<void, Destroyer<cudaFree>>;

inline Memory allocate(std::size_t size) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, size));
  return Memory(memory);
}

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_PEERS_CUDASUPPORT_H
