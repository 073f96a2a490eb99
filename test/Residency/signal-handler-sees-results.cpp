// Loops on another field run until a handler jumps out of them, and then until
// one prints the first field and exits.
// RUN: %check %s --modes discrete,cpu --opt 0 --opt 2

#include "Inputs/Field.h"

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <unistd.h>

static unsigned result[length], busy[length];
static sigjmp_buf timedOut;

static void jump(int) { siglongjmp(timedOut, 1); }

static void leave(int) {
  print(result);
  std::exit(0);
}

static void runUntil(void (*handler)(int)) {
  std::signal(SIGALRM, handler);
  ualarm(700000, 0);
  advance(result);
  for (unsigned long step = 0; step < 1UL << 40; ++step) {
    advance(busy);
    busy[0] += busy[step % length];
  }
}

int main() {
  advance(result);
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): it is what is tested.
  if (sigsetjmp(timedOut, 1) == 0)
    runUntil(jump);
  print(result);
  runUntil(leave);
}
