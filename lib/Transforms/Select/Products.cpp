// Packing lets tensor cores take a sum of products. It also spares a tile the
// work of following the sum's loops, dimensions and guards.

#include "Selector.h"

using namespace mlir;

namespace tornado {
namespace {

/// The sums take half of a thread's registers. A loop with results may not have
/// small groups, since one kernel finishes those of all its schedules.
TileShape shapeFor(Format format, const SumOfProducts &product,
                   bool mayBeSmall) {
  const int width = Packing(format).width;
  if (format == Format::F64)
    return mayBeSmall ? TileShape{{{128, 64}, {8, 16}, {2, 1}, 4}, 16, 4, 105}
                      : TileShape{{{128, 128}, {8, 32}, {2, 1}, 4}, 16, 3, 115};
  if (format != Format::Plain32)
    return {{{256, 128}, {4, 64}, {4, 1}, 4}, 128 / width, 4, 4 * width};
  // A side with a single dimension, such as a layer's channels, is often short.
  Layout layout{{128, 128}, {16, 16}, {4, 4}, 8};
  for (const unsigned side : {0, 1})
    if (mayBeSmall && product.dimensions[side].size() == 1 &&
        product.dimensions[1 - side].size() > 1) {
      layout.tile[side] /= 2;
      layout.threads[side] /= 2;
    }
  return {layout, layout.threadCount() < gpuGroupSize ? 16 : 32, 3, 120};
}

std::string describe(Format format, const Layout &layout) {
  std::string text = "tiles of " + std::to_string(layout.tile[0]) + " x " +
                     std::to_string(layout.tile[1]) + " from packed operands";
  if (format < Format::Plain32)
    text += ", on tensor cores in " + stringifyFormat(format).str();
  return text;
}

} // namespace

/// A packer sends a stray load to the start of its array's span.
void Selector::requireSpans(Offer &offer, const SumOfProducts &product) {
  for (LoadOp load : product.guarded) {
    const Value buffer = load.getBuffer();
    const std::int64_t width = byteWidth(load.getType());
    if (auto temporary = buffer.getDefiningOp<TemporaryOp>()) {
      offer.isLegal =
          offer.isLegal & (Formula(host, temporary.getBytes()) >= width);
      continue;
    }
    const Formula start =
        query(Query::LeastOffset, buffer) +
        Formula(host, buffer.getDefiningOp<RootOp>().getAddress());
    offer.isLegal = offer.isLegal & (query(Query::SpanBytes, buffer) >= width) &
                    equal(start & (width - 1), 0);
  }
}

void Selector::offerPacked() {
  const std::optional<SumOfProducts> product =
      loops ? findSumOfProducts(boxedAnalysis, order) : std::nullopt;
  if (!product)
    return;
  const bool isApproximate =
      nest->getParentOfType<func::FuncOp>()->hasAttr(approximateAttrName);
  const Format wide = isApproximate ? Format::TF32 : Format::Plain32;
  const std::optional<std::array<Format, 2>> narrow = product->findFormats();
  if (!forCpu && !narrow && product->type().isInteger())
    return;
  std::array<Format, 2> formats = narrow.value_or(std::array{wide, wide});
  if (forCpu) {
    formats.fill(product->type().isF64() ? Format::Plain64 : Format::Plain32);
    return offerPacked("packed", *product, formats, {{{64, 192}}, 4, 1, 0});
  }
  TileShape shape = shapeFor(formats[0], *product, !results.slots);
  offerPacked(formats[0] < Format::Plain32 ? "tensor" : "packed", *product,
              formats, shape);
  // Half the columns, for a product that would leave multiprocessors idle. Its
  // rounds are shorter, so it fetches further ahead.
  if (Packing(formats[0]).width == 2 && effort != Effort::Lean) {
    shape.layout.tile[0] /= 2;
    ++shape.stages;
    shape.rate += shape.rate / 4;
    offerPacked("small_tensor", *product, formats, shape);
  } else if (formats[0] == Format::F64 && !results.slots) {
    shape.layout.tile[0] /= 2;
    --shape.stages;
    offerPacked("small_tensor", *product, formats, shape);
    offers.back().plan.occupancy = 4;
  }
}

void Selector::offerPacked(StringRef name, const SumOfProducts &product,
                           std::array<Format, 2> formats,
                           const TileShape &shape) {
  const bool hasTensorCores = formats[0] < Format::Plain32;
  const auto &[layout, depth, stages, rate] = shape;
  Offer &made = offer(name, describe(formats[0], layout), boxed);
  made.needsDisjoint = made.competes = true;
  made.plan.packs = {static_cast<int>(formats[0]),
                     static_cast<int>(formats[1])};
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.plan.layout = layout;
  made.plan.groupSize = layout.threadCount();
  made.plan.depth = depth;
  made.plan.stages = stages;
  const int width = Packing(formats[0]).width;
  if (!forCpu) {
    made.plan.occupancy = (hasTensorCores ? 256 : 512) / layout.threadCount();
    // A driver may take a little for itself.
    made.localBytes +=
        stages * depth * width * (layout.tile[0] + layout.tile[1]) + 1024;
    if (product.dimensions[0].size() == 1)
      markAdjacentStores(made);
  }
  requireSpans(made, product);

  // Each size is held below the limit first, so that no product overflows.
  auto multiply = [&](Formula &total, Formula count) {
    total = min(total * min(count, maxShortCount), maxShortCount);
    made.isLegal = made.isLegal & (count >= 1) & (total < maxShortCount);
  };
  auto totalOf = [&](ArrayRef<int> dimensions) {
    Formula total(host, host.i64(1));
    for (const int dimension : dimensions)
      multiply(total, boxedModel.count(dimension));
    return total;
  };
  const Formula columns = totalOf(product.dimensions[0]),
                rows = totalOf(product.dimensions[1]),
                batch = totalOf(product.batch);
  Formula steps(host, host.i64(std::ssize(product.terms)));
  for (const scf::ForOp loop : product.loops)
    multiply(steps, boxedModel.tripsOf(loop));
  const Formula across = ceilDiv(columns, layout.tile[0]),
                down = ceilDiv(rows, layout.tile[1]),
                padded = ceilDiv(steps, depth) * depth;
  const Formula packed = (across * layout.tile[0] + down * layout.tile[1]) *
                         batch * padded * width;
  const Formula tiles = across * down * batch;
  if (forCpu)
    made.cost = ceilDiv(tiles, model.units()) * layout.tile[0] *
                    min(rows, layout.tile[1]) * (padded + 8) * width / 6 +
                packed * 8 / model.units() + CostModel::launch / 4;
  else
    made.cost = boxedModel.inTiles(tiles, layout, padded, rate) +
                boxedModel.toMove(packed * 2) + CostModel::launch;
  made.isWorthwhile = (columns >= 16) & (rows >= 16) & (steps >= 16);
  if (hasTensorCores)
    made.isWorthwhile = made.isWorthwhile & (query(Query::Generation) >= 80);
}

} // namespace tornado
