// The single loops' peers on an NVIDIA GPU, timed by CUDA events. Handles,
// workspaces and cuSPARSE's analysis of the matrix are outside the time.

#include "CudaLoops.h"

#include "CudaKernels.h"
#include "CudaSupport.h"

#include <cublas_v2.h>
#include <cusparse.h>

#include <algorithm>

namespace tornado::bench {

static void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") +
                             cublasGetStatusString(status));
}

static void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuSPARSE: ") +
                             cusparseGetErrorString(status));
}

namespace {

constexpr float one = 1, zero = 0;

/// Owns what `create` stores through its first argument.
template <auto destroy, typename Status, typename Object,
          typename... Parameters, typename... Arguments>
auto make(Status (*create)(Object **, Parameters...), Arguments... arguments) {
  Object *object = nullptr;
  check(create(&object, arguments...));
  return std::unique_ptr<Object, Destroyer<destroy>>(object);
}

template <typename Launch>
Times timeRuns(int runs, const Launch &launch) {
  const auto started = make<cudaEventDestroy>(cudaEventCreate),
             stopped = make<cudaEventDestroy>(cudaEventCreate);
  Times times(runs);
  for (Milliseconds &time : times) {
    check(cudaEventRecord(started.get()));
    launch();
    check(cudaEventRecord(stopped.get()));
    check(cudaGetLastError());
    check(cudaEventSynchronize(stopped.get()));
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, started.get(), stopped.get()));
    time = Milliseconds(elapsed);
  }
  return times;
}

template <typename Launch>
auto timed(Launch launch) {
  return [launch](int runs, auto... arguments) {
    return timeRuns(runs, [&] { launch(arguments...); });
  };
}

/// `launch` takes a handle before the loop's arguments. A handle's default math
/// mode does not use TF32.
template <typename Launch>
auto timedBlas(Launch launch) {
  return [launch](int runs, auto... arguments) {
    const auto blas = make<cublasDestroy>(cublasCreate);
    return timeRuns(runs, [&] { launch(blas.get(), arguments...); });
  };
}

template <typename Launch>
auto timedCub(Launch launch) {
  return [launch](int runs, auto... arguments) {
    std::size_t bytes = 0;
    check(launch(nullptr, bytes, arguments...));
    const Memory workspace = allocate(std::max<std::size_t>(bytes, 1));
    return timeRuns(
        runs, [&] { check(launch(workspace.get(), bytes, arguments...)); });
  };
}

/// The result stays on the device, so that the call waits for no copy.
void dot(cublasHandle_t blas, float *sum, const float *a, const float *b,
         int n) {
  check(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  check(cublasSdot(blas, n, a, 1, b, 1, sum));
  check(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
}

void cgUpdate(cublasHandle_t blas, float *norm, float *x, float *r,
              const float *p, const float *q, float alpha, int n) {
  const float minusAlpha = -alpha;
  check(cublasSaxpy(blas, n, &alpha, p, 1, x, 1));
  check(cublasSaxpy(blas, n, &minusAlpha, q, 1, r, 1));
  dot(blas, norm, r, r, n);
}

// cuBLAS is column-major, so it sees the transpose of each of our matrices.

void transpose(cublasHandle_t blas, float *out, const float *in, int rows,
               int cols) {
  check(cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, in, cols,
                    &zero, out, rows, out, rows));
}

void gemv(cublasHandle_t blas, float *y, const float *a, const float *x,
          int rows, int cols) {
  check(cublasSgemv(blas, CUBLAS_OP_T, cols, rows, &one, a, cols, x, 1, &zero,
                    y, 1));
}

void sgemm(cublasHandle_t blas, float *c, const float *a, const float *b, int m,
           int n, int depth) {
  check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, depth, &one, b, n, a,
                    depth, &zero, c, n));
}

/// No stencil can be faster.
void copyGrid(float *out, const float *in, int n) {
  check(cudaMemcpyAsync(out, in, sizeof(float) * n * n,
                        cudaMemcpyDeviceToDevice));
}

void nbody(loops::Body *pull, const loops::Body *body, int n) {
  launchNbody(reinterpret_cast<float *>(pull),
              reinterpret_cast<const float *>(body), n);
}

/// The matrix is square.
Times timeSpmv(int runs, float *y, const int *start, const int *column,
               const float *value, const float *x, int rows) {
  int entries = 0;
  check(cudaMemcpy(&entries, start + rows, sizeof entries,
                   cudaMemcpyDeviceToHost));
  const auto sparse = make<cusparseDestroy>(cusparseCreate);
  const auto matrix = make<cusparseDestroySpMat>(
      cusparseCreateConstCsr, rows, rows, entries, start, column, value,
      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
      CUDA_R_32F);
  const auto in =
      make<cusparseDestroyDnVec>(cusparseCreateConstDnVec, rows, x, CUDA_R_32F);
  const auto out =
      make<cusparseDestroyDnVec>(cusparseCreateDnVec, rows, y, CUDA_R_32F);
  const auto call = [&](auto function, auto last) {
    check(function(sparse.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                   matrix.get(), in.get(), &zero, out.get(), CUDA_R_32F,
                   CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const Memory workspace = allocate(std::max<std::size_t>(bytes, 1));
#if CUDART_VERSION >= 12040
  call(cusparseSpMV_preprocess, workspace.get());
#endif
  return timeRuns(runs, [&] { call(cusparseSpMV, workspace.get()); });
}

} // namespace

LoopTable makeCudaLoops() {
  return {.triad = timed(launchTriad),
          .dot = timedBlas(dot),
          .histogram = timedCub(cubHistogram),
          .transpose = timedBlas(transpose),
          .jacobi = timed(copyGrid),
          .blur = timed(launchBlur),
          .gemv = timedBlas(gemv),
          .sgemm = timedBlas(sgemm),
          .spmv = timeSpmv,
          .nbody = timed(nbody),
          .blackScholes = timed(launchBlackScholes),
          .cgUpdate = timedBlas(cgUpdate),
          .scan = timedCub(cubScan)};
}

} // namespace tornado::bench
