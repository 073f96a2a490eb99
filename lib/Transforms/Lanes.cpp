#include "Lanes.h"

using namespace mlir;

namespace tornado {

SmallVector<Value> loadRun(Builder &builder, Type type, Value buffer,
                           Value offset, unsigned count) {
  const unsigned width = byteWidth(type),
                 piece = std::min(count, vectorBytes / width);
  if (count == 1)
    return {builder.load(type, buffer, offset)};
  SmallVector<Value> elements;
  while (elements.size() < count) {
    const Value vector =
        builder.load(VectorType::get(piece, type), buffer,
                     builder.add(offset, elements.size() * width));
    for (const std::int64_t lane : llvm::seq(piece))
      elements.push_back(builder.make<vector::ExtractOp>(vector, lane));
  }
  return elements;
}

void storeRun(Builder &builder, ValueRange elements, Value buffer,
              Value offset) {
  const Type type = elements[0].getType();
  const unsigned piece =
      std::min<unsigned>(elements.size(), vectorBytes / byteWidth(type));
  for (unsigned first = 0; first < elements.size(); first += piece)
    builder.store(
        builder.make<vector::FromElementsOp>(VectorType::get(piece, type),
                                             elements.slice(first, piece)),
        buffer, builder.add(offset, first * byteWidth(type)));
}

void callOnVectors(Builder &builder, LibmOp libm,
                   MutableArrayRef<IRMapping> lanes) {
  const auto type =
      VectorType::get(static_cast<std::int64_t>(lanes.size()), libm.getType());
  const auto arguments =
      llvm::map_to_vector(libm.getArguments(), [&](Value argument) -> Value {
        return builder.make<vector::FromElementsOp>(
            type, llvm::map_to_vector(lanes, [&](const IRMapping &lane) {
              return lane.lookupOrDefault(argument);
            }));
      });
  const Value results =
      builder.make<LibmOp>(type, libm.getFunction(), arguments);
  for (auto [lane, mapping] : llvm::enumerate(lanes))
    mapping.map(
        libm.getResult(),
        builder
            .make<vector::ExtractOp>(results, static_cast<std::int64_t>(lane))
            .getResult());
}

LaneEmitter::LaneEmitter(Kernel &kernel, NestOp nest, ValueRange counters,
                         unsigned width, unsigned height)
    : lanes(std::size_t{width} * height), builder(kernel.builder), nest(nest),
      forCpu(kernel.variant.forCpu), axes(kernel.variant.axes), width(width) {
  if (width == kernel.variant.lanes)
    for (Operation *op : kernel.variant.vectorized)
      vectorized.insert(kernel.mapping.lookup(op));
  for (const Access &access : kernel.plan.analysis.accesses)
    if (access.mode == abi::Mode::Read && access.linear &&
        !access.linear->mayWrap)
      forms[kernel.mapping.lookup(access.op)] = access.linear->form;
  for (auto [lane, mapping] : llvm::enumerate(lanes)) {
    SmallVector<Value> own(counters);
    own[axes.x] = builder.add(own[axes.x], lane % width);
    if (height > 1)
      own[axes.y] = builder.add(own[axes.y], lane / width);
    mapping.map(nest.getBody()->getArguments(), own);
  }
}

void LaneEmitter::run(iterator_range<Block::iterator> operations) {
  for (Operation &op : operations) {
    auto load = dyn_cast<LoadOp>(op);
    if (hasEffect(&op) && !isa<ContributeOp, LocalAtomicOp>(op))
      loaded.clear();
    if (vectorized.contains(&op))
      load ? loadVectors(load) : storeVectors(cast<StoreOp>(op));
    else if (forms.contains(&op))
      loadOnce(load);
    else if (auto libm = dyn_cast<LibmOp>(op);
             libm && forCpu && width > 1 && hasVectorForm(libm))
      callOnVectors(builder, libm, lanes);
    else
      for (IRMapping &mapping : lanes)
        builder.clone(op, mapping);
  }
}

LinearForm LaneEmitter::formOf(LoadOp load, unsigned lane) const {
  LinearForm form = forms.lookup(load);
  form.base = form.base + form.stride(axes.x) * (lane % width) +
              form.stride(axes.y) * (lane / width);
  return form;
}

Value LaneEmitter::findLoaded(LoadOp load, unsigned lane) const {
  if (!forms.contains(load))
    return nullptr;
  const LinearForm form = formOf(load, lane);
  for (const Loaded &other : loaded)
    if (other.buffer == load.getBuffer() &&
        other.value.getType() == load.getType() && other.form == form)
      return other.value;
  return nullptr;
}

void LaneEmitter::loadVectors(LoadOp load) {
  for (unsigned first = 0; first < lanes.size(); first += width) {
    SmallVector<Value> elements;
    for (unsigned lane = first; lane < first + width; ++lane)
      elements.push_back(findLoaded(load, lane));
    if (llvm::is_contained(elements, nullptr))
      elements = loadRun(
          builder, load.getType(), load.getBuffer(),
          evaluate(builder, load.getOffset(), lanes[first], nest), width);
    for (auto [lane, element] : llvm::enumerate(elements)) {
      lanes[first + lane].map(load.getResult(), element);
      if (forms.contains(load) && !findLoaded(load, first + lane))
        loaded.push_back(
            {load.getBuffer(), formOf(load, first + lane), element});
    }
  }
}

/// The vectors that are to come before the next store may have most elements.
void LaneEmitter::loadOnce(LoadOp load) {
  for (Operation *next = load; next && !hasEffect(next);
       next = next->getNextNode())
    if (vectorized.contains(next) && forms.contains(next))
      loadVectors(cast<LoadOp>(next));
  for (auto [lane, mapping] : llvm::enumerate(lanes))
    if (const Value known = findLoaded(load, lane))
      mapping.map(load.getResult(), known);
    else
      loaded.push_back({load.getBuffer(), formOf(load, lane),
                        builder.clone(*load, mapping)->getResult(0)});
}

void LaneEmitter::storeVectors(StoreOp store) {
  for (unsigned first = 0; first < lanes.size(); first += width)
    storeRun(
        builder,
        llvm::map_to_vector(ArrayRef(lanes).slice(first, width),
                            [&](const IRMapping &mapping) {
                              return mapping.lookupOrDefault(store.getValue());
                            }),
        store.getBuffer(), lanes[first].lookupOrDefault(store.getOffset()));
}

} // namespace tornado
