// Signal actions, the alternate stack, the signal mask, the thread's name and
// the sequences of random numbers are as they would be with no loop, and no
// thread but the program's takes a signal. An argument adds a second thread,
// which draws random numbers and sets a handler while the driver starts.
// RUN: %cc -std=gnu2x -shared -fPIC %S/Inputs/Meddler.c -o %t.so -lm
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: %t | FileCheck %s
// RUN: %discrete POCL_SIGFPE_HANDLER=0 %t threads | FileCheck %s
// RUN: env OPENCL_LAYERS=%t.so %t | FileCheck %s
// RUN: env OPENCL_LAYERS=%t.so %t threads | FileCheck %s
// CHECK:      changed signals:{{$}}
// CHECK-NEXT: same stack 1, mask 1, name 1, rounding 1, numbers 1
// CHECK-NEXT: total 12288, 3 checkpoints, then signal 15

#include <array>
#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/prctl.h>
#include <thread>
#include <tornado/Tornado.h>
#include <unistd.h>

static volatile sig_atomic_t checkpoints;
static void checkpoint(int) { checkpoints = checkpoints + 1; }

static std::array<int, 4096> field;

static void advance() {
  [[tornado::parallel]] for (int &cell : field)
    ++cell;
}

struct Setup {
  Setup() {
    for (int number = 1; number < NSIG; ++number)
      sigaction(number, nullptr, &actions[number]);
    sigaltstack(nullptr, &stack);
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    prctl(PR_GET_NAME, name);
  }

  struct sigaction actions[NSIG] = {};
  stack_t stack = {};
  sigset_t mask = {};
  char name[16] = {};
};

int main(int count, char **) {
  signal(SIGUSR1, checkpoint);
  signal(SIGPIPE, SIG_IGN);
  Setup before;
  srand(1);
  srand48(1);

  std::atomic<bool> isDone = false;
  long draws = 0, drawn = 0;
  std::thread other;
  if (count > 1)
    other = std::thread([&] {
      for (; !isDone || draws < 30; ++draws, usleep(1000)) {
        drawn += rand();
        if (draws == 20) {
          signal(SIGWINCH, checkpoint);
          sigaction(SIGWINCH, nullptr, &before.actions[SIGWINCH]);
        }
      }
    });
  for (int step = 0; step < 2; ++step) {
    advance();
    raise(SIGUSR1);
  }
  // This plan has threads of its own.
  tornado::TaskGraph graph("g");
  graph.task("advance", advance);
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.withIntraPlanConcurrency().execute();
  raise(SIGUSR1);
  isDone = true;
  if (other.joinable())
    other.join();

  drawn += rand() + lrand48();
  srand(1);
  srand48(1);
  for (drawn -= lrand48(); draws >= 0; --draws)
    drawn -= rand();

  const Setup after;
  std::printf("changed signals:");
  for (int number = 1; number < NSIG; ++number)
    if (after.actions[number].sa_handler != before.actions[number].sa_handler ||
        after.actions[number].sa_flags != before.actions[number].sa_flags)
      std::printf(" %d", number);
  std::printf("\nsame stack %d, mask %d, name %d, rounding %d, numbers %d\n",
              after.stack.ss_sp == before.stack.ss_sp,
              !std::memcmp(&after.mask, &before.mask, 8),
              !std::strcmp(after.name, before.name),
              std::fegetround() == FE_TONEAREST, drawn == 0);

  // A thread that took this would end the process.
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  kill(getpid(), SIGTERM);
  usleep(50'000);
  int received = 0;
  sigwait(&stop, &received);
  long total = 0;
  for (const int cell : field)
    total += cell;
  std::printf("total %ld, %d checkpoints, then signal %d\n", total,
              static_cast<int>(checkpoints), received);
}
