// The double's memory faults on the host.
// RUN: %build && %t
// RUN: env -u TORNADO_OFFLOAD -u TORNADO_FALLBACK %t
// RUN: env TORNADO_VERIFY=1 %t

// A loop that cannot run there is an error, whatever the policy.
// RUN: env TORNADO_FALLBACK=silent not %t overlap 2>&1 | FileCheck %s -DWHY=iteration
// RUN: env TORNADO_FALLBACK=silent not %t errno 2>&1 | FileCheck %s -DWHY=errno
// RUN: env TORNADO_FALLBACK=silent not %t search 2>&1 | FileCheck %s -DWHY=leaves
// RUN: env TORNADO_OFFLOAD=never not %t 2>&1 | FileCheck %s -DWHY="'never'"
// RUN: env TORNADO_BACKEND=opencl not %t 2>&1 | FileCheck %s -DWHY="'opencl'"
// CHECK: tornado: error: the loop in {{.*}} in a GPU's own memory, and cannot run on that GPU: {{.*}}[[WHY]]
// RUN: not %t rows 2>&1 | FileCheck %s --check-prefix=ROWS
// ROWS: tornado: error: the loop in {{.*}} reaches a GPU's own memory through a pointer that it finds in data

#include "Inputs/Program.h"

#include <cerrno>
#include <cmath>
#include <numeric>
#include <span>
#include <string_view>

static Handle stream;

/// The copy is left pending on the program's stream.
template <typename T>
T *upload(const std::vector<T> &host) {
  Address address = 0;
  EXPECT(cuMemAlloc_v2(&address, host.size() * sizeof(T)) == Success);
  EXPECT(cuMemcpyHtoDAsync_v2(address, host.data(), host.size() * sizeof(T),
                              stream) == Success);
  return reinterpret_cast<T *>(address);
}

static int at(const int *element) {
  int value = 0;
  EXPECT(cuMemcpyDtoHAsync_v2(&value, reinterpret_cast<Address>(element),
                              sizeof value, stream) == Success);
  EXPECT(cuStreamSynchronize(stream) == Success);
  return value;
}

void scale(const int *in, const int *factor, int *out, int count) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    out[i] = in[i] * *factor;
}

void gather(const int *in, const int *index, int *out, int *total, int count) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i) {
    out[i] = in[index[i]];
    *total += out[i];
  }
}

void twice(KernelContext context, int *data) { data[context.globalIdx] *= 2; }

int misuse(std::string_view kind, int *data) {
  const int one = 1;
  if (kind == "overlap")
    scale(data, &one, data + 1, 50);
  if (kind == "errno") {
    errno = 0;
    [[tornado::parallel]] for (int i = 0; i < 50; ++i)
      data[i] = std::log(data[i]);
    return errno;
  }
  if (kind == "search") [[tornado::parallel]]
    for (int i = 0; i < 50; ++i)
      if (data[i] == 7)
        return i;
  const std::vector<int *> rows{data, data + 50};
  [[tornado::parallel]] for (int i = 0; i < 2; ++i)
    rows[i][0] = 1;
  return 0;
}

int main(int count, char **words) {
  Ints host(100), result(100);
  std::iota(host.begin(), host.end(), 0);
  const int three = 3;
  // A small loop has stayed on the host before there is any such memory.
  scale(host.data(), &three, result.data(), 4);

  enterPrimaryContext();
  EXPECT(cuStreamCreate(&stream, 1) == Success);
  int *in = upload(host), *out = upload(Ints(100, -1)),
      *scalars = upload(Ints{5, 1000});
  if (count > 1)
    return misuse(words[1], in);

  scale(in, scalars, out, 4);
  EXPECT(at(out + 3) == 15 && at(out + 4) == -1);
  scale(in + 1, &three, result.data(), 99);
  scale(result.data(), &three, out, 100);
  EXPECT(result[98] == 297 && at(out + 98) == 891);

  // The indices change behind the runtime's back.
  int *index = upload(Ints{9, 2, 4});
  gather(host.data(), index, out, scalars + 1, 3);
  EXPECT(at(out) == 9 && at(scalars + 1) == 1015);
  EXPECT(cuMemsetD32Async(reinterpret_cast<Address>(index), 77, 1, stream) ==
         Success);
  gather(host.data(), index, out, scalars + 1, 3);
  EXPECT(at(out) == 77 && at(scalars + 1) == 1098);

  {
    const StreamScope scope(static_cast<CUstream_st *>(stream));
    scale(in, &three, out, 100);
    const long waits = doubleCalls("cuStreamSynchronize") +
                       doubleCalls("cuCtxSynchronize"),
               copies = doubleCalls("cuMemcpyHtoDAsync_v2");
    EXPECT(cuMemsetD32Async(reinterpret_cast<Address>(in), 2, 100, stream) ==
           Success);
    scale(in, &three, out, 100);
    EXPECT(waits == doubleCalls("cuStreamSynchronize") +
                        doubleCalls("cuCtxSynchronize"));
    EXPECT(copies == doubleCalls("cuMemcpyHtoDAsync_v2") && at(out + 50) == 6);
  }

  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, std::span(out, 100))
      .task("twice", twice, KernelContext(), out)
      .task("scale", scale, out, &three, result.data(), 100)
      .transferToHost(EveryExecution, result);
  ExecutionPlan(graph.snapshot())
      .withGridScheduler(GridScheduler("g.twice", WorkerGrid1D(100)))
      .execute();
  EXPECT(at(out + 99) == 12 && result[99] == 36);
}
