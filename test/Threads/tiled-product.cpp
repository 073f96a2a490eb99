// RUN: %build && %everywhere
// RUN: %build -O0 && %t

#include "Inputs/Run.h"

constexpr int tile = 8;

void multiply(KernelContext context, std::span<const float> a,
              std::span<const float> b, std::span<float> c, int rows, int depth,
              int columns) {
  auto left = context.allocateLocalArray<float>(tile * tile),
       right = context.allocateLocalArray<float>(tile * tile);
  const int x = context.localIdx, y = context.localIdy,
            column = context.globalIdx, row = context.globalIdy;
  float sum = 0;
  for (int first = 0; first < depth; first += tile) {
    left[y * tile + x] =
        row < rows && first + x < depth ? a[row * depth + first + x] : 0;
    right[y * tile + x] = first + y < depth && column < columns
                              ? b[(first + y) * columns + column]
                              : 0;
    context.localBarrier();
    for (int k = 0; k < tile; ++k)
      sum += left[y * tile + k] * right[k * tile + x];
    context.localBarrier();
  }
  if (row < rows && column < columns)
    c[row * columns + column] = sum;
}

void fill(std::vector<float> &matrix, int period) {
  [[tornado::parallel]] for (std::size_t i = 0; i < matrix.size(); ++i)
    matrix[i] = float(i % period) - 2;
}

int main() {
  const int rows = 13, depth = 27, columns = 21;
  std::vector<float> a(rows * depth), b(depth * columns), c(rows * columns);
  TaskGraph graph("g");
  graph.task("a", fill, a, 7)
      .task("b", fill, b, 5)
      .task("product", multiply, KernelContext(), a, b, c, rows, depth, columns)
      .transferToHost(EveryExecution, a, b, c);
  WorkerGrid2D grid(24, 16);
  grid.setLocalWork(tile, tile);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler(GridScheduler("g.product", grid))
      .withPreCompilation()
      .execute();
  EXPECT(profileOf(plan).getTotalBytesCopyIn() <= c.size() * sizeof(float));
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column) {
      float sum = 0;
      for (int k = 0; k < depth; ++k)
        sum += a[row * depth + k] * b[k * columns + column];
      EXPECT(c[row * columns + column] == sum);
    }
}
