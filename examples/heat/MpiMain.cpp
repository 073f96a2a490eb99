// The plate of `heat`, cut into bands of rows, one for each MPI rank. A band
// stays on its rank's device, and only the rows that MPI is given move.

#include "Heat.h"
#include "Plate.h"
#include "Settings.h"
#include "common/Stopwatch.h"

#include <iomanip>
#include <iostream>

#include <mpi.h>

using namespace examples;

static constexpr Description program{
    "heat-mpi",
    R"(As heat, under mpirun, with the plate's rows shared among the ranks, which
exchange their edge rows at each step.)",
    "Each rank takes a device by its number among its machine's ranks."};

/// A band's first and last rows are its neighbours', or the plate's edges.
static void diffuseBand(std::vector<float> &now, int columns, int steps,
                        int above, int below) {
  const int rows = static_cast<int>(now.size()) / columns;
  std::vector<float> next = now;
  auto shift = [&](int sent, int to, int received, int from) {
    MPI_Sendrecv(&now[sent * columns], columns, MPI_FLOAT, to, 0,
                 &now[received * columns], columns, MPI_FLOAT, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  for (int step = 0; step < steps; ++step) {
    advance(now, next, rows, columns);
    now.swap(next);
    shift(1, above, rows - 1, below);
    shift(rows - 2, below, 0, above);
  }
}

static void simulate(const Settings &settings, int rank, int ranks) {
  const int size = settings.size, innerRows = size - 2;
  if (ranks > innerRows)
    throw std::invalid_argument(std::to_string(ranks) +
                                " ranks need a size of at least " +
                                std::to_string(ranks + 2));
  std::vector<int> starts(ranks), counts(ranks);
  for (int each = 0; each < ranks; ++each) {
    starts[each] = (1 + innerRows * each / ranks) * size;
    counts[each] = (1 + innerRows * (each + 1) / ranks) * size - starts[each];
  }
  std::vector<float> plate = makePlate(size);
  const auto first = plate.begin() + starts[rank];
  std::vector<float> band(first - size, first + counts[rank] + size);
  const double time = millisecondsOf([&] {
    diffuseBand(band, size, settings.steps, rank ? rank - 1 : MPI_PROC_NULL,
                rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
    MPI_Gatherv(&band[size], counts[rank], MPI_FLOAT, plate.data(),
                counts.data(), starts.data(), MPI_FLOAT, 0, MPI_COMM_WORLD);
  });
  if (rank)
    return;
  writePng(paintPlate(plate, size), settings.output);
  std::cout << std::fixed << std::setprecision(1) << "Plate:      " << size
            << " x " << size << "\nRanks:      " << ranks
            << "\nSteps:      " << settings.steps << "\nTime loop:  " << time
            << " ms, with the driver's start and the kernel's build\nWrote "
            << settings.output << ".\n";
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  int rank = 0, ranks = 1, status = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    std::ostream nowhere(nullptr);
    if (const auto settings = parseArguments(program, count, words,
                                             rank == 0 ? std::cout : nowhere))
      simulate(*settings, rank, ranks);
  } catch (const std::invalid_argument &misuse) {
    // Every rank has found the same.
    if (rank == 0)
      std::cerr << "heat-mpi: error: " << misuse.what() << '\n';
    status = 1;
  } catch (const std::exception &error) {
    std::cerr << "heat-mpi: error: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return status;
}
