// A loop's range spans a buffer that is being received, though it leaves those
// elements alone. The device's old copy of them must never come back.
// RUN: mpicxx -O2 -DOMPI_SKIP_MPICXX %s -o %t
// RUN: %discrete mpirun -n 2 %t | FileCheck %s
// CHECK-COUNT-2: 3 3 7 77
// CHECK-NOT: {{.}}

#include <cstdio>
#include <mpi.h>

static int grid[64][64];

static void bump() {
  [[tornado::parallel]] for (int y = 0; y < 64; ++y)
    for (int x = 1; x < 63; ++x)
      ++grid[y][x];
}

static int probe() {
  int sum = 0;
  [[tornado::parallel]] for (int y = 0; y < 64; ++y)
    sum += grid[y][0];
  return sum;
}

/// What has arrived in the first column, after a receive of `type` there.
static int exchange(int other, MPI_Datatype type, int count, bool holds) {
  static int sent[2] = {3, 4};
  grid[9][0] = grid[10][0] = 0;
  if (holds)
    bump();
  MPI_Request request;
  MPI_Irecv(&grid[9][0], 1, type, other, 0, MPI_COMM_WORLD, &request);
  bump();
  MPI_Ssend(sent, count, MPI_INT, other, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  bump();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return probe();
}

/// Another rank reads a shared window, with only a barrier between.
static int share(int rank) {
  int *mine, *theirs, unit;
  MPI_Aint size;
  MPI_Win window;
  MPI_Win_allocate_shared(4096, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &mine,
                          &window);
  MPI_Win_shared_query(window, 1 - rank, &size, &unit, &theirs);
  [[tornado::parallel]] for (int i = 0; i < 1024; ++i)
    mine[i] = i;
  MPI_Barrier(MPI_COMM_WORLD);
  const int seen = theirs[77];
  MPI_Win_free(&window);
  return seen;
}

int main() {
  MPI_Init(nullptr, nullptr);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Datatype column;
  MPI_Type_vector(2, 1, 64, MPI_INT, &column);
  MPI_Type_commit(&column);
  const int first = exchange(1 - rank, MPI_INT, 1, false);
  const int held = exchange(1 - rank, MPI_INT, 1, true);
  const int strided = exchange(1 - rank, column, 2, true);
  std::printf("%d %d %d %d\n", first, held, strided, share(rank));
  MPI_Finalize();
}
