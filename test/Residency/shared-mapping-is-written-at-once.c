// Two processes write alternate rows, and are killed before they do anything
// that would bring data back.
// RUN: %check %s --modes discrete,cpu --opt 0 --opt 2 --launches 20

#define _DEFAULT_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Rows = 128, Columns = 128 };

struct Canvas {
  pthread_barrier_t start;
  int pixels[Rows][Columns];
};

static void expose(struct Canvas *canvas, int worker) {
  [[tornado::parallel]] for (int y = worker; y < Rows; y += 2)
    for (int x = 0; x < Columns; ++x)
      canvas->pixels[y][x] += 1 + (x ^ y) % 5;
}

static void work(struct Canvas *canvas, int worker, const int *unreadable) {
  for (int exposure = 0; exposure < 10; ++exposure) {
    pthread_barrier_wait(&canvas->start);
    expose(canvas, worker);
  }
  printf("%d\n", *unreadable);
}

int main(void) {
  struct Canvas *canvas = mmap(NULL, sizeof *canvas, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const int *unreadable =
      mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_barrierattr_t shared;
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&canvas->start, &shared, 2);
  for (int worker = 0; worker < 2; ++worker)
    if (fork() == 0) {
      work(canvas, worker, unreadable);
      _exit(0);
    }
  while (wait(NULL) > 0) {
  }
  long light[2] = {0};
  for (int y = 0; y < Rows; ++y)
    for (int x = 0; x < Columns; ++x)
      light[y % 2] += canvas->pixels[y][x];
  printf("%ld %ld\n", light[0], light[1]);
}
