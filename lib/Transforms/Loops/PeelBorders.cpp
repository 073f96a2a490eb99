// A stencil that clamps, wraps or tests its indices does so only near the ends
// of its dimensions. Between those it has plain strides.
//
//   nest (n) i: a[max(i - 1, 0)] + a[(i + 1) % n]
//     ==>   nest (n - 2) i: a[i] + a[i + 2]
//           nest (2) t: the same body as before, at 0 and n - 1

#include "Restructure.h"

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Loops.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tornado {
namespace {

using Predicate = Builder::Predicate;

constexpr std::int64_t maxMargin = 16;
constexpr unsigned maxOperations = 512, maxRounds = 8;

/// Gives operations the values that they have in the interior, and narrows that
/// to where it is so: the nest's counts fall, and `begins` rise.
class Settler {
public:
  Settler(NestOp nest, MutableArrayRef<std::int64_t> begins)
      : nest(nest), begins(begins), host(Builder::hostOf(nest)),
        domain(nest, Linearizer::Mode::Optimistic) {}

  bool run() {
    SmallVector<Operation *> operations;
    nest.walk([&](Operation *op) { operations.push_back(op); });
    SmallVector<std::pair<Value, Value>> settled;
    for (Operation *op : operations)
      if (const Value value = settle(op))
        settled.emplace_back(op->getResult(0), value);
    if (!settled.empty())
      domain.commit(nest->getParentOfType<VariantOp>());
    for (auto [old, value] : llvm::reverse(settled))
      old.replaceAllUsesWith(value);
    tidy(nest);
    return !settled.empty();
  }

private:
  Value settle(Operation *op) {
    auto choose = [&](Predicate first, Predicate second) -> Value {
      const Value a = op->getOperand(0), b = op->getOperand(1);
      return require(first, a, b, op)    ? a
             : require(second, a, b, op) ? b
                                         : nullptr;
    };
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::MinSIOp) {
          return choose(Predicate::sle, Predicate::sge);
        })
        .Case([&](arith::MaxSIOp) {
          return choose(Predicate::sge, Predicate::sle);
        })
        .Case([&](arith::MinUIOp) {
          return choose(Predicate::ule, Predicate::uge);
        })
        .Case([&](arith::MaxUIOp) {
          return choose(Predicate::uge, Predicate::ule);
        })
        .Case([&](arith::CmpIOp test) { return settleTest(test); })
        .Case<arith::RemSIOp, arith::RemUIOp>(
            [&](auto) { return settleRemainder(op, op->getOperand(1)); })
        .Case([&](arith::AndIOp mask) -> Value {
          const std::int64_t bits = constantOf(mask.getRhs()).value_or(0);
          return bits > maxMargin && bits < INT32_MAX && llvm::isMask_64(bits)
                     ? settleRemainder(op,
                                       host.integer(mask.getType(), bits + 1))
                     : nullptr;
        })
        .Default(Value());
  }

  Value settleTest(arith::CmpIOp test) {
    const Predicate predicate = test.getPredicate();
    auto holds = [&](Predicate own) {
      return require(own, test.getLhs(), test.getRhs(), test);
    };
    if (predicate == Predicate::eq || predicate == Predicate::ne)
      return holds(Predicate::slt) || holds(Predicate::sgt)
                 ? host.boolean(predicate == Predicate::ne)
                 : nullptr;
    if (holds(predicate))
      return host.boolean(true);
    return holds(arith::invertPredicate(predicate)) ? host.boolean(false)
                                                    : nullptr;
  }

  /// People add the size first where the index could be negative.
  Value settleRemainder(Operation *op, Value size) {
    const Value index = op->getOperand(0);
    for (const Value rest :
         {index, Builder(op).fold<arith::SubIOp>(index, size)})
      if (require(Predicate::ult, rest, size, op))
        return rest;
    return nullptr;
  }

  /// Narrows the interior to where a comparison holds, unless that is only a
  /// border.
  bool require(Predicate predicate, Value left, Value right, Operation *at) {
    const std::optional<Constraints> forms = domain.constraintsOf(
        {Builder(at).make<arith::CmpIOp>(predicate, left, right), true}, at);
    if (!forms || !llvm::all_of(*forms, [&](const LinearForm &form) {
          return holdsMostly(form);
        }))
      return false;
    for (const LinearForm &form : *forms) {
      const auto &[dimension, stride] = *form.strides.begin();
      const std::int64_t step = stride.constantTerm();
      if (step > 0) {
        begins[dimension] =
            std::max(begins[dimension],
                     llvm::divideCeilSigned(-form.base.constantTerm(), step));
        continue;
      }
      const Value room = domain.linearizer.materialize(host, form.base - step);
      nest->setOperand(dimension,
                       host.min(nest.getCounts()[dimension],
                                host.udiv(host.max(room, host.i64(0)), -step)));
    }
    return true;
  }

  bool holdsMostly(const LinearForm &form) const {
    if (form.strides.size() != 1 ||
        form.strides.begin()->first >= begins.size())
      return false;
    const std::int64_t step =
        form.strides.begin()->second.constant().value_or(0);
    if (step == 0 || step > maxMargin || step < -maxMargin)
      return false;
    if (const std::optional<std::int64_t> base = form.base.constant())
      return *base >= (step > 0 ? -maxMargin : maxMargin) && *base < INT32_MAX;
    return step < 0 && llvm::all_of(
                           form.base.terms,
                           [](const auto &term) {
                             return term.first.empty() || term.second > 0;
                           });
  }

  NestOp nest;
  MutableArrayRef<std::int64_t> begins;
  Builder host;
  Domain domain;
};

