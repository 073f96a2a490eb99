// Sends runs of launches as CUDA graphs. Every launch is still made anew, and a
// kept graph is compared with the run and updated, so it is never stale.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_REPLAY_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_REPLAY_H

#include "Drivers/CUDA/Context.h"
#include "Drivers/DeviceDriver.h"

namespace tornado::cuda {

/// A launch or, with no function, the recording of an event.
struct Command {
  static constexpr std::size_t maxWords = 512;

  Function function = nullptr;
  Geometry geometry = {};
  unsigned sharedBytes = 0;
  /// See Kernel::waitsItself.
  bool startsEarly = false;
  std::vector<std::uint64_t> words = {};
  EventHandle event = nullptr;
  /// Keeps `function` loaded, and its address from being reused, while held.
  std::shared_ptr<const LoadedModule> module = nullptr;

  void send(Stream stream);
  bool operator==(const Command &) const = default;
};

class Replay {
public:
  enum Mode : bool {
    /// The caller marks the start of each round of work.
    InRounds,
    /// A run gets a graph only when it comes a second time.
    Unasked,
  };

  Replay(Context &context, Stream stream, Mode mode);
  ~Replay();

  /// The next command of the run, for the caller to fill in.
  Command &hold();
  /// Ends the run and sends it. Throws DataLost.
  void flush();
  /// Lets the runs to come update the graphs of those before.
  void rewind();

private:
  class KeptGraph;

  KeptGraph &graphFor(std::span<Command> run);
  KeptGraph *graphIfRepeated(std::span<Command> run);

  Context &context;
  Stream stream;
  const Mode mode;
  /// Hashes of the kernels of recent runs that have no graph.
  std::vector<std::uint64_t> seen;
  /// The first `length` are the run. The rest keep their storage.
  std::vector<Command> held;
  std::size_t length = 0;
  std::size_t limit;
  /// The least recently used comes first.
  std::vector<std::unique_ptr<KeptGraph>> graphs;
  std::uint64_t round = 0;
  std::size_t roundLength = 0;
};

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_REPLAY_H
