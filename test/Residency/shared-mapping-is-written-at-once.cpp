// Two processes write alternate rows, and are killed before they do anything
// that would bring data back.
// RUN: %check %s --modes discrete,cpu --opt 0 --opt 2 --launches 20

#include <cstdio>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int rows = 128, columns = 128;

namespace {
struct Canvas {
  pthread_barrier_t start;
  int pixels[rows][columns];
};
} // namespace

static void expose(Canvas *canvas, int worker) {
  [[tornado::parallel]] for (int y = worker; y < rows; y += 2)
    for (int x = 0; x < columns; ++x)
      canvas->pixels[y][x] += 1 + (x ^ y) % 5;
}

static void work(Canvas *canvas, int worker, const int *unreadable) {
  for (int exposure = 0; exposure < 10; ++exposure) {
    pthread_barrier_wait(&canvas->start);
    expose(canvas, worker);
  }
  std::printf("%d\n", *unreadable);
}

int main() {
  auto *canvas = static_cast<Canvas *>(mmap(nullptr, sizeof(Canvas),
                                            PROT_READ | PROT_WRITE,
                                            MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto *unreadable = static_cast<const int *>(
      mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  pthread_barrierattr_t shared;
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&canvas->start, &shared, 2);
  for (int worker = 0; worker < 2; ++worker)
    if (fork() == 0) {
      work(canvas, worker, unreadable);
      _exit(0);
    }
  while (wait(nullptr) > 0) {
  }
  long light[2] = {0};
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x)
      light[y % 2] += canvas->pixels[y][x];
  std::printf("%ld %ld\n", light[0], light[1]);
}
