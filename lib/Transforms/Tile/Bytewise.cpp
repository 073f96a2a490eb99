#include "Bytewise.h"

#include "tornado/Analysis/LinearForm.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {

/// For a place that may lie halfway through a word. The words within are loaded
/// whole, and the two halves that are left make one more. If one of those comes
/// first, all turn by half a word.
SmallVector<Value, 4> Bytewise::loadOffWords(Value buffer, Value offset,
                                             unsigned count) {
  const Type word = builder.getI32Type(), pair = builder.getI64Type();
  const Value lead = builder.bitAnd(
      builder.add(builder.make<AddressOp>(buffer), offset), builder.i64(2));
  const Value start = builder.add(offset, lead);
  auto join = [&](Value high, Value low, Type type) {
    const Value bits =
        builder.integer(type, low.getType().getIntOrFloatBitWidth());
    return builder.bitOr(
        builder.fold<arith::ShLIOp>(builder.resize(high, type, false), bits),
        builder.resize(low, type, false));
  };
  const std::int64_t last = 4 * std::int64_t{count - 1};
  SmallVector<Value, 4> loaded;
  for (std::int64_t at = 0; at < last; at += 4)
    loaded.push_back(builder.load(word, buffer, builder.add(start, at)));
  const Value odd = builder.load(
      builder.getI16Type(), buffer,
      builder.add(builder.add(start, builder.mul(lead, -(last + 4) / 2)),
                  last + 2));
  loaded.push_back(join(
      odd, builder.load(builder.getI16Type(), buffer, builder.add(start, last)),
      word));
  return llvm::map_to_vector<4>(llvm::seq(count), [&](unsigned index) {
    const Value both =
        join(loaded[index], loaded[(index + count - 1) % count], pair);
    return builder.narrow(builder.fold<arith::ShRUIOp>(
        builder.fold<arith::ShLIOp>(both, builder.mul(lead, 8)),
        builder.i64(32)));
  });
}

void Bytewise::load(LoadOp source, Value buffer, Value offset, unsigned piece) {
  Bytes bytes{{}, 0xff};
  if (piece < 4)
    bytes.words = loadOffWords(buffer, offset, lanes.size() / 4);
  while (4 * bytes.words.size() < lanes.size())
    bytes.words.append(loadVector(builder, builder.getI32Type(), buffer,
                                  builder.add(offset, 4 * bytes.words.size()),
                                  piece / 4));
  define(source, bytes);
}

void Bytewise::define(Value value, const Bytes &bytes) {
  known[value] = bytes;
  if (!bytes.isWhole())
    return;
  for (auto [index, lane] : llvm::enumerate(lanes)) {
    const Value shifted = builder.fold<arith::ShRUIOp>(
        bytes.words[index / 4], builder.i32(8 * static_cast<int>(index % 4)));
    lane.map(value, builder.resize(builder.bitAnd(shifted, builder.i32(0xff)),
                                   value.getType(), false));
  }
}

std::optional<Bytewise::Bytes> Bytewise::combine(Operation &op, Bytes left,
                                                 const Bytes &right) {
  // Such a sum has no carries.
  if (!isa<arith::OrIOp>(op) &&
      (!isa<arith::AddIOp>(op) || left.bits & right.bits))
    return std::nullopt;
  for (auto [word, other] : llvm::zip(left.words, right.words))
    word = builder.bitOr(word, other);
  left.bits |= right.bits;
  return left;
}

std::optional<Bytewise::Bytes> Bytewise::withShared(Operation &op, Bytes left,
                                                    Value right) {
  const std::optional<std::int64_t> constant = constantOf(right);
  const bool isShift = rangeOf(right).umax().ult(8);
  auto amount = [&] { return builder.narrow(lanes[0].lookupOrDefault(right)); };
  auto keep = [&](Value mask) {
    mask = builder.apply(Operator::Mul, mask, builder.i32(eachByte));
    for (Value &word : left.words)
      word = builder.bitAnd(word, mask);
  };
  if (isa<arith::AndIOp>(op) && constant) {
    keep(builder.i32(*constant & 0xff));
    left.bits &= *constant;
  } else if (isa<arith::ShRUIOp>(op) && isShift && left.isWhole()) {
    for (Value &word : left.words)
      word = builder.fold<arith::ShRUIOp>(word, amount());
    keep(builder.fold<arith::ShRUIOp>(builder.i32(0xff), amount()));
    left.bits = (llvm::NextPowerOf2(left.bits) - 1) >> constant.value_or(0);
  } else if (isa<arith::ShLIOp>(op) && isShift && constant) {
    for (Value &word : left.words)
      word = builder.fold<arith::ShLIOp>(word, amount());
    keep(builder.i32(0xff << *constant & 0xff));
    left.bits <<= *constant;
  } else {
    return std::nullopt;
  }
  return left;
}

void Bytewise::follow(Operation &op, function_ref<bool(Value)> isShared) {
  if (op.getNumResults() != 1 || op.getNumOperands() == 0 ||
      !known.contains(op.getOperand(0)) ||
      !op.getResult(0).getType().isInteger() ||
      op.getResult(0).getType().getIntOrFloatBitWidth() < 8)
    return;
  const Bytes left = known.at(op.getOperand(0));
  std::optional<Bytes> result;
  if (isa<arith::ExtUIOp, arith::TruncIOp>(op))
    result = left;
  else if (op.getNumOperands() == 2 && known.contains(op.getOperand(1)))
    result = combine(op, left, known.at(op.getOperand(1)));
  else if (op.getNumOperands() == 2 && isShared(op.getOperand(1)))
    result = withShared(op, left, op.getOperand(1));
  if (result)
    define(op.getResult(0), *result);
}

SmallVector<Value> Bytewise::wordsOf(Value value, scf::ForOp loop) {
  while (auto wider = value.getDefiningOp<arith::ExtSIOp>()) {
    if (wider.getIn().getType().getIntOrFloatBitWidth() < 8 ||
        isInvariant(value, loop))
      break;
    value = wider.getIn();
  }
  if (const auto found = known.find(value); found != known.end())
    return llvm::to_vector(found->second.words);
  SmallVector<Value> words(lanes.size() / 4, builder.i32(0));
  for (auto [index, lane] : llvm::enumerate(lanes)) {
    const Value byte = builder.bitAnd(
        builder.narrow(evaluate(builder, value, lane, loop)), builder.i32(255));
    words[index / 4] =
        builder.bitOr(builder.fold<arith::ShLIOp>(
                          byte, builder.i32(8 * static_cast<int>(index % 4))),
                      words[index / 4]);
  }
  return words;
}

} // namespace tornado
