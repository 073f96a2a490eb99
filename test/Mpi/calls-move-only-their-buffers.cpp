// Each rank's array has 4 MiB. It comes back once, and goes up at most once.
// RUN: mpicxx -O2 -w -DOMPI_SKIP_MPICXX -D'parallel=sequential' %s -o %t.plain
// RUN: mpirun -n 2 %t.plain > %t.expected
// RUN: mpicxx -O0 -DOMPI_SKIP_MPICXX %s -o %t.0
// RUN: mpicxx -O2 -DOMPI_SKIP_MPICXX %s -o %t.2
// RUN: %traffic --max-bytes 17500000 mpirun -n 2 %t.0 | diff %t.expected -
// RUN: %traffic --max-bytes 17500000 mpirun -n 2 %t.2 | diff %t.expected -

#include <cstdio>
#include <mpi.h>
#include <vector>

constexpr int n = 1 << 20;

static void stir(unsigned *a) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    a[i] = a[i] * 3 + i;
}

int main() {
  MPI_Init(nullptr, nullptr);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int other = 1 - rank;
  const MPI_Comm world = MPI_COMM_WORLD;
  const MPI_Datatype type = MPI_UNSIGNED;
  MPI_Datatype spaced;
  MPI_Type_vector(4, 1, 3, type, &spaced);
  MPI_Type_commit(&spaced);
  std::vector<unsigned> data(n, rank + 1);
  unsigned *a = data.data();

  for (int step = 0; step < 10; ++step) {
    stir(a);
    MPI_Request requests[2];
    // The message is shorter than its buffer.
    MPI_Irecv(a + 100, 8, type, other, 0, world, &requests[0]);
    MPI_Isend(a + 200, 5, type, other, 0, world, &requests[1]);
    for (int done = 0, which[2]; step % 2 && done != MPI_UNDEFINED;)
      MPI_Waitsome(2, requests, &done, which, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    stir(a);
    MPI_Sendrecv(a + 300, 1, spaced, other, 0, a + 400, 1, spaced, other, 0,
                 world, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, a + 500, 3, type, MPI_SUM, world);
    MPI_Bcast(a + 600, 2, type, 1, world);
    MPI_Gather(a + 700, 20, type, rank ? nullptr : a + 800, 20,
               rank ? MPI_DATATYPE_NULL : type, 0, world);
    MPI_Alltoall(a + 900, 20, type, a + 1000, 20, type, world);
    MPI_Barrier(world);
  }
  unsigned sum = 0, total = 0;
  for (int i = 0; i < n; ++i)
    sum = sum * 31 + a[i];
  MPI_Reduce(&sum, &total, 1, type, MPI_SUM, 0, world);
  if (rank == 0)
    std::printf("%u\n", total);
  MPI_Finalize();
}
