#include "tornado/Dialect/Plan.h"

#include "tornado/Dialect/Builder.h"

#include <numeric>

using namespace mlir;

namespace tornado {

static Attribute encode(MLIRContext *context, int value) {
  return mlir::Builder(context).getI64IntegerAttr(value);
}

static Attribute encode(MLIRContext *context, const Pair &values) {
  return mlir::Builder(context).getI64ArrayAttr(
      SmallVector<std::int64_t>(values.begin(), values.end()));
}

static bool decode(Attribute attribute, int &value) {
  auto number = dyn_cast<IntegerAttr>(attribute);
  if (number)
    value = static_cast<int>(number.getInt());
  return static_cast<bool>(number);
}

/// Only a field that is empty by default may change its length.
static bool decode(Attribute attribute, Pair &values) {
  auto list = dyn_cast<ArrayAttr>(attribute);
  if (!list || (!values.empty() && values.size() != list.size()))
    return false;
  values.clear();
  return llvm::all_of(list, [&](Attribute element) {
    return decode(element, values.emplace_back());
  });
}

template <typename Data>
DictionaryAttr toAttribute(MLIRContext *context, Data data) {
  NamedAttrList defaults, fields;
  Data().forFields([&](StringRef name, const auto &value) {
    defaults.append(name, encode(context, value));
  });
  data.forFields([&](StringRef name, const auto &value) {
    if (encode(context, value) != defaults.get(name))
      fields.append(name, encode(context, value));
  });
  return fields.getDictionary(context);
}

template <typename Data>
std::optional<Data> tryFromAttribute(Attribute attribute) {
  auto fields = dyn_cast_or_null<DictionaryAttr>(attribute);
  if (!fields)
    return std::nullopt;
  Data data;
  std::size_t read = 0;
  data.forFields([&](StringRef name, auto &value) {
    if (const Attribute field = fields.get(name))
      read += decode(field, value);
  });
  return read == fields.size() ? std::optional(data) : std::nullopt;
}

template DictionaryAttr toAttribute(MLIRContext *, Layout);
template DictionaryAttr toAttribute(MLIRContext *, Box);
template DictionaryAttr toAttribute(MLIRContext *, Plan);
template std::optional<Layout> tryFromAttribute(Attribute);
template std::optional<Box> tryFromAttribute(Attribute);
template std::optional<Plan> tryFromAttribute(Attribute);

static int widthOf(Format format) {
  switch (format) {
  case Format::S8:
  case Format::U8:
    return 1;
  case Format::F16:
  case Format::BF16:
    return 2;
  case Format::TF32:
  case Format::Plain32:
    return 4;
  case Format::F64:
  case Format::Plain64:
    return 8;
  }
  llvm_unreachable("covered switch");
}

/// Four threads share a chunk. Each takes a word of it, or two doubles.
Packing::Packing(Format format)
    : format(format), width(widthOf(format)),
      chunk(format >= Format::Plain32 ? 1
            : format == Format::F64   ? 8
                                      : 16 / width) {}

Type Packing::typeIn(MLIRContext *context) const {
  mlir::Builder builder(context);
  if (format == Format::F16)
    return builder.getF16Type();
  if (width < 4)
    return builder.getIntegerType(8 * width);
  return width == 4 ? builder.getF32Type() : builder.getF64Type();
}

static LogicalResult verifyLayout(Operation *op, const Layout &layout) {
  for (const unsigned axis : {0, 1})
    if (layout.tile[axis] < 1 || layout.threads[axis] < 1 ||
        layout.vector[axis] < 1 ||
        layout.elements(axis) % layout.vector[axis] != 0)
      return op->emitOpError("must give each thread whole vectors");
  return success();
}

SmallVector<std::pair<Value, Value>> CopyOp::buildPieces() {
  Builder builder(*this);
  const std::int64_t stride =
      vectorBytes * (*this)
                        ->getParentOfType<func::FuncOp>()
                        ->getAttrOfType<IntegerAttr>(groupSizeAttrName)
                        .getInt();
  const Value own =
      builder.mul(builder.make<GridOp>(GridQuery::LocalId, 0), vectorBytes);
  SmallVector<std::pair<Value, Value>> pieces;
  for (std::int64_t first = 0; std::cmp_less(first, getBytes());
       first += stride)
    pieces.emplace_back(builder.add(builder.add(getFrom(), own), first),
                        builder.add(builder.add(getTo(), own), first));
  return pieces;
}

LogicalResult ForallOp::verify() {
  const std::optional<Layout> layout = tryFromAttribute<Layout>(getLayout());
  if (!layout || getBody()->getNumArguments() != 3)
    return emitOpError("needs a layout and three arguments");
  return verifyLayout(*this, *layout);
}

LogicalResult ScheduleOp::verify() {
  const std::optional<Plan> plan = tryFromAttribute<Plan>(getPlan());
  if (!plan)
    return emitOpError("has a plan with an unknown or malformed field");
  for (NestOp nest : getOps<NestOp>()) {
    Pair dimensions(nest.getCounts().size());
    std::iota(dimensions.begin(), dimensions.end(), 0);
    if (!std::ranges::is_permutation(plan->axes, dimensions))
      return emitOpError("must name each dimension of its nest as one axis");
  }
  if (plan->layout.threadCount() > 1 &&
      (plan->getOwner() != Owner::Groups ||
       plan->layout.threadCount() != plan->groupSize))
    return emitOpError("must give a tile to one thread or to a whole group");
  return verifyLayout(*this, plan->layout);
}

} // namespace tornado
