#include "Tiling.h"

#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// A loop over a thread's points is unrolled up to this size.
static constexpr unsigned maxUnrolledOperations = 2500;

Kernel::Kernel(ScheduleOp schedule, const Plan &plan, StringRef suffix)
    : plan(plan), forCpu(schedule->getParentOfType<VariantOp>().getCpu()),
      builder(schedule), host(Builder::hostOf(schedule)) {
  builder.setInsertionPointToEnd(schedule.getBody());
  op = builder.make<KernelOp>(
      kernelNameOf(schedule) + suffix.str(), ValueRange(), host.i64(INT64_MAX),
      plan.groupSize, ArrayRef<int>{-1, -1}, plan.getOwner() == Owner::Groups);
  if (plan.occupancy)
    op->setAttr(occupancyAttrName, builder.getI32IntegerAttr(plan.occupancy));
  if (plan.groupLimits != Pair{0, 0})
    op->setAttr(groupLimitsAttrName,
                builder.getDenseI32ArrayAttr(plan.groupLimits));
  builder.createBlock(&op.getRegion());
}

SmallVector<Value> Kernel::loadElements(ValueRange arrays, TypeRange types,
                                        Value element) {
  SmallVector<Value> values;
  for (auto [array, type] : llvm::zip(arrays, types))
    values.push_back(builder.load(type, array, offsetOfElement(element, type)));
  return values;
}

void Kernel::storeElements(ValueRange values, ValueRange arrays,
                           Value element) {
  for (auto [value, array] : llvm::zip(values, arrays))
    builder.store(value, array, offsetOfElement(element, value.getType()));
}

void Kernel::limitGroups(std::int64_t perUnit) {
  op.getMaxGroupsMutable().assign(host.min(
      host.mul(host.query(Query::ComputeUnits), perUnit), op.getMaxGroups()));
}

void Kernel::forTiles(ValueRange counts, Value chunk,
                      function_ref<void(ValueRange)> body) {
  SmallVector<Value> items(counts);
  if (plan.getOwner() == Owner::Groups)
    items = {host.mul(counts[0], plan.groupSize)};
  else if (plan.getOwner() == Owner::Chunks)
    items = {host.ceilDiv(
        counts.size() > 1 ? host.mul(counts[0], counts[1]) : counts[0], chunk)};
  op.getItemsMutable().assign(items);
  auto tiles =
      builder.make<TilesOp>(plan.getOwner(), counts,
                            plan.getOwner() == Owner::Chunks ? chunk : nullptr);
  if (plan.scatters)
    mark(tiles, scattersAttrName);
  builder.fill(tiles.getRegion(), counts.getTypes(), body);
}

ForallOp Kernel::forall(Order order, const Layout &layout, ValueRange limits,
                        function_ref<void(Position, Value)> body) {
  auto loop = builder.make<ForallOp>(order, limits,
                                     toAttribute(op.getContext(), layout));
  const Type i32 = builder.getI32Type();
  builder.fill(loop.getRegion(), {i32, i32, i32}, [&](ValueRange arguments) {
    body({arguments[0], arguments[1]}, arguments[2]);
  });
  return loop;
}

Value Kernel::allocateShared(std::uint64_t size, StringRef name) {
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  return builder.allocate(llvm::alignTo(size, vectorBytes),
                          forCpu ? Space::Private : Space::Local, name);
}

Value Kernel::allocateRegisters(Type type, const Layout &layout,
                                StringRef name) {
  return builder.allocate(std::uint64_t{byteWidth(type)} * layout.elements(),
                          Space::Private, name.empty() ? "running" : name);
}

Value Kernel::offsetOfElement(Value element, Type type) {
  return builder.mul(builder.widen(element), byteWidth(type));
}

void extend(IRMapping &mapping, const IRMapping &more) {
  for (const auto &[from, to] : more.getValueMap())
    mapping.map(from, to);
}

void decode(Builder &builder, NestOp nest, Value flat, ArrayRef<int> dimensions,
            MutableArrayRef<Value> indices) {
  for (const int dimension : dimensions.drop_back())
    std::tie(flat, indices[dimension]) =
        divide(builder, flat, nest.getCounts()[dimension]);
  indices[dimensions.back()] = flat;
}

