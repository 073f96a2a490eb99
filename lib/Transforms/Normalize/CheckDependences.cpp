// Reports two iterations that collide whatever the program's inputs. Collisions
// that depend on sizes, guards or aliasing are left to the launch check.

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Domain.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_CHECKDEPENDENCES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// The counters of a write, and those of the other access in a second
/// iteration.
using Collision = std::map<unsigned, std::int64_t>;

/// The pairs of iterations in which two offsets are equal whatever their
/// symbols are. A loop of unknown length is taken to have a few iterations. Any
/// more, and `a[i + 8] = a[i]` would be refused though it is fine for i < 8.
Polyhedron collisionsOf(const Access &write, const LinearForm &distance,
                        ArrayRef<unsigned> shared,
                        const AccessAnalysis &analysis) {
  std::map<Polynomial::Monomial, LinearForm> parts;
  for (const auto &[monomial, coefficient] : distance.base.terms)
    parts[monomial].base = coefficient;
  for (const auto &[counter, stride] : distance.strides)
    for (const auto &[monomial, coefficient] : stride.terms)
      parts[monomial].strides[counter] = coefficient;
  Polyhedron set;
  for (const LinearForm &part : llvm::make_second_range(parts))
    set.requireZero(part);
  for (const unsigned counter : write.counters) {
    const std::int64_t count =
        constantOf(analysis.linearizer.counters[counter].count)
            .value_or(shared.size() == 1 ? 4 : 2);
    for (const unsigned number : {counter, counter + secondIteration}) {
      set.require(LinearForm{0, {{number, 1}}});
      set.require(LinearForm{count - 1, {{number, -1}}});
    }
  }
  return set;
}

LinearForm stepOf(unsigned counter) {
  return {0, {{counter, -1}, {counter + secondIteration, 1}}};
}

std::optional<Collision> findWithStep(const Polyhedron &set, unsigned counter) {
  for (const int sign : {1, -1}) {
    Polyhedron part = set;
    part.require(stepOf(counter) * sign + -1);
    if (auto found = part.findLeast())
      return found;
  }
  return std::nullopt;
}

/// The outermost counter that differs must belong to an annotated loop, or to
/// the nest, whose counters all run at once.
std::optional<Collision> findCollision(const Access &write, const Access &other,
                                       const LinearForm &distance,
                                       const AccessAnalysis &analysis) {
  const auto shared = llvm::filter_to_vector(write.counters, [&](unsigned one) {
    return llvm::is_contained(other.counters, one);
  });
  const Value value = write.op->getOperand(0);
  const bool storeAlike = write.mode == abi::Mode::Write &&
                          other.mode == abi::Mode::Write &&
                          value == other.op->getOperand(0);
  Polyhedron set = collisionsOf(write, distance, shared, analysis);
  for (auto [depth, counter] : llvm::enumerate(shared)) {
    if (set.isEmpty())
      break;
    const bool isParallel = analysis.linearizer.counters[counter].isParallel;
    if (isParallel && !storeAlike)
      if (auto found = findWithStep(set, counter))
        return found;
    for (const unsigned inner : ArrayRef(shared).drop_front(depth))
      for (const int sign : {1, -1})
        if (isParallel && storeAlike && analysis.variesWith(value, inner)) {
          Polyhedron part = set;
          part.require(stepOf(counter) * sign + -1);
          if (auto found = findWithStep(part, inner))
            return found;
        }
    set.requireZero(stepOf(counter));
  }
  return std::nullopt;
}

bool surelyRuns(const Access &access, const AccessAnalysis &analysis) {
  return access.guards.empty() && !access.isSpeculative &&
         llvm::all_of(access.counters, [&](unsigned counter) {
           const Value count = analysis.linearizer.counters[counter].count;
           return isInvariant(count, analysis.scope) && constantOf(count) != 0;
         });
}

