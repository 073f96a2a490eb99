#include "Promotion.h"

using namespace mlir;

namespace tornado {

Promotion::Promotion(Tile &tile, Domain &domain, Operation *op)
    : value(op->getResult(0)),
      box(fromAttribute<Box>(op->removeAttr(promoteAttrName))), tile(tile),
      builder(tile.builder), domain(domain),
      buffer(tile.kernel.allocateShared(
          std::uint64_t{byteWidth(value.getType())} * box.pitch * box.size[1],
          "staged")) {}

std::vector<Promotion> Promotion::findAll(Tile &tile, Domain &domain) {
  std::vector<Promotion> all;
  tile.nest.walk([&](Operation *op) {
    if (op->hasAttr(promoteAttrName))
      all.push_back({tile, domain, op});
  });
  return all;
}

/// The second axis goes last, so that unrolling its steps leaves a constant to
/// add.
Value Promotion::offsetOf(Position place) const {
  const std::int64_t width = byteWidth(value.getType());
  const Value inRow = builder.mul(builder.widen(place[0]), width);
  return builder.add(inRow,
                     builder.mul(builder.widen(place[1]), width * box.pitch));
}

/// Against the direction of the steps, a tile starts at the far end of its
/// halo.
Value Promotion::read(Position position, ValueRange steps) const {
  Position place;
  for (const unsigned axis : {0, 1}) {
    const int point = box.points[axis], loop = box.steps[axis];
    place[axis] = point < 0 ? builder.i32(0) : position[point];
    if (loop >= 0 && box.directions[axis] > 0)
      place[axis] = builder.add(place[axis], steps[loop]);
    else if (loop >= 0)
      place[axis] =
          builder.add(builder.sub(place[axis], steps[loop]),
                      box.size[axis] - tile.kernel.plan.layout.tile[point]);
  }
  return builder.load(value.getType(), buffer, offsetOf(place));
}

/// The place along an axis that the value leaves out, such that the point is in
/// the nest if any with its other coordinates is.
Value Promotion::findWitness(unsigned axis, Position position,
                             const IRMapping &steps, const Round &round) const {
  const unsigned counter = tile.kernel.plan.axes[axis];
  auto has = [&](int sign) {
    return llvm::any_of(round.constraints, [&](const LinearForm &form) {
      return form.stride(counter) == sign;
    });
  };
  const Value last = builder.add(tile.extent[axis], -1);
  if (!has(1) || !has(-1))
    return has(1) ? last : builder.i32(0);
  IRMapping mapping = tile.at(position);
  extend(mapping, steps);
  const Value zero = builder.i64(0);
  Value lowest = zero;
  for (const LinearForm &form : round.constraints)
    if (form.stride(counter) == 1)
      lowest = builder.max(
          lowest,
          builder.sub(zero, domain.materialize(builder, form, mapping)));
  return builder.narrow(builder.min(lowest, builder.widen(last)));
}

/// An iteration and steps, all in range, that read what belongs at a place. It
/// moves `place` to where that is kept.
IRMapping Promotion::findReader(Position &place, const Round &round) const {
  const Plan &plan = tile.kernel.plan;
  const Value zero = builder.i32(0);
  Position position{zero, zero};
  IRMapping steps = round.outer;
  for (const unsigned axis : {0, 1}) {
    const int point = box.points[axis], loop = box.steps[axis];
    const Value last =
                    point < 0 ? nullptr : builder.add(tile.extent[point], -1),
                lastStep =
                    loop < 0 ? nullptr : builder.add(round.counts[loop], -1);
    Value step;
    if (loop >= 0 && point < 0) {
      step = builder.add(round.first, place[axis]);
      step = builder.make<EdgeOp>(step, builder.min(step, lastStep));
    } else if (loop >= 0 && box.directions[axis] < 0) {
      const Value lead = builder.sub(place[axis], lastStep);
      position[point] = builder.min(builder.max(lead, zero), last);
      step = builder.max(builder.sub(zero, lead), zero);
      place[axis] = builder.add(lead, box.size[axis] - plan.layout.tile[point]);
    } else if (point >= 0) {
      position[point] = builder.min(place[axis], last);
      if (loop >= 0)
        step = builder.min(builder.sub(place[axis], position[point]), lastStep);
    }
    if (step)
      steps.map(scf::ForOp(round.loops[loop]).getInductionVar(),
                builder.widen(step));
  }
  for (const int axis : {0, 1})
    if (plan.layout.tile[axis] > 1 && !llvm::is_contained(box.points, axis))
      position[axis] = findWitness(axis, position, steps, round);
  IRMapping mapping = tile.at(position);
  extend(mapping, steps);
  return mapping;
}

void Promotion::fillPlace(Position own, const Round &round) const {
  Position place{own[box.contiguous], own[1 - box.contiguous]};
  const IRMapping reader = findReader(place, round);
  const Value loaded = tile.underGuardsOf(
      value.getDefiningOp(), reader,
      [&](IRMapping &mapping) {
        return SmallVector<Value>{tile.evaluate(value, mapping)};
      },
      builder.zero(value.getType()))[0];
  builder.store(loaded, buffer, offsetOf(place));
}

/// The launch decides how wide the halo is. A batch has the tile and a narrow
/// one, and its places beyond the end repeat the last.
void Promotion::fillWithHalo(Position limits, const Round &round) const {
  Kernel &kernel = tile.kernel;
  const int group = kernel.plan.groupSize,
            across = box.size[1] == 1 ? group : 32;
  Layout batch{kernel.plan.layout.tile, {across, group / across}};
  for (const unsigned axis : {0, 1})
    if (box.steps[axis] >= 0)
      batch.tile[axis] += batch.threads[axis];
  auto forBatches = [&](unsigned axis, function_ref<void(Value)> body) {
    builder.forUnrolled(builder.i32(0), limits[axis],
                        builder.i32(batch.tile[axis]), 1, body);
  };
  forBatches(1, [&](Value top) {
    forBatches(0, [&](Value left) {
      kernel.forall(Order::Interleaved, batch, {}, [&](Position own, Value) {
        for (auto [place, start, limit] :
             llvm::zip(own, Position{left, top}, limits))
          place =
              builder.min(builder.add(start, place), builder.add(limit, -1));
        fillPlace(own, round);
      });
    });
  });
}

/// Adjacent threads move adjacent data. All of a thread's loads are in flight
/// before the first is needed.
void Promotion::fill(const Round &round) const {
  Kernel &kernel = tile.kernel;
  const unsigned fast = box.contiguous, slow = 1 - fast;
  bool hasHalo = false;
  Position limits;
  for (const unsigned axis : {0, 1}) {
    const int point = box.points[axis], loop = box.steps[axis];
    limits[axis] = builder.i32(box.size[axis]);
    if (point >= 0 && loop >= 0) {
      limits[axis] =
          builder.add(round.counts[loop], kernel.plan.layout.tile[point] - 1);
      hasHalo = true;
    } else if (point >= 0 && kernel.forCpu) {
      limits[axis] = tile.extent[point];
    }
  }
  if (hasHalo && !kernel.forCpu)
    return fillWithHalo(limits, round);
  Layout layout{{box.size[fast], box.size[slow]}};
  if (!kernel.forCpu) {
    const int group = kernel.plan.groupSize,
              across =
                  box.size[slow] == 1 ? group : std::min(box.size[fast], group);
    layout.threads = {across, group / across};
  }
  const bool isWhole = !kernel.forCpu &&
                       layout.tile[0] % layout.threads[0] == 0 &&
                       layout.tile[1] % layout.threads[1] == 0;
  const SmallVector<Value, 2> ends{limits[fast], limits[slow]};
  kernel.forall(kernel.forCpu ? Order::Looped : Order::Interleaved, layout,
                isWhole ? ValueRange() : ValueRange(ends),
                [&](Position own, Value) { fillPlace(own, round); });
}

} // namespace tornado
