#include "Work.h"

using namespace mlir;

namespace tornado::stub {
namespace {

constexpr std::int64_t callWeight = 40, divisionWeight = 8;
/// For a loop whose length the data decides.
constexpr std::int64_t guessedTrips = 32;

class WorkEstimator {
public:
  WorkEstimator(const AccessAnalysis &analysis, Builder &host)
      : nest(cast<NestOp>(analysis.scope)), linearizer(nest), host(host) {}

  Value run() {
    Value work = workOf(nest);
    for (const Value count : nest.getCounts())
      work = times(count, work);
    return work;
  }

private:
  /// It saturates, far above any size at which a launch pays.
  Value times(Value a, Value b) {
    auto limit = [&](Value value, unsigned bits) {
      return host.apply(Operator::MinUnsigned, value,
                        host.i64(std::int64_t{1} << bits));
    };
    return host.mul(limit(a, 28), limit(b, 28));
  }

  /// A triangle's rows count as long as the middle one.
  Value tripsOf(Operation *loop) {
    auto counted = dyn_cast<scf::ForOp>(loop);
    const Value count = counted ? countOf(counted) : nullptr;
    const auto linear = count ? linearizer.linearize(count) : std::nullopt;
    if (count && isInvariant(count, nest))
      return constantOf(count) ? host.i64(constantOf(count).value_or(0))
                               : count;
    if (!linear)
      return guessTrips(count);
    Value trips = linearizer.materialize(host, linear->form.base);
    for (const auto &[counter, stride] : linear->form.strides)
      trips = host.apply(Operator::Add, trips,
                         host.apply(Operator::Mul,
                                    linearizer.materialize(host, stride),
                                    host.udiv(lengthOf(counter), 2)));
    return host.max(trips, host.i64(1));
  }

  /// For a count that is clamped, as that of a loop which may be empty is.
  Value guessTrips(Value count) {
    if (count && !isInvariant(count, nest))
      for (const Value part : backwardSlice(count, nest))
        if (part.getDefiningOp<LoadOp>())
          return host.i64(guessedTrips);
    Value longest = host.i64(guessedTrips);
    if (count)
      for (const Value outer : nest.getCounts())
        longest = host.max(host.udiv(outer, 2), longest);
    return longest;
  }

  Value lengthOf(unsigned counter) {
    const Linearizer::Counter &own = linearizer.counters[counter];
    return own.loop == nest ? own.count : tripsOf(own.loop);
  }

  /// Of one run of an operation's regions.
  Value workOf(Operation *scope) {
    std::int64_t own = 1;
    Value inner = host.i64(0);
    scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op != scope && isa<scf::ForOp, scf::WhileOp>(op)) {
        const Value trips = tripsOf(op);
        inner = host.add(times(trips, workOf(op)), inner);
        return WalkResult::skip();
      }
      if (isa<LibmOp, PrintOp>(op))
        own += callWeight;
      else if (isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp,
                   arith::RemSIOp, arith::RemUIOp>(op))
        own += divisionWeight;
      else
        own += op->getNumOperands() > 1 && op->getNumRegions() == 0;
      return WalkResult::advance();
    });
    return host.add(inner, own);
  }

  NestOp nest;
  Linearizer linearizer;
  Builder &host;
};

} // namespace

Value estimateWork(const AccessAnalysis &analysis, Builder &host) {
  return WorkEstimator(analysis, host).run();
}

} // namespace tornado::stub
