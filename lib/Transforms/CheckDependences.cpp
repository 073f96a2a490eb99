// Reports two iterations that collide whatever the program's inputs. Collisions
// that depend on sizes, guards or aliasing are left to the launch check.

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_CHECKDEPENDENCES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// How many iterations of each counter separate two accesses to one element.
using Distance = SmallVector<std::int64_t>;

class CollisionFinder {
public:
  CollisionFinder(const AccessAnalysis &analysis, const Access &write,
                  const Access &other, const LinearForm &form)
      : analysis(analysis), write(write), other(other), form(form),
        distance(analysis.linearizer.counters.size()) {
    for (const unsigned counter : write.counters)
      if (llvm::is_contained(other.counters, counter))
        shared.push_back(counter);
  }

  /// Finds a distance whose strides add up to `gap`.
  std::optional<Distance> find(const Polynomial &gap) {
    return search(gap, 0, maxMoves) ? std::optional(distance) : std::nullopt;
  }

private:
  /// Diagonal neighbours in three dimensions.
  static constexpr int maxMoves = 3;

  /// A loop of unknown length is taken to have at least a few iterations. Any
  /// more, and `a[i + 8] = a[i]` would be refused though it is fine for i < 8.
  std::int64_t reach(unsigned counter) const {
    const auto count = constantOf(analysis.linearizer.counters[counter].count);
    if (count)
      return *count - 1;
    return shared.size() == 1 ? 3 : 1;
  }

  bool isConflict() const {
    // The outermost counter that moves must belong to an annotated loop, or to
    // the nest, whose counters all run at once.
    const auto *moved = llvm::find_if(
        shared, [&](unsigned counter) { return distance[counter]; });
    if (moved == shared.end() ||
        !analysis.linearizer.counters[*moved].isParallel)
      return false;
    if (other.mode != abi::Mode::Write || write.mode != abi::Mode::Write)
      return true;
    const Value value = write.op->getOperand(0);
    return value != other.op->getOperand(0) ||
           llvm::any_of(shared, [&](unsigned counter) {
             return distance[counter] && analysis.variesWith(value, counter);
           });
  }

  bool search(const Polynomial &gap, unsigned first, int moves) {
    if (gap == 0 && isConflict())
      return true;
    for (unsigned index = first; moves > 0 && index < shared.size(); ++index) {
      const unsigned counter = shared[index];
      const Polynomial stride = form.stride(counter);
      SmallVector<std::int64_t> steps{1, -1, 2, -2};
      if (const auto size = stride.constant();
          size && *size != 0 && *size != -1)
        steps.push_back(gap.constantTerm() / *size);
      for (const std::int64_t step : steps) {
        distance[counter] = step;
        if (step && std::abs(step) <= reach(counter) &&
            search(gap - stride * step, index + 1, moves - 1))
          return true;
      }
      distance[counter] = 0;
    }
    return false;
  }

  const AccessAnalysis &analysis;
  const Access &write;
  const Access &other;
  const LinearForm &form;
  SmallVector<unsigned> shared;
  Distance distance;
};

bool surelyRuns(const Access &access, const AccessAnalysis &analysis) {
  return access.guards.empty() &&
         llvm::all_of(access.counters, [&](unsigned counter) {
           const Value count = analysis.linearizer.counters[counter].count;
           return isInvariant(count, analysis.scope) && constantOf(count) != 0;
         });
}

/// The iteration of the access that lies `distance` after the other's.
std::string describeIteration(const Access &access, const Distance &distance,
                              int sign, const AccessAnalysis &analysis) {
  SmallVector<std::string> parts;
  for (const unsigned counter : access.counters)
    if (analysis.linearizer.counters[counter].isParallel)
      parts.push_back(
          std::to_string(std::max<std::int64_t>(sign * distance[counter], 0)));
  return parts.size() == 1 ? parts.front()
                           : "(" + llvm::join(parts, ", ") + ")";
}

void report(const Access &write, const Access &other, const LinearForm &form,
            const Distance &distance, const AccessAnalysis &analysis) {
  Polynomial offset = form.base;
  for (auto [counter, step] : llvm::enumerate(distance))
    offset = offset + form.stride(counter) * std::max<std::int64_t>(-step, 0);
  std::string element = "an element of '" + write.name().str() + "'";
  if (const auto bytes = offset.constant();
      bytes && *bytes % write.width() == 0)
    element = "'" + write.name().str() + "[" +
              std::to_string(*bytes / write.width()) + "]'";

  InFlightDiagnostic error = emitError(other.op->getLoc());
  error << "iteration " << describeIteration(other, distance, 1, analysis)
        << (other.mode == abi::Mode::Write ? " overwrites " : " reads ")
        << element << ", which iteration "
        << describeIteration(write, distance, -1, analysis) << " writes";
  error.attachNote(analysis.scope->getLoc()) << "in this parallel loop";
  error.attachNote(write.op->getLoc())
      << "write to a second array, or remove [[tornado::parallel]]";
}

/// `if (x > a[0]) a[0] = x`, with more under the test, as an argmax has. The
/// test itself decides who writes, so any iteration may.
bool isContested(const Access &write, const Access &read,
                 const AccessAnalysis &analysis) {
  return write.mode == abi::Mode::Write && read.mode == abi::Mode::Read &&
         write.linear->form.strides.empty() &&
         read.linear->form == write.linear->form &&
         !isInvariant(write.op->getOperand(0), analysis.scope) &&
         llvm::any_of(write.guards, [&](Literal guard) {
           return backwardSlice(guard.condition, analysis.scope)
               .contains(read.op->getResult(0));
         });
}

bool commute(const Access &a, const Access &b) {
  return a.update && b.update && a.update->kind == b.update->kind;
}

struct CheckDependences : impl::CheckDependencesBase<CheckDependences> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    const AccessAnalysis analysis(nest);
    DenseSet<Value> reported;
    for (const Access &write : analysis.accesses) {
      if (write.mode == abi::Mode::Read || !write.linear)
        continue;
      const LinearForm &form = write.linear->form;
      for (const Access &other : analysis.accesses) {
        if (other.buffer != write.buffer || reported.contains(write.buffer) ||
            !other.linear || other.linear->form.strides != form.strides ||
            commute(write, other) ||
            !((surelyRuns(write, analysis) && surelyRuns(other, analysis)) ||
              isContested(write, other, analysis)))
          continue;
        if (const auto distance =
                CollisionFinder(analysis, write, other, form)
                    .find(form.base - other.linear->form.base)) {
          report(write, other, form, *distance, analysis);
          reported.insert(write.buffer);
          signalPassFailure();
        }
      }
    }
  }
};

} // namespace
} // namespace tornado
