#ifndef TORNADO_GRID_H
#define TORNADO_GRID_H

#include "tornado/Version.h"

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

/// The threads of a thread-level or prebuilt task. For loops it is only the
/// shape of their launches, and never changes which iterations run; axis x is
/// the innermost loop.
class WorkerGrid {
public:
  using Sizes = std::array<std::uint64_t, 3>;

  /// The size of a work-group. Throws Error unless each is positive.
  void setLocalWork(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1);

  unsigned getDimensions() const { return dimensions; }
  const Sizes &getGlobalWork() const { return global; }
  /// Zeros, until it is set.
  const Sizes &getLocalWork() const { return local; }

protected:
  WorkerGrid(unsigned dimensions, std::int64_t x, std::int64_t y,
             std::int64_t z);

private:
  unsigned dimensions;
  Sizes global, local = {};
};

struct WorkerGrid1D : WorkerGrid {
  explicit WorkerGrid1D(std::int64_t x) : WorkerGrid(1, x, 1, 1) {}
};

struct WorkerGrid2D : WorkerGrid {
  WorkerGrid2D(std::int64_t x, std::int64_t y) : WorkerGrid(2, x, y, 1) {}
};

struct WorkerGrid3D : WorkerGrid {
  WorkerGrid3D(std::int64_t x, std::int64_t y, std::int64_t z)
      : WorkerGrid(3, x, y, z) {}
};

/// Copies of grids, each for a "graph.task".
class GridScheduler {
public:
  GridScheduler() = default;
  GridScheduler(std::string task, const WorkerGrid &grid) {
    addWorkerGrid(std::move(task), grid);
  }

  GridScheduler &addWorkerGrid(std::string task, const WorkerGrid &grid) {
    grids.emplace_back(std::move(task), grid);
    return *this;
  }

private:
  friend class ExecutionPlan;
  std::vector<std::pair<std::string, WorkerGrid>> grids;
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_GRID_H
