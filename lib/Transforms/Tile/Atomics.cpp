// Makes updates safe for iterations that reach the same element: with a native
// atomic where every target has one, and otherwise by running the user's own
// code in a compare-and-exchange loop.

#include "Transformations.h"

#include "tornado/Dialect/Elements.h"

#include <cmath>

using namespace mlir;

namespace tornado {
namespace {

/// Where an element is exchanged: one narrower than 32 bits, within its aligned
/// word.
class Word {
public:
  Word(Builder &builder, Value buffer, Value at, Type type, bool forCpu)
      : builder(builder), buffer(buffer), offset(at), type(type),
        word(builder.getIntegerType(
            std::max(32U, type.getIntOrFloatBitWidth()))),
        shift(builder.integer(word, 0)), forCpu(forCpu) {
    if (byteWidth(type) >= 4)
      return;
    const Value excess = builder.bitAnd(
        builder.add(builder.make<AddressOp>(buffer), offset), builder.i64(3));
    offset = builder.sub(offset, excess);
    shift = builder.resize(builder.mul(excess, builder.i64(8)), word, false);
  }

  Value loadElement() { return elementIn(load()); }

  /// Replaces the element by what `next` makes of it.
  void exchange(function_ref<Value(Value)> next) {
    const Variable seen(builder, load(), "seen");
    builder.repeat([&] {
      const Value expected = seen.get(builder), old = elementIn(expected);
      const Value flipped = builder.apply(Operator::Xor, builder.toBits(old),
                                          builder.toBits(next(old)));
      const Value wanted =
          builder.apply(Operator::Xor, expected,
                        builder.fold<arith::ShLIOp>(
                            builder.resize(flipped, word, false), shift));
      builder.ifThen(
          builder.compare(arith::CmpIPredicate::ne, wanted, expected), [&] {
            seen.set(builder, builder.make<CompareExchangeOp>(expected, wanted,
                                                              buffer, offset));
          });
      return builder.compare(arith::CmpIPredicate::ne, seen.get(builder),
                             expected);
    });
  }

private:
  /// A CPU works on host memory, where an exchange faults if it is read-only.
  Value load() {
    if (forCpu) {
      auto read = builder.make<LoadOp>(word, buffer, offset);
      mark(read, tolerantAttrName);
      return read;
    }
    const Value zero = builder.integer(word, 0);
    return builder.make<CompareExchangeOp>(zero, zero, buffer, offset);
  }

  Value elementIn(Value bits) {
    return builder.fromBits(builder.fold<arith::ShRUIOp>(bits, shift), type);
  }

  Builder &builder;
  Value buffer, offset;
  Type type, word;
  Value shift;
  bool forCpu;
};

/// A plain access would race with the updates of its word.
void makeNeighbourAtomic(const Access &access, bool forCpu) {
  Operation *op = access.op;
  Builder builder(op);
  Word word(builder, bufferOf(op), offsetOf(op), access.type, forCpu);
  if (auto store = dyn_cast<StoreOp>(op))
    word.exchange([&](Value) { return store.getValue(); });
  else
    op->getResult(0).replaceAllUsesWith(word.loadElement());
  op->erase();
}

class AtomicRewriter {
public:
  AtomicRewriter(const Update &update, bool forCpu)
      : update(update), forCpu(forCpu), load(update.load), steps(update.steps),
        builder(steps.back()), type(load.getType()) {}

  void run() {
    if (hasNativeAtomic(update) && type.isF32())
      builder.ifThen(
          isFarFromDenormal(), [&] { emitNative(); },
          [&] { emitExchangeLoop(); });
    else if (hasNativeAtomic(update))
      emitNative();
    else
      emitExchangeLoop();
    for (Operation *step : llvm::reverse(steps))
      step->erase();
    load.erase();
  }

private:
  Value operand() { return operandOf(builder, update); }

  /// NVIDIA's atomic float addition flushes denormals, which cannot change a
  /// sum with a term this large.
  Value isFarFromDenormal() {
    return builder.make<arith::CmpFOp>(
        arith::CmpFPredicate::OGE,
        builder.make<LibmOp>(type, "fabs", operand()),
        builder.constant(builder.getFloatAttr(type, std::ldexp(1.0, -100))));
  }

  void emitNative() {
    builder.make<AtomicOp>(update.kind.value_or(Operator::Add), operand(),
                           load.getBuffer(), load.getOffset());
  }

  /// What the user's code leaves in an element that held `old`.
  Value computeNext(Value old) {
    const Variable next(builder, old, "next");
    IRMapping mapping;
    mapping.map(load.getResult(), old);
    for (Operation *step : steps)
      builder.clone(*step, mapping)->walk([&](StoreOp store) {
        Builder at(store);
        next.set(at, store.getValue());
        store.erase();
      });
    return next.get(builder);
  }

  void emitExchangeLoop() {
    Word(builder, load.getBuffer(), load.getOffset(), type, forCpu)
        .exchange([&](Value old) { return computeNext(old); });
  }

  const Update &update;
  bool forCpu;
  LoadOp load;
  SmallVector<Operation *> steps;
  Builder builder;
  Type type;
};

} // namespace

Value operandOf(Builder &builder, const Update &update) {
  Operation *step = update.steps.front();
  const Value value =
      step->getOperand(step->getOperand(0) == LoadOp(update.load).getResult());
  if (!update.subtracts)
    return value;
  if (value.getType().isInteger())
    return builder.fold<arith::SubIOp>(builder.integer(value.getType(), 0),
                                       value);
  return builder.make<arith::NegFOp>(value);
}

void makeAtomic(const Update &update, bool forCpu) {
  AtomicRewriter(update, forCpu).run();
}

void makeUpdatesAtomic(NestOp nest, bool forCpu) {
  const AccessAnalysis analysis(nest);
  DenseSet<Value> updated, updatedInWords;
  for (const Access &access : analysis.accesses)
    if (access.update) {
      updated.insert(access.buffer);
      if (access.width() < 4)
        updatedInWords.insert(access.buffer);
    }
  const auto neighbours =
      llvm::filter_to_vector<0>(analysis.accesses, [&](const Access &access) {
        return !access.update && ((access.width() < 4 &&
                                   updatedInWords.contains(access.buffer)) ||
                                  (access.op->hasAttr(tolerantAttrName) &&
                                   updated.contains(access.buffer)));
      });
  for (const Access &access : analysis.accesses)
    if (access.update)
      makeAtomic(*access.update, forCpu);
  for (const Access &access : neighbours)
    makeNeighbourAtomic(access, forCpu);
}

} // namespace tornado
