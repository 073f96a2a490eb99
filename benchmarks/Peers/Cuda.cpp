// The peers on an NVIDIA GPU. Device memory is allocated in a benchmark's first
// run and kept. A single loop's data stays there too.

#include "Contender.h"
#include "CudaKernels.h"
#include "CudaLoops.h"
#include "CudaSupport.h"
#include "heat/Heat.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <dlfcn.h>
#include <map>
#include <memory>
#include <stdexcept>

namespace tornado::bench {

static void check(CUresult status) {
  if (status != CUDA_SUCCESS)
    throw std::runtime_error("CUDA driver: error " + std::to_string(status));
}

namespace {

/// Waits for the device, and reports any launch that failed.
void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

/// Found at run time, so that the module loads where there is no driver.
decltype(&cuLaunchKernel) findLaunchKernel() {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void *function = driver ? dlsym(driver, "cuLaunchKernel") : nullptr;
  if (!function)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<decltype(&cuLaunchKernel)>(function);
}

template <typename T>
void copy(T *to, const T *from, std::size_t count, cudaMemcpyKind direction) {
  check(cudaMemcpy(to, from, count * sizeof(T), direction));
}

using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;

/// Its launches need no ordering against the default stream.
Stream makeStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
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
  Cuda() { loops = makeCudaLoops(); }

  /// Only one plate crosses the bus each way, since `next` has the same edges.
  void heat(std::vector<float> &now, std::vector<float> & /*next*/, int size,
            int steps) override {
    const std::size_t cells = now.size();
    auto *from = scratch<float>(0, cells), *to = scratch<float>(1, cells);
    copy(from, now.data(), cells, cudaMemcpyHostToDevice);
    copy(to, from, cells, cudaMemcpyDeviceToDevice);
    for (int step = 0; step < steps; ++step) {
      launchHeatStep(to, from, size, examples::diffusivity);
      std::swap(from, to);
    }
    check(cudaGetLastError());
    copy(now.data(), from, cells, cudaMemcpyDeviceToHost);
  }

  Milliseconds launch(Words &totals, int launches) override {
    const auto launchKernel = findLaunchKernel();
    cudaFunction_t kernel = nullptr;
    check(cudaGetFuncBySymbol(&kernel, addTermKernel()));
    int n = totals.size();
    auto *onDevice = scratch<std::uint32_t>(0, n);
    copy(onDevice, totals.data(), n, cudaMemcpyHostToDevice);
    finish();
    const Milliseconds elapsed = wallClock([&] {
      for (int term = 0; term < launches; ++term) {
        void *arguments[] = {static_cast<void *>(&onDevice), &term, &n};
        check(launchKernel(kernel, /*grid=*/1, 1, 1, /*block=*/n, 1, 1,
                           /*sharedMemBytes=*/0, stream.get(), arguments,
                           nullptr));
      }
      check(cudaStreamSynchronize(stream.get()));
    });
    copy(totals.data(), onDevice, n, cudaMemcpyDeviceToHost);
    return elapsed;
  }

  Milliseconds upload(std::uint32_t &sum, const Words &words) override {
    const int n = words.size();
    auto *onDevice = scratch<std::uint32_t>(0, n);
    // cudaMemcpy may return while the last piece is still on its way.
    const Milliseconds elapsed = wallClock([&] {
      copy(onDevice, words.data(), n, cudaMemcpyHostToDevice);
      finish();
    });
    auto *total = scratch<std::uint32_t>(1, 1);
    check(cudaMemset(total, 0, sizeof *total));
    launchWeightedSum(total, onDevice, n);
    finish();
    copy(&sum, total, 1, cudaMemcpyDeviceToHost);
    return elapsed;
  }

  Milliseconds download(Words &words, std::uint32_t seed) override {
    const int n = words.size();
    auto *onDevice = scratch<std::uint32_t>(0, n);
    launchWeightedFill(onDevice, seed, n);
    finish();
    return wallClock(
        [&] { copy(words.data(), onDevice, n, cudaMemcpyDeviceToHost); });
  }

  Milliseconds pinnedCopy(std::size_t bytes) override {
    constexpr std::size_t piece = 1 << 30;
    if (void *memory = nullptr; !pinned) {
      check(cudaMallocHost(&memory, piece));
      pinned.reset(memory);
    }
    char *onDevice = scratch<char>(0, piece);
    return wallClock([&] {
      for (std::size_t done = 0; done < bytes; done += piece)
        check(cudaMemcpyAsync(onDevice, pinned.get(),
                              std::min(piece, bytes - done),
                              cudaMemcpyHostToDevice));
      finish();
    });
  }

  void fetchOutputs() override {
    for (const auto &[host, array] : arrays)
      if (array.isOutput)
        check(cudaMemcpy(host, array.memory.get(), array.size,
                         cudaMemcpyDeviceToHost));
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
      array = {allocate(size), size};
      check(cudaMemcpy(array.memory.get(), host, size, cudaMemcpyHostToDevice));
    }
    array.isOutput |= isOutput;
    return array.memory.get();
  }

  /// Device memory. Every call for one slot must ask for the same amount.
  template <typename T>
  T *scratch(int slot, std::size_t count) {
    Memory &memory = slots[slot];
    if (!memory)
      memory = allocate(count * sizeof(T));
    return static_cast<T *>(memory.get());
  }

  Stream stream = makeStream();
  std::map<void *, Array> arrays;
  std::map<int, Memory> slots;
  std::unique_ptr<void, Destroyer<cudaFreeHost>> pinned;
};

} // namespace
} // namespace tornado::bench

using namespace tornado::bench;

Contender *tornado_bench_make_peer(const Target &target) {
  check(cudaSetDevice(findDevice(target)));
  return new Cuda;
}
