// Finds the loops that a team can share within an iteration's serial code. All
// teams of a group wait at the same barriers, so they must take the same steps
// of each loop around those, unless a group is one team.

#include "tornado/Analysis/Cooperation.h"

#include "tornado/Analysis/Reuse.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Plan.h"

using namespace mlir;

namespace tornado {
namespace {

/// Six groups then still fit a multiprocessor.
constexpr unsigned mostGroupBytes = 16 << 10;
constexpr std::int64_t leastSteps = 6;
constexpr std::size_t mostLoops = 12;

using Loops = SmallVector<SharedLoop, 2>;

/// Whether adjacent steps use nearby elements of some array.
bool runsAlongData(scf::ForOp loop) {
  constexpr std::int64_t maxStride = 64;
  Linearizer linearizer(loop);
  return llvm::any_of(accessesIn(loop), [&](Operation *access) {
    const std::optional<LinearValue> offset =
        linearizer.linearize(offsetOf(access));
    const std::int64_t stride =
        offset ? offset->form.stride(0).constant().value_or(0) : 0;
    return stride != 0 && std::abs(stride) <= maxStride &&
           isInvariant(bufferOf(access), loop);
  });
}

/// Those that an operation uses and does not declare.
ValueSet arraysUsedBy(Operation *op) {
  ValueSet arrays;
  op->walk([&](Operation *part) {
    for (const Value operand : part->getOperands())
      if (operand.getDefiningOp<AllocaOp>() && isInvariant(operand, op))
        arrays.insert(operand);
  });
  return arrays;
}

/// A rewrite may have kept one from being recognised.
bool keepsTallies(NestOp nest) {
  Linearizer linearizer(nest);
  return llvm::all_of(accessesIn(nest), [&](Operation *load) {
    if (!load->hasAttr(talliesAttrName))
      return true;
    const std::optional<Update> update =
        matchUpdate(cast<LoadOp>(load), linearizer, nest);
    return update && hasNativeAtomic(*update);
  });
}

class Finder {
public:
  Finder(NestOp nest, bool isAlone) : nest(nest), isAlone(isAlone) {}

  Loops run() {
    Loops found;
    Block &core = coreOf(nest);
    for (Operation &op : core)
      if (!add(op, {.mayDiffer = &core != nest.getBody()}, found))
        break;
    return found;
  }

private:
  struct Place {
    /// See SharedLoop::rows.
    scf::ForOp rows = nullptr;
    /// Under a branch, where a count need not even make sense.
    bool mayDiffer = false;
  };

  /// A team with no iteration computes it too.
  bool isSameForAll(ValueRange values, Place place) const {
    return llvm::all_of(backwardSlice(values, nest), [&](Value value) {
      if (Operation *op = value.getDefiningOp())
        return isHarmless(op);
      Operation *owner = value.getParentRegion()->getParentOp();
      return owner != nest && owner != place.rows;
    });
  }

  bool isInStep(Operation &op, Place place) const {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (isAlone && !place.rows)
      return !place.mayDiffer;
    return !place.mayDiffer &&
           isSameForAll(loop ? ValueRange(op.getOperands().take_front(3))
                             : ValueRange(controlOf(&op)),
                        place);
  }

  /// The rows of a team would each need an array that they declare.
  static bool suitsTeam(Value array, Place place) {
    auto memory = array.getDefiningOp<AllocaOp>();
    return !memory.getCapacity() &&
           (!place.rows || isInvariant(array, place.rows)) &&
           llvm::all_of(array.getUsers(), llvm::IsaPred<LoadOp, StoreOp>);
  }

  /// Empty if it must run as a whole.
  Loops within(Operation &op, Place place) const {
    Loops found;
    for (Region &region : op.getRegions())
      for (Operation &part : region.getOps())
        if (!add(part, place, found))
          return {};
    return found;
  }

  /// False if no later loop can be shared.
  bool add(Operation &op, Place place, Loops &found) const {
    if (holds<TrapOp>(&op) || llvm::any_of(arraysUsedBy(&op), [&](Value array) {
          return !suitsTeam(array, place);
        }))
      return false;
    const Loops own = loopsOf(op, place);
    found.append(own);
    return !own.empty() || !hasEffect(&op) || op.use_empty();
  }

  Loops loopsOf(Operation &op, Place place) const {
    if (isa<scf::IfOp>(op))
      return llvm::none_of(op.getResultTypes(), llvm::IsaPred<BufferType>)
                 ? within(op, {place.rows, true})
                 : Loops();
    if (!isa<scf::ForOp, scf::WhileOp>(op))
      return {};
    auto loop = dyn_cast<scf::ForOp>(op);
    std::optional<SharedLoop> whole =
        loop ? findSharedLoop(loop, /*mayTally=*/true) : std::nullopt;
    if (!whole || constantOf(countOf(loop)).value_or(leastSteps) < leastSteps)
      return isInStep(op, place) ? within(op, place) : Loops();
    if (!place.rows && loop.getNumResults() == 0 && !runsAlongData(loop) &&
        isInStep(op, place))
      if (Loops inner = within(op, {loop});
          llvm::any_of(inner, [](const SharedLoop &one) {
            return runsAlongData(one.loop);
          }))
        return inner;
    whole->rows = place.rows;
    return {*whole};
  }

  NestOp nest;
  bool isAlone;
};

} // namespace

SmallVector<SharedLoop, 2> findDeepLoops(NestOp nest, bool isAlone) {
  Loops found = Finder(nest, isAlone).run();
  if (found.size() > mostLoops || !keepsTallies(nest) ||
      TeamArrays(nest, found).bytes > mostGroupBytes)
    return {};
  return found;
}

/// What only the first member uses, after the last shared loop, stays its own.
TeamArrays::TeamArrays(NestOp nest, ArrayRef<SharedLoop> loops) {
  if (loops.empty())
    return;
  Block &core = coreOf(nest);
  Operation *last = core.findAncestorOpInBlock(*loops.back().loop);
  nest.walk([&](AllocaOp array) {
    const bool isInner = llvm::none_of(loops, [&](const SharedLoop &shared) {
      return array->getParentOp()->isProperAncestor(shared.loop);
    });
    if (isInner || llvm::all_of(array->getUsers(), [&](Operation *user) {
          Operation *top = core.findAncestorOpInBlock(*user);
          return top && last->isBeforeInBlock(top);
        }))
      return;
    places.emplace_back(array, bytes);
    bytes += llvm::alignTo(array.getSize(), vectorBytes);
  });
}

int TeamArrays::leastMembers() const {
  return bytes ? gpuGroupSize /
                     static_cast<int>(std::min<unsigned>(
                         llvm::bit_floor(mostGroupBytes / bytes), gpuGroupSize))
               : 1;
}

unsigned TeamArrays::groupBytes(bool isAlone) const {
  return isAlone ? bytes : gpuGroupSize / leastMembers() * bytes;
}

} // namespace tornado