std::string describeIteration(const Access &access, Collision &collision,
                              unsigned iteration,
                              const AccessAnalysis &analysis) {
  SmallVector<std::string> parts;
  for (const unsigned counter : access.counters)
    if (analysis.linearizer.counters[counter].isParallel)
      parts.push_back(std::to_string(collision[counter + iteration]));
  return parts.size() == 1 ? parts.front()
                           : "(" + llvm::join(parts, ", ") + ")";
}

void report(const Access &write, const Access &other, const LinearForm &form,
            Collision collision, const AccessAnalysis &analysis) {
  Polynomial offset = form.base;
  for (const auto &[counter, stride] : form.strides)
    offset = offset + stride * collision[counter];
  std::string element = "an element of '" + write.name().str() + "'";
  if (const auto bytes = offset.constant();
      bytes && *bytes % write.width() == 0)
    element = "'" + write.name().str() + "[" +
              std::to_string(*bytes / write.width()) + "]'";

  InFlightDiagnostic error = emitError(other.op->getLoc());
  error << "iteration "
        << describeIteration(other, collision, secondIteration, analysis)
        << (other.mode == abi::Mode::Write ? " overwrites " : " reads ")
        << element << ", which iteration "
        << describeIteration(write, collision, 0, analysis) << " writes";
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
  return (isSharedAtomic(a.op) && isSharedAtomic(b.op)) ||
         (a.update && b.update && a.update->kind == b.update->kind);
}

/// The iterations after the one that leaves would have written too.
LogicalResult checkSearch(const AccessAnalysis &analysis) {
  const Access *write =
      llvm::find_if(analysis.accesses, [](const Access &access) {
        return access.mode == abi::Mode::Write ||
               (access.mode == abi::Mode::Update &&
                (!access.update ||
                 (access.linear && !access.linear->form.strides.empty())));
      });
  if (write == analysis.accesses.end())
    return success();
  std::optional<Location> place;
  analysis.scope->walk([&](TrapOp trap) {
    if (!place && trap.getMessage().contains("'break'"))
      place = trap.getLoc();
  });
  InFlightDiagnostic error =
      emitError(place.value_or(analysis.scope->getLoc()));
  error << "'break' or 'return' cannot leave a parallel loop that writes '"
        << write->name() << "'";
  error.attachNote(analysis.scope->getLoc()) << "in this parallel loop";
  error.attachNote(write->op->getLoc())
      << "search for the end in one loop, and write in a second";
  return failure();
}

LogicalResult checkWindows(const AccessAnalysis &analysis) {
  for (const Access &access : analysis.accesses)
    if (access.isWindowed && !access.root()) {
      InFlightDiagnostic error = emitError(access.op->getLoc());
      error << "a parallel loop cannot follow a pointer where an atomic or a "
               "running value decides";
      error.attachNote(analysis.scope->getLoc()) << "in this parallel loop";
      error.attachNote(access.op->getLoc())
          << "keep the data in one array, and use an index";
      return failure();
    }
  return success();
}

struct CheckDependences : impl::CheckDependencesBase<CheckDependences> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    const AccessAnalysis analysis(nest);
    if (failed(checkWindows(analysis)) ||
        (getOperation()->hasAttr(searchAttrName) &&
         failed(checkSearch(analysis))))
      return signalPassFailure();
    if (getOperation()->hasAttr(uncheckedAttrName))
      return;
    DenseSet<Value> reported;
    for (const Access &write : analysis.accesses) {
      if (write.mode == abi::Mode::Read || !write.linear ||
          write.op->hasAttr(privateAttrName))
        continue;
      const LinearForm &form = write.linear->form;
      for (const Access &other : analysis.accesses) {
        if (other.buffer != write.buffer || reported.contains(write.buffer) ||
            !other.linear || other.linear->form.strides != form.strides ||
            commute(write, other) ||
            !((surelyRuns(write, analysis) && surelyRuns(other, analysis)) ||
              isContested(write, other, analysis)))
          continue;
        if (const auto collision = findCollision(
                write, other, form - inSecondIteration(other.linear->form),
                analysis)) {
          report(write, other, form, *collision, analysis);
          reported.insert(write.buffer);
          signalPassFailure();
        }
      }
    }
  }
};

} // namespace
} // namespace tornado