bool hasPlainStrides(NestOp nest) {
  return llvm::all_of(AccessAnalysis(nest).accesses, [&](const Access &access) {
    return access.linear && access.op->getParentOp() == nest;
  });
}

void keepInterior(NestOp nest, ArrayRef<std::int64_t> begins) {
  Builder host = Builder::hostOf(nest), top = Builder::atStartOf(nest);
  for (auto [counter, begin] :
       llvm::zip(nest.getBody()->getArguments(), begins)) {
    nest->setOperand(
        counter.getArgNumber(),
        host.max(host.add(nest.getCounts()[counter.getArgNumber()], -begin),
                 host.i64(0)));
    if (const Value shifted = top.add(counter, begin); shifted != counter)
      counter.replaceAllUsesExcept(shifted, shifted.getDefiningOp());
  }
  Domain domain(nest, Linearizer::Mode::Optimistic);
  rebuildOffsets(domain);
  domain.commit(nest->getParentOfType<VariantOp>());
  tidy(nest);
}

/// The border is a slab for each dimension: the points that lie outside the
/// interior there, and inside it in the dimensions before.
void keepBorder(NestOp nest, ValueRange inside, ArrayRef<std::int64_t> begins) {
  Builder host = Builder::hostOf(nest), top = Builder::atStartOf(nest);
  const SmallVector<Value> whole(nest.getCounts());
  Block &body = *nest.getBody();
  const Value flat = body.addArgument(top.getI64Type(), nest.getLoc());
  SmallVector<Value> starts{host.i64(0)};
  Value rest = flat;
  for (const std::size_t slab : llvm::seq(whole.size())) {
    Value size = host.sub(whole[slab], inside[slab]);
    for (const std::size_t other : llvm::seq(whole.size()))
      if (other != slab)
        size = host.mul(size, other < slab ? inside[other] : whole[other]);
    rest = top.select(top.less(flat, starts.back()), rest,
                      top.sub(flat, starts.back()));
    starts.push_back(host.add(starts.back(), size));
  }
  for (const std::size_t own : llvm::reverse(llvm::seq(whole.size()))) {
    const Value isWhole = top.less(flat, starts[own]),
                isNotInside = top.less(flat, starts[own + 1]),
                begin = top.i64(begins[own]);
    const Value count =
        top.select(isWhole, whole[own],
                   top.select(isNotInside, host.sub(whole[own], inside[own]),
                              inside[own]));
    const Value digit = own ? top.urem(rest, count) : rest;
    rest = top.udiv(rest, count);
    const Value skipped = top.select(top.bitOr(isWhole, top.less(digit, begin)),
                                     top.i64(0), inside[own]);
    body.getArgument(own).replaceAllUsesWith(
        top.add(digit, top.select(isNotInside, skipped, begin)));
  }
  body.eraseArguments(0, whole.size());
  nest->setOperands(starts.back());
  nest->setAttr(originAttrName, host.getDenseI32ArrayAttr(-1));
}

} // namespace

void peelBorders(VariantOp normal) {
  if (!llvm::hasSingleElement(normal.getOps<NestOp>()))
    return;
  const NestOp source = *normal.getOps<NestOp>().begin();
  if (countOperations(source) > maxOperations || hasOrderedEffects(source) ||
      holds<ContributeOp, TrapOp, AllocaOp, scf::WhileOp>(source) ||
      !holds<arith::CmpIOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
             arith::MaxUIOp, arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(
          source) ||
      hasPlainStrides(source))
    return;
  Builder builder(normal);
  builder.setInsertionPointAfter(normal);
  auto variant = cast<VariantOp>(builder.clone(*normal));
  variant.setName("peeled");
  NestOp interior = *variant.getOps<NestOp>().begin();
  SmallVector<std::int64_t> begins(interior.getCounts().size());
  for (unsigned round = 0; round < maxRounds && Settler(interior, begins).run();
       ++round)
    unrollShortLoops(interior);
  if (holds<scf::ForOp>(interior))
    return variant.erase();
  keepInterior(interior, begins);
  if (!hasPlainStrides(interior))
    return variant.erase();
  builder.setInsertionPointAfter(interior);
  keepBorder(cast<NestOp>(builder.clone(*source)), interior.getCounts(),
             begins);
}

} // namespace tornado
