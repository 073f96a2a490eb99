#include "Drivers/Host/Turns.h"

#include "Support/Failure.h"

#include <sys/mman.h>

namespace tornado {

/// Only the pages that a member uses take memory. The lowest are a guard.
static constexpr std::size_t stackBytes = 256 << 20, guardBytes = 1 << 20;

Turns &Turns::own() {
  thread_local Turns turns;
  return turns;
}

Turns::Player::~Player() {
  // A member may end the program, on its own stack.
  if (stack && hasEnded)
    munmap(stack, stackBytes);
}

void Turns::play() {
  Turns &turns = own();
  turns.work();
  turns.players[turns.member].hasEnded = true;
  turns.pass();
}

void Turns::begin(int count, std::function<void()> memberWork) {
  while (std::ssize(players) < count)
    players.emplace_back();
  for (int number = 1; number < count; ++number) {
    Player &player = players[number];
    if (!player.stack) {
      void *stack =
          mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
      if (stack == MAP_FAILED)
        throw Failure("there is no memory for the stacks of an OpenMP team");
      mprotect(player.stack = stack, guardBytes, PROT_NONE);
    }
    getcontext(&player.context);
    player.context.uc_stack = {.ss_sp = player.stack, .ss_size = stackBytes};
    makecontext(&player.context, play, 0);
    player.hasEnded = false;
  }
  work = std::move(memberWork);
  size = std::max(count, 1);
}

void Turns::pass() {
  const int last = member;
  do
    member = (member + 1) % size;
  while (member != 0 && players[member].hasEnded);
  if (member != last)
    swapcontext(&players[last].context, &players[member].context);
}

void Turns::end() {
  for (int number = 1; number < size; ++number)
    while (!players[number].hasEnded)
      pass();
  size = 1;
}

} // namespace tornado
