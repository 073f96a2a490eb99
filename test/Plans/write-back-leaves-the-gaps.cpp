// RUN: %build && %twodevices %t | FileCheck %s
// CHECK-COUNT-4: strided 458752 2621440
// CHECK-COUNT-4: guarded 152922 2621440

#include "../Residency/Inputs/Neighbour.h"
#include "Inputs/Checks.h"

#include <mutex>

namespace {
enum class Path : std::uint8_t { Unnamed, TwoDevices, Batches, LogLine };
} // namespace

int main() {
  std::mutex mutex;
  for (auto *const write : {writeEach, writeSome})
    for (const Path path :
         {Path::Unnamed, Path::TwoDevices, Path::Batches, Path::LogLine})
      writeBesideAThread(
          write == writeEach ? "strided" : "guarded",
          [&](std::vector<Record> &records, int value) {
            TaskGraph graph("g");
            graph.task("a", write, records, 1);
            if (path == Path::LogLine)
              graph.task("log", [&] { const std::scoped_lock lock(mutex); });
            graph.task("b", write, records, value);
            if (path != Path::Unnamed)
              graph.transferToDevice(EveryExecution, records)
                  .transferToHost(EveryExecution, records);
            ExecutionPlan plan(graph.snapshot());
            if (path == Path::TwoDevices)
              plan.withDevice("g.b", devices().back()).withConcurrentDevices();
            if (path == Path::Batches)
              plan.withBatch(count / 2);
            plan.execute();
          });
}
