// PoCL runs a linker at a kernel's first launch, and waits for it. The program
// hears only of its own child, which ends while the driver is at work.
// RUN: tornado-cc -O2 -std=c2x %s -o %t
// DEFINE: %{cold} = rm -rf %t.cache && env POCL_CACHE_DIR=%t.cache
// RUN: %{cold} timeout 120 %t ignore | FileCheck %s -DHEARD=0
// RUN: %{cold} %discrete timeout 120 %t reap | FileCheck %s -DHEARD=1
// RUN: %{cold} timeout 120 %t block | FileCheck %s -DHEARD=1
// CHECK: last 99, heard of [[HEARD]] own and 0 other, no child left 1

#define _DEFAULT_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t child;
static volatile sig_atomic_t own, other;

static void reap(int, siginfo_t *info, void *) {
  other += info->si_pid != child;
  for (pid_t ended; (ended = waitpid(-1, nullptr, WNOHANG)) > 0;)
    ended == child ? ++own : ++other;
}

int main(int, char **words) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCHLD);
  if (!strcmp(words[1], "ignore"))
    signal(SIGCHLD, SIG_IGN);
  else if (!strcmp(words[1], "reap"))
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_sigaction = reap, .sa_flags = SA_SIGINFO},
              nullptr);
  else
    sigprocmask(SIG_BLOCK, &only, nullptr);
  if ((child = fork()) == 0)
    _exit(usleep(150000));

  static int numbers[100];
  [[tornado::parallel]] for (int i = 0; i < 100; ++i)
    numbers[i] = i;
  const int last = numbers[99];

  siginfo_t info;
  while (kill(child, 0) == 0)
    if (sigtimedwait(&only, &info, &(struct timespec){}) == SIGCHLD)
      reap(SIGCHLD, &info, nullptr);
    else
      usleep(1000);
  printf("last %d, heard of %d own and %d other, no child left %d\n", last, own,
         other, wait(nullptr) < 0);
}
