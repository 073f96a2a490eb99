#include "Remarks.h"

#include "tornado/Analysis/Cooperation.h"
#include "tornado/Analysis/Inspector.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Plan.h"
#include "tornado/Extract/Extract.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tornado {

static std::string describeBuffer(ArrayRef<const Access *> accesses,
                                  const AccessAnalysis &analysis,
                                  bool isSurveyed) {
  auto any = [&](auto matches) {
    return llvm::any_of(accesses,
                        [&](const Access *access) { return matches(*access); });
  };
  const bool reads =
      any([](const Access &access) { return access.mode != abi::Mode::Write; });
  const bool writes =
      any([](const Access &access) { return access.mode != abi::Mode::Read; });
  std::string text = "'" + accesses.front()->name().str() + "' is ";
  if (reads)
    text += writes ? "read and written, so it is copied in and out"
                   : "read, so it is copied in";
  else
    text += "written, so it is copied out, and in as well if the loop may "
            "leave gaps";
  const bool isExact =
      !any([&](const Access &access) { return !analysis.isExact(access); });
  const StringRef inspector = isSurveyed ? "device" : "host";
  if (!accesses.front()->root())
    text += "; the host visits every iteration to find its rows";
  else if (!isExact)
    text += ("; an index is guarded or not linear, so the " + inspector +
             " may replay indices to find its extent")
                .str();
  if (any([](const Access &access) { return access.isAtomic; }))
    text += "; its updates are atomic";
  const Array array = arrayOf(accesses.front()->buffer);
  auto function = analysis.scope->getParentOfType<func::FuncOp>();
  const bool isProved =
      function->hasAttr(trustedAttrName) ||
      llvm::any_of(function.getOps<ApartOp>(), [&](ApartOp apart) {
        return Array(apart.getBuffer(), apart.getDepth()) == array;
      });
  if (!isExact && !isProved && any([&](const Access &access) {
        return access.mode == abi::Mode::Write &&
               !access.op->hasAttr(appendsAttrName) &&
               !isInvariant(access.op->getOperand(0), analysis.scope) &&
               !analysis.followsFromElement(cast<StoreOp>(access.op));
      }))
    text += ("; the " + inspector +
             " may check that no two iterations share an element")
                .str();
  return text;
}

/// Each instantiation of a template gets its own remarks.
static InFlightDiagnostic remarkOn(Operation *loop) {
  InFlightDiagnostic remark = emitRemark(loop->getLoc());
  if (auto instance =
          loop->getParentOfType<func::FuncOp>()->getAttrOfType<StringAttr>(
              instanceAttrName))
    remark << "in '" << instance.getValue() << "', ";
  return remark;
}

static NestOp nestOf(ScheduleOp schedule) {
  return *schedule.getOps<NestOp>().begin();
}

static ScheduleOp bestOf(StageOp stage) {
  return *stage.getOps<ScheduleOp>().begin();
}

static std::size_t depthOf(VariantOp variant) {
  std::size_t depth = 0;
  for (const StageOp stage : variant.getOps<StageOp>())
    depth = std::max(depth, nestOf(bestOf(stage)).getCounts().size());
  return depth;
}

/// The first of those for a GPU that have the most parallel dimensions.
static VariantOp widestOf(func::FuncOp function) {
  VariantOp widest;
  for (VariantOp variant : function.getOps<VariantOp>())
    if (!variant.getCpu() && (!widest || depthOf(variant) > depthOf(widest)))
      widest = variant;
  return widest;
}

/// The inner loops of a stage that some schedule gives to several threads.
static SmallVector<Location> sharedLoopsOf(StageOp stage) {
  for (ScheduleOp schedule : stage.getOps<ScheduleOp>())
    if (const Plan plan = fromAttribute<Plan>(schedule.getPlan());
        plan.cooperation)
      return llvm::map_to_vector(
          plan.deep ? findDeepLoops(nestOf(schedule), plan.deep == 2)
                    : findSharedLoops(nestOf(schedule)),
          [](const SharedLoop &one) { return one.loop->getLoc(); });
  return {};
}

