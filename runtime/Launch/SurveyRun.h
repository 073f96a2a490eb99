// Runs a loop's survey kernel, on data in the device's own table or in place.

#ifndef TORNADO_RUNTIME_LAUNCH_SURVEYRUN_H
#define TORNADO_RUNTIME_LAUNCH_SURVEYRUN_H

#include "Abi/Formulas.h"
#include "Footprint/Ownership.h"
#include "Launch/Scheduler.h"
#include "Launch/SurveyedRows.h"
#include "Residency/Signals.h"

#include <deque>

namespace tornado {

/// The runs of one series share their scratch memory. It locks the device while
/// it exists, and every member may throw Failure.
class SurveyRun {
public:
  SurveyRun(const LoopCall &call, const abi::U64 *values,
            const LaunchContext &context, bool isInPlace, bool doubts);
  ~SurveyRun();
  SurveyRun(const SurveyRun &) = delete;
  SurveyRun &operator=(const SurveyRun &) = delete;

  /// Lets later runs load `rows`, and the ranges, which are by access.
  void admit(const std::vector<Range> &ranges);
  /// Makes later runs use an empty table of owners, for reads or for writes.
  void useOwners(const OwnerTable &table, const Footprint &footprint);
  void claim(bool reads);

  /// Returns an abi::Finding, and widens `seen` and `rows`.
  std::uint64_t run();

  abi::SurveyHeader header{.missedMask = 63};
  /// By access.
  std::vector<Range> seen, wide;
  SurveyedRows rows;

private:
  std::unique_ptr<Buffer> *allocate(std::uint64_t size);
  LaunchArgument passMissedRows(Program &program);
  void readMissedRows();
  LaunchArgument passRoot(Program &program, abi::U32 root);
  LaunchArgument resolve(Program &program, const abi::Argument &argument);
  std::uint64_t readTallies(std::span<const abi::Tally> tallies);

  const RuntimeScope scope;
  const LoopCall &call;
  const abi::Loop &loop;
  const abi::U64 *values;
  const LaunchContext &context;
  const DeviceLock lock;
  const abi::Launch &launch;
  const bool isInPlace, doubts;
  Formulas formulas;
  std::size_t tallyCount = 1;
  /// For each root, what the kernel must be able to load.
  std::vector<Range> needs;
  std::vector<abi::SurveyedAccess> settings;
  std::vector<abi::U16> manners;
  std::deque<std::unique_ptr<Buffer>> scratch, tokens;
  std::unique_ptr<Buffer> *report = nullptr, *owners = nullptr,
                          *missed = nullptr;
  /// That which holds the rows.
  std::unique_ptr<Buffer> *arena = nullptr;
  std::map<abi::U32, std::unique_ptr<Buffer> *> temporaries;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_SURVEYRUN_H
