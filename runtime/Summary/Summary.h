// The table that --summary prints at exit. At any time a thread is charging one
// of its cells, or else the program's own host code, so the cells of a program
// with one thread add up to the wall time.

#ifndef TORNADO_RUNTIME_SUMMARY_SUMMARY_H
#define TORNADO_RUNTIME_SUMMARY_SUMMARY_H

#include "Support/Options.h"
#include "tornado/Abi.h"

#include <string>

namespace tornado::summary {

inline bool isWanted() { return Options::get().summary; }

enum class Column : std::uint8_t { Kernel, Copy, Build, Host };

/// What a line counts besides time.
enum class Count : std::uint8_t {
  Launches,
  /// Runs that the offload choice left to the host.
  HostRuns,
  /// Runs of a loop's inspector on the device, and its iterations on the host.
  Surveys,
  Replayed,
  BytesIn,
  BytesOut,
  /// Bytes that the device had, and will need again.
  Outdated,
};

struct Line;

/// Charges a cell while it exists. It does nothing unless `isWanted`.
class Charge {
public:
  /// With no loop, the line is that of the Charge around it.
  explicit Charge(Column column, const abi::Loop *loop = nullptr);
  /// For the copies that a statement of host code forces. Null is anywhere.
  explicit Charge(const char *site);
  ~Charge();
  Charge(const Charge &) = delete;
  Charge &operator=(const Charge &) = delete;

  struct Cell {
    Line *line;
    Column column;
  };

private:
  bool isActive;
  Cell outer{};
};

/// Adds to the line that is being charged.
void count(Count what, std::uint64_t amount = 1);
/// Says something under it, once.
void remark(const std::string &text);

/// The thread's time goes to that loop's host column from now on. Null gives it
/// back to the program.
void runOnHost(const abi::Loop *loop);

} // namespace tornado::summary

#endif // TORNADO_RUNTIME_SUMMARY_SUMMARY_H