Value countOf(Builder &host, NestOp nest, ArrayRef<int> dimensions) {
  Value total = host.i64(1);
  for (const int dimension : dimensions)
    total = host.mul(nest.getCounts()[dimension], total);
  return total;
}

void Tile::forEach(Kernel &kernel, NestOp nest, Value chunk,
                   function_ref<void(Tile &)> body) {
  const Plan &plan = kernel.plan;
  Builder &host = kernel.host;
  const ArrayRef<int> axes = plan.axes;
  SmallVector<Value> counts;
  for (auto [axis, dimension] : llvm::enumerate(axes.take_front(2)))
    counts.push_back(host.ceilDiv(
        host.add(nest.getCounts()[dimension], axis ? 0 : plan.skew),
        plan.layout.tile[axis]));
  if (axes.size() > 2)
    counts.push_back(countOf(host, nest, axes.drop_front(2)));
  if (auto origins = nest->getAttrOfType<DenseI32ArrayAttr>(originAttrName))
    kernel.op.setDimensions(
        {origins[axes[0]], axes.size() > 1 ? origins[axes[1]] : -1});

  // The last counter of the loop takes all the slower axes.
  const std::size_t kept = plan.getOwner() == Owner::Threads  ? 3
                           : plan.getOwner() == Owner::Chunks ? 2
                                                              : 1;
  SmallVector<Value> merged = counts;
  while (merged.size() > kept) {
    const Value slower = merged.pop_back_val();
    merged.back() = host.mul(merged.back(), slower);
  }
  kernel.forTiles(merged, chunk, [&](ValueRange numbers) {
    Tile tile(kernel, nest);
    tile.place(numbers, counts);
    body(tile);
  });
}

/// The tiles that run at one time then share their columns as well as their
/// rows, so that fewer of a product's operands pass through the cache.
static void orderInBands(Builder &builder, MutableArrayRef<Value> place,
                         ArrayRef<Value> counts) {
  constexpr std::int64_t bandRows = 16;
  const Value row = builder.urem(place[1], bandRows),
              top = builder.sub(place[1], row);
  const auto [x, y] =
      divide(builder, builder.add(builder.mul(row, counts[0]), place[0]),
             builder.min(builder.sub(counts[1], top), builder.i64(bandRows)));
  place[0] = x;
  place[1] = builder.add(top, y);
}

void Tile::place(ValueRange numbers, ArrayRef<Value> counts) {
  const Plan &plan = kernel.plan;
  SmallVector<Value> own(numbers);
  while (own.size() < counts.size()) {
    const auto [slower, rest] =
        divide(builder, own.back(), counts[own.size() - 1]);
    own.back() = rest;
    own.push_back(slower);
  }
  if (plan.packs[0] >= 0 && !kernel.forCpu)
    orderInBands(builder, own, counts);
  indices.resize(plan.axes.size());
  if (own.size() > 2)
    decode(builder, nest, own[2], ArrayRef(plan.axes).drop_front(2), indices);
  extent = {builder.i32(1), builder.i32(1)};
  for (auto [axis, dimension] :
       llvm::enumerate(ArrayRef(plan.axes).take_front(2))) {
    const int size = plan.layout.tile[axis];
    indices[dimension] = builder.named(
        builder.add(builder.mul(own[axis], size), axis ? 0 : -plan.skew),
        axis ? "y" : "x");
    if (size > 1)
      extent[axis] = builder.narrow(builder.min(
          builder.sub(nest.getCounts()[dimension], indices[dimension]),
          builder.i64(size)));
  }
}

IRMapping Tile::at(Position position) const {
  const Plan &plan = kernel.plan;
  SmallVector<Value> all = indices;
  for (auto [axis, dimension] :
       llvm::enumerate(ArrayRef(plan.axes).take_front(2)))
    if (plan.layout.tile[axis] > 1)
      all[dimension] =
          builder.add(all[dimension], builder.widen(position[axis]));
  IRMapping mapping;
  mapping.map(NestOp(nest).getBody()->getArguments(), all);
  return mapping;
}