static void explainThreads(InFlightDiagnostic &remark, VariantOp variant) {
  const auto stages = llvm::to_vector(variant.getOps<StageOp>());
  for (auto [number, stage] : llvm::enumerate(stages)) {
    const std::string where = stages.size() > 1
                                  ? ", in kernel " + llvm::utostr(number + 1) +
                                        " of " + llvm::utostr(stages.size())
                                  : "";
    ScheduleOp best = bestOf(stage);
    const Pair axes = fromAttribute<Plan>(best.getPlan()).axes;
    if (axes.size() > 1 || stages.size() > 1)
      for (const BlockArgument counter : nestOf(best).getBody()->getArguments())
        remark.attachNote(counter.getLoc())
            << (std::cmp_equal(counter.getArgNumber(), axes[0])
                    ? "adjacent threads run adjacent iterations of this loop"
                    : "this loop becomes threads")
            << where;
    for (const Location loop : sharedLoopsOf(stage))
      remark.attachNote(loop) << "several threads may share this loop" << where;
  }
  llvm::StringSet<> shown;
  for (AssumeOp assumption : variant.getOps<AssumeOp>())
    if (shown.insert(assumption.getText()).second)
      remark.attachNote() << "for that, each launch checks that "
                          << assumption.getText();
}

void explain(func::FuncOp function) {
  const Summary summary(nestOf(function));
  const VariantOp widest = widestOf(function);
  InFlightDiagnostic remark = remarkOn(summary.nest);
  remark << "this loop runs on the device with " << depthOf(widest)
         << (depthOf(widest) == 1 ? " parallel dimension"
                                  : " parallel dimensions");
  explainThreads(remark, widest);
  for (const bool forCpu : {false, true})
    function.walk([&](ScheduleOp schedule) {
      if (schedule->getParentOfType<VariantOp>().getCpu() == forCpu)
        remark.attachNote()
            << (forCpu ? "CPU" : "GPU") << " kernel '" << kernelNameOf(schedule)
            << "': " << schedule.getDescription();
    });
  if (auto cause = function->getAttrOfType<StringAttr>(scalarAttrName);
      cause &&
      llvm::all_of(VariantOp(widest).getOps<StageOp>(), [](StageOp stage) {
        return bestOf(stage).getName() == "plain" ||
               bestOf(stage).getName() == "flat" ||
               bestOf(stage).getTakesGrid();
      }))
    remark.attachNote() << "GPU accesses are not vectorised: "
                        << cause.getValue();
  for (AccumulatorOp accumulator : summary.results.accumulators)
    remark.attachNote(accumulator.getLoc())
        << "'" << accumulator.getName() << "' is a reduction ("
        << accumulator.getKind() << ")";

  llvm::MapVector<StringRef, SmallVector<const Access *>> buffers;
  for (const Access &access : summary.analysis.accesses)
    buffers[access.name()].push_back(&access);
  const bool isSurveyed =
      Inspector(summary.analysis, Inspector::For::Survey).canSurvey();
  for (const auto &accesses : llvm::make_second_range(buffers))
    remark.attachNote(accesses.front()->op->getLoc())
        << describeBuffer(accesses, summary.analysis, isSurveyed);
}

static void explainSerial(scf::ForOp loop) {
  constexpr StringLiteral start = "this loop runs in order within a thread: ";
  SmallVector<unsigned> others;
  sortCarried(loop, others);
  if (auto conflict = loop->getAttrOfType<ArrayAttr>(conflictAttrName)) {
    const Location first = cast<LocationAttr>(conflict[0]),
                   second = cast<LocationAttr>(conflict[1]);
    InFlightDiagnostic remark = remarkOn(loop);
    remark << start << "a " << nameOf(first) << " and a " << nameOf(second)
           << " in different iterations may reach one element";
    for (const Location access : {first, second})
      remark.attachNote(access) << "the " << nameOf(access);
  } else if (!others.empty()) {
    const StringRef name = nameOf(loop.getRegionIterArg(others[0]).getLoc());
    remarkOn(loop) << start << "each iteration needs the "
                   << (name.empty() ? "value" : "'" + name.str() + "'")
                   << " that the one before left";
  } else if (loop.getNumResults() == 0 && hasEffect(loop)) {
    remarkOn(loop)
        << start
        << "it is short, or the code around it cannot be repeated for each of "
           "its iterations";
  }
}

void explainSerialLoops(func::FuncOp function) {
  for (StageOp stage : widestOf(function).getOps<StageOp>()) {
    const SmallVector<Location> shared = sharedLoopsOf(stage);
    nestOf(bestOf(stage)).walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      if (!llvm::is_contained(shared, loop.getLoc()))
        explainSerial(loop);
    });
  }
}

} // namespace tornado
