#include "ValueTranslator.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace mlir;

namespace tornado::extract {

/// Local variables get addresses that no host object has, far apart.
static constexpr std::int64_t firstLocalAddress = std::int64_t{1} << 62,
                              localAddressBits = 46;

llvm::Value *ValueTranslator::rootOf(llvm::Value *pointer) {
  const auto [entry, isNew] = roots.try_emplace(pointer);
  if (isNew)
    entry->second = findRoot(pointer, loops);
  return entry->second;
}

Value ValueTranslator::addressOf(llvm::Value *pointer) {
  if (isa<llvm::AllocaInst>(pointer)) {
    const auto next = static_cast<std::int64_t>(localNumbers.size());
    return builder.i64(firstLocalAddress +
                       (localNumbers.try_emplace(pointer, next).first->second
                        << localAddressBits));
  }
  llvm::Value *root = rootOf(pointer);
  return root && root != pointer ? builder.add(addressOf(root), get(pointer))
                                 : get(pointer);
}

Value ValueTranslator::getFor(llvm::Value *source, llvm::Value *user) {
  if (!source->getType()->isPointerTy() || isa<llvm::UndefValue>(source))
    return get(source);
  llvm::Value *root =
      user && user->getType()->isPointerTy() ? rootOf(user) : nullptr;
  if (!root || (root == user && root != source))
    return addressOf(source);
  if (source == root)
    return builder.i64(0);
  return rootOf(source) == root
             ? get(source)
             : builder.sub(addressOf(source), addressOf(root));
}

Value ValueTranslator::distanceOf(llvm::GEPOperator &step) {
  const llvm::DataLayout &layout = loops.outer->getHeader()->getDataLayout();
  Value distance = builder.i64(0);
  for (auto level = gep_type_begin(step); level != gep_type_end(step);
       ++level) {
    if (llvm::StructType *fields = level.getStructTypeOrNull()) {
      const std::uint64_t offset =
          layout.getStructLayout(fields)->getElementOffset(
              cast<llvm::ConstantInt>(level.getOperand())->getZExtValue());
      distance =
          builder.add(distance, builder.i64(static_cast<std::int64_t>(offset)));
      continue;
    }
    const auto stride =
        static_cast<std::int64_t>(level.getSequentialElementStride(layout));
    const Value index = builder.resize(getSigned(level.getOperand()),
                                       builder.getI64Type(), true);
    distance = builder.add(distance, builder.mul(index, builder.i64(stride)));
  }
  return distance;
}

/// A size that has overflowed stays too large for any device.
Value ValueTranslator::placeLocalArray(Value bytes) {
  const Value start = localBytes ? localBytes : builder.i64(0);
  bytes =
      builder.fold<arith::MinUIOp>(bytes, builder.i64(std::int64_t{1} << 40));
  localBytes = builder.add(
      start, builder.bitAnd(builder.add(bytes, 15), builder.i64(-16)));
  return start;
}

Value ValueTranslator::bufferOf(llvm::Value *root) {
  if (const Value known = buffers.lookup(root))
    return known;
  Builder top(outerLoop);
  std::string name = sourceName(root);
  if (isLocalBlock(root))
    return buffers[root] = top.named(
               top.make<LocalMemoryOp>(
                   BufferType::get(top.getContext(), Space::Local), localBytes),
               "arrays");
  if (auto *local = dyn_cast<llvm::AllocaInst>(root)) {
    top.setInsertionPointToStart(outerLoop.getBody());
    if (const std::uint64_t unit = unitOf(*local)) {
      const Value capacity = Builder(outerLoop).make<AskOp>(Question::Capacity);
      return buffers[root] = top.make<AllocaOp>(
                 BufferType::get(top.getContext(), Space::Private), unit,
                 capacity);
    }
    const std::uint64_t size = local->getAllocationSize(local->getDataLayout())
                                   .value_or(llvm::TypeSize::getZero());
    return buffers[root] = top.allocate(std::max<std::uint64_t>(size, 1),
                                        Space::Private, name);
  }
  auto declared =
      top.make<RootOp>(get(root), name.empty() ? "data" : name, nullptr);
  if (auto *parameter = dyn_cast<llvm::Argument>(root)) {
    const llvm::AttributeSet attributes = parameter->getAttributes();
    if (std::uint64_t size = 0;
        to_integer(attributes.getAttribute(sizeAttr).getValueAsString(), size))
      declared.setSize(size);
    declared.setScratch(attributes.hasAttribute(scratchAttr));
  }
  return buffers[root] = top.named(declared, declared.getName());
}

void ValueTranslator::narrowScopes() {
  for (auto [variable, place] : declarations) {
    const Value buffer = buffers.lookup(variable);
    if (buffer && outerLoop->isAncestor(place) &&
        llvm::all_of(buffer.getUsers(), [&, place = place](Operation *user) {
          Operation *beside = place->getBlock()->findAncestorOpInBlock(*user);
          return beside && place->isBeforeInBlock(beside);
        }))
      buffer.getDefiningOp()->moveBefore(&place->getBlock()->front());
    place->erase();
  }
}

ValueTranslator::Place ValueTranslator::placeOf(llvm::Instruction &access) {
  llvm::Value *pointer = addressIn(access);
  if (llvm::Value *root = rootOf(pointer))
    return {bufferOf(root), getFor(pointer, pointer)};
  llvm::Value *row = findRow(access, loops);
  Value offset = builder.i64(0);
  for (; pointer != row && isa<llvm::GEPOperator>(pointer);
       pointer = cast<llvm::GEPOperator>(pointer)->getPointerOperand())
    offset = builder.add(distanceOf(*cast<llvm::GEPOperator>(pointer)), offset);
  if (pointer != row)
    offset =
        builder.add(offset, builder.sub(addressOf(pointer), addressOf(row)));
  const std::string name = sourceName(row);
  return {builder.named(builder.make<RowOp>(addressOf(row)),
                        name.empty() ? "row" : name),
          offset};
}

/// Calls `visit` with the offset and size of each naturally aligned part.
static void forEachPart(llvm::Instruction &access,
                        function_ref<void(std::int64_t, unsigned)> visit) {
  const std::uint64_t size =
      access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  for (std::uint64_t at = 0; at < size;) {
    const std::uint64_t part = std::min(llvm::bit_floor(size - at),
                                        getLoadStoreAlignment(&access).value());
    visit(static_cast<std::int64_t>(at), part);
    at += part;
  }
}

Value ValueTranslator::load(llvm::LoadInst &access) {
  const Place place = placeOf(access);
  const Type type = typeOf(access.getType());
  const Type whole = builder.getIntegerType(byteWidth(type) * 8);
  Value result = builder.integer(whole, 0);
  forEachPart(access, [&](std::int64_t at, unsigned size) {
    if (size == byteWidth(type)) {
      result = builder.load(type.isInteger() ? whole : type, place.buffer,
                            place.offset);
      return;
    }
    const Value part =
        builder.load(builder.getIntegerType(size * 8), place.buffer,
                     builder.add(place.offset, builder.i64(at)));
    result = builder.bitOr(
        builder.fold<arith::ShLIOp>(builder.resize(part, whole, false),
                                    builder.integer(whole, at * 8)),
        result);
  });
  return masked(result.getType() == type ? result
                                         : builder.fromBits(result, type),
                access.getType());
}

void ValueTranslator::store(llvm::StoreInst &access) {
  const Place place = placeOf(access);
  Value value = getFor(access.getValueOperand(), nullptr);
  if (value.getType().isInteger(1))
    value = builder.resize(value, builder.getI8Type(), false);
  forEachPart(access, [&](std::int64_t at, unsigned size) {
    Value part = value;
    if (size != byteWidth(value.getType())) {
      const Value bits = builder.toBits(value);
      part = builder.resize(builder.fold<arith::ShRUIOp>(
                                bits, builder.integer(bits.getType(), at * 8)),
                            builder.getIntegerType(size * 8), false);
    }
    builder.store(part, place.buffer,
                  builder.add(place.offset, builder.i64(at)));
  });
}

} // namespace tornado::extract