IRMapping Tile::nearest(Position position) const {
  for (auto [own, end] : llvm::zip(position, extent))
    own = builder.min(own, builder.add(end, -1));
  return at(position);
}

SmallVector<Value, 3> Tile::limits() const {
  if (kernel.plan.layout.tile == Pair{1, 1})
    return {};
  SmallVector<Value, 3> all(extent.begin(), extent.end());
  if (const Value zero = builder.i64(0); kernel.plan.skew)
    all.push_back(builder.narrow(
        builder.max(builder.sub(zero, indices[kernel.plan.axes[0]]), zero)));
  return all;
}

Value Tile::evaluate(Value value, IRMapping &mapping) const {
  return tornado::evaluate(builder, value, mapping, nest);
}

SmallVector<Value>
Tile::underGuardsOf(Operation *op, const IRMapping &mapping,
                    function_ref<SmallVector<Value>(IRMapping &)> body,
                    ValueRange otherwise) const {
  IRMapping own = mapping;
  auto branch = op->getParentOfType<scf::IfOp>();
  if (!branch)
    return body(own);
  const bool side = branch.getThenRegion().isAncestor(op->getParentRegion());
  return underGuardsOf(
      branch, mapping,
      [&](IRMapping &outer) {
        const Value condition = evaluate(branch.getCondition(), outer);
        return builder.ifElse(
            side ? condition : builder.bitNot(condition),
            [&] { return body(outer); }, otherwise);
      },
      otherwise);
}

std::pair<Value, Value> Tile::findSteps(Domain &domain, const TileDomain &part,
                                        scf::ForOp loop, Value count,
                                        const IRMapping &outer,
                                        bool ofSome) const {
  const Value zero = builder.i64(0);
  // The greatest or the least value of a form in the tile, at step 0.
  auto atCorner = [&](const LinearForm &form, bool isGreatest) {
    Position corner{builder.i32(0), builder.i32(0)};
    for (auto [axis, dimension] :
         llvm::enumerate(ArrayRef(kernel.plan.axes).take_front(2)))
      if ((form.stride(dimension) == 1) == isGreatest)
        corner[axis] = builder.add(extent[axis], -1);
    IRMapping mapping = at(corner);
    extend(mapping, outer);
    mapping.map(loop.getInductionVar(), zero);
    return domain.materialize(builder, form, mapping);
  };
  const unsigned step = domain.numberOf(loop.getInductionVar());
  Value begin = zero, end = count;
  for (const LinearForm &form : part.steps) {
    const Value room = atCorner(form, ofSome);
    if (form.stride(step) == 1)
      begin = builder.min(builder.max(builder.sub(zero, room), begin), count);
    else
      end = builder.max(builder.min(builder.add(room, 1), end), zero);
  }
  for (const LinearForm &form : part.points)
    end = builder.select(builder.less(atCorner(form, true), zero), zero, end);
  return {builder.narrow(begin), builder.narrow(end)};
}

void Tile::runPoints(
    function_ref<void(const IRMapping &, Position, Value)> patch,
    unsigned replaced, bool isRare) const {
  const Layout &layout = kernel.plan.layout;
  const unsigned size =
      (countOperations(nest) - replaced) * (holds<LibmOp>(nest) ? 4 : 1);
  Order order = Order::Interleaved;
  if (isRare ||
      (kernel.plan.getOwner() == Owner::Groups &&
       (kernel.forCpu || size * layout.elements() > maxUnrolledOperations)))
    order = Order::Looped;
  // Each point has its own branch in any case.
  else if (kernel.plan.getOwner() == Owner::Groups && !kernel.plan.flat &&
           (holds<TrapOp>(nest) || !NestOp(nest).getOps<scf::IfOp>().empty()))
    order = Order::Unrolled;
  kernel.forall(order, layout, limits(), [&](Position position, Value element) {
    IRMapping mapping = at(position);
    for (Operation &op : *NestOp(nest).getBody())
      builder.clone(op, mapping);
    patch(mapping, position, element);
  });
}

} // namespace tornado
