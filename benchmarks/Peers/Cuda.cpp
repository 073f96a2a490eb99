// The peers on an NVIDIA GPU. Their arrays stay on the device between runs, and
// CUDA events time them.

#include "Contender.h"
#include "CudaKernels.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <stdexcept>

namespace tornado::bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") +
                             cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") +
                             cublasGetStatusString(status));
}

template <auto destroy>
struct Destroyer {
  template <typename Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};

using Memory = std::unique_ptr<void, Destroyer<cudaFree>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using Blas = std::unique_ptr<cublasContext, Destroyer<cublasDestroy>>;

Event makeEvent() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return Event(event);
}

/// Results stay on the device, so that no call waits for a copy.
Blas makeBlas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  Blas blas(handle);
  check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  return blas;
}

int findDevice(const Target &target) {
  int count = 0, namesake = 0;
  check(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device));
    if (target.name == properties.name && namesake++ == target.namesake)
      return device;
  }
  throw std::runtime_error("'" + target.name + "' is not a CUDA device");
}

class Cuda final : public Contender {
public:
  void triad(float *a, const float *b, const float *c, float s,
             int n) override {
    launchTriad(a, b, c, s, n);
  }

  void dot(float *sum, const float *a, const float *b, int n) override {
    check(cublasSdot(blas.get(), n, a, 1, b, 1, sum));
  }

  void fetchOutputs() override {
    for (const auto &[host, array] : arrays)
      if (array.isOutput)
        check(cudaMemcpy(host, array.memory.get(), array.size,
                         cudaMemcpyDeviceToHost));
  }

  Milliseconds time(const std::function<void()> &run) override {
    check(cudaEventRecord(started.get()));
    run();
    check(cudaEventRecord(stopped.get()));
    check(cudaGetLastError());
    check(cudaEventSynchronize(stopped.get()));
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, started.get(), stopped.get()));
    return Milliseconds(elapsed);
  }

private:
  struct Array {
    Memory memory;
    std::size_t size = 0;
    bool isOutput = false;
  };

  void *place(void *host, std::size_t size, bool isOutput) override {
    Array &array = arrays[host];
    if (!array.memory) {
      void *memory = nullptr;
      check(cudaMalloc(&memory, size));
      array = {Memory(memory), size};
      check(cudaMemcpy(memory, host, size, cudaMemcpyHostToDevice));
    }
    array.isOutput |= isOutput;
    return array.memory.get();
  }

  Blas blas = makeBlas();
  Event started = makeEvent();
  Event stopped = makeEvent();
  std::map<void *, Array> arrays;
};

} // namespace
} // namespace tornado::bench

using namespace tornado::bench;

Contender *tornado_bench_make_peer(const Target &target) {
  check(cudaSetDevice(findDevice(target)));
  return new Cuda;
}
