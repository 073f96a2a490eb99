// Lets one thread play the members of a team, each on a stack of its own.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_TURNS_H
#define TORNADO_RUNTIME_DRIVERS_HOST_TURNS_H

#include <deque>
#include <functional>

#include <ucontext.h>

namespace tornado {

class Turns {
public:
  /// The calling thread's.
  static Turns &own();

  /// The caller goes on as member 0. Throws Failure if there is no memory.
  void begin(int count, std::function<void()> work);
  /// Returns once all other members have passed too, or ended.
  void pass();
  /// For member 0: returns once all others have ended.
  void end();

  int member = 0, size = 1;

private:
  struct Player {
    Player() = default;
    Player(const Player &) = delete;
    Player &operator=(const Player &) = delete;
    ~Player();

    ucontext_t context{};
    void *stack = nullptr;
    bool hasEnded = false;
  };

  static void play();

  /// They keep their stacks for the next team.
  std::deque<Player> players;
  std::function<void()> work;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_TURNS_H
