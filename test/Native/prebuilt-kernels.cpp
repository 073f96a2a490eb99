// The file is as Windows saves it, with a space and an accent in its name.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: printf '\357\273\277' > 'mes noyaux é.cl' && sed 's/$/\r/' %S/Inputs/kernels.cl >> 'mes noyaux é.cl'
// RUN: echo '__kernel void f() { oops; }' > broken.cl && echo > empty.ptx
// RUN: %build && %t 2>/dev/null | FileCheck %s && %discrete %t 2>/dev/null | FileCheck %s

#include "../Plans/Inputs/Checks.h"

template <typename... Arguments>
void attempt(const char *entry, const char *file,
             const Arguments &...arguments) {
  printError([&] {
    TaskGraph graph("g");
    graph.task("before", [] { std::puts("a task ran"); })
        .prebuiltTask("p", entry, file, arguments...);
    ExecutionPlan(graph.snapshot())
        .withGridScheduler(GridScheduler("g.p", WorkerGrid1D(8)))
        .execute();
  });
}

int main() {
  const char *file = "mes noyaux é.cl";
  Ints in = counting(100), out(100);
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, in)
      .task("before", addTo, in, 1)
      .prebuiltTask("whole", "scale_add", file, reads(in), 3, updates(out))
      .prebuiltTask("part", "scale_add", file,
                    reads(std::span(in).subspan(1, 8)), 100,
                    updates(std::span(out).subspan(3, 8)))
      .prebuiltTask("same", "scale_add", file,
                    reads(std::span(out).subspan(91)), 1,
                    updates(std::span(out).subspan(91)))
      .task("after", addTo, out, 1)
      .transferToHost(EveryExecution, out);
  ExecutionPlan plan(graph.snapshot());
  // CHECK: error: task 'g.whole' (scale_add in 'mes noyaux é.cl'): it has no grid
  printError([&] { plan.execute(); });
  plan.withGridScheduler(GridScheduler("g.whole", WorkerGrid1D(100))
                             .addWorkerGrid("g.part", WorkerGrid1D(8))
                             .addWorkerGrid("g.same", WorkerGrid1D(9)));
  EXPECT(profileOf(plan).getTotalBytesCopyOut() == 400);
  EXPECT(out[2] == 10 && out[3] == 213 && out[10] == 934 && out[11] == 37 &&
         out[99] == 601);

  // CHECK-NEXT: error: prebuiltTask cannot read 'missing.cl': No such file
  attempt("f", "missing.cl");
  // CHECK-NEXT: error: task 'g.p' (f in 'broken.cl'): building the kernel [error{{.*}}oops
  attempt("f", "broken.cl");
  // CHECK-NEXT: error: task 'g.p' (other in {{.*}}CL_INVALID_KERNEL_NAME
  attempt("other", file);
  // CHECK-NEXT: error: {{.*}}the kernel takes 3 arguments, and was given 1
  attempt("scale_add", file, reads(in));
  // CHECK-NEXT: error: {{.*}}argument 3 is a number of 8 bytes, which the kernel does not take there
  attempt("scale_add", file, reads(in), 1, 2L);
  // CHECK-NEXT: error: {{.*}}argument 2 must be an integer
  attempt("scale_add", file, reads(in), 2.F, updates(out));
  // CHECK-NEXT: error: {{.*}}a buffer that it writes overlaps part of another
  attempt("scale_add", file, reads(in), 1, updates(std::span(in).subspan(1)));
  // CHECK-NEXT: error: task 'g.p' (f in 'empty.ptx'): there is no device
  attempt("f", "empty.ptx");
}
