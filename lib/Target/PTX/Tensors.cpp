// `tornado.mma` on tensor cores. A warp has sums in blocks of 16 rows by 8
// columns, of which a thread has two adjacent columns in two rows.

#include "Lowering.h"
#include "tornado/Dialect/Plan.h"
#include "tornado/Target/Targets.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tornado {
namespace ptx {
namespace {

constexpr int warpSize = 32, warpGroupSize = 128;
/// Of a row, for two instructions.
constexpr int fragmentBytes = 64;

using Values = SmallVector<Value>;

Value displace(Builder &builder, Value pointer, Value bytes) {
  return builder.make<LLVM::GEPOp>(pointer.getType(), builder.getI8Type(),
                                   pointer, bytes);
}

Values loadSums(Builder &builder, Value sums, Type type, unsigned count) {
  return llvm::map_to_vector(llvm::seq(count), [&](unsigned index) -> Value {
    return builder.make<LLVM::LoadOp>(
        type, displace(builder, sums, builder.i32(index * byteWidth(type))));
  });
}

void storeSums(Builder &builder, Value sums, ArrayRef<Value> values) {
  for (auto [index, value] : llvm::enumerate(values))
    builder.make<LLVM::StoreOp>(
        value, displace(builder, sums,
                        builder.i32(static_cast<int>(
                            index * byteWidth(value.getType())))));
}

Values unpack(Builder &builder, Value aggregate, std::size_t count) {
  return llvm::map_to_vector(
      llvm::seq<std::int64_t>(count), [&](std::int64_t index) -> Value {
        return builder.make<LLVM::ExtractValueOp>(aggregate, index);
      });
}

/// "{$2, $3}"
std::string listOperands(std::size_t first, std::size_t count) {
  return "{" +
         llvm::join(llvm::map_range(llvm::seq(first, first + count),
                                    [](std::size_t number) {
                                      return "$" + llvm::utostr(number);
                                    }),
                    ", ") +
         "}";
}

std::string registerClassOf(Type type) {
  if (type.isInteger())
    return type.isInteger(32) ? "r" : "l";
  return type.isF32() ? "f" : "d";
}

/// Assembly that updates the sums, which are its first operands.
Values update(Builder &builder, StringRef text, ArrayRef<Value> sums,
              ArrayRef<Value> inputs, bool touchesMemory) {
  SmallVector<std::string> constraints(
      sums.size(), "=" + registerClassOf(sums[0].getType()));
  for (const Value input : inputs)
    constraints.push_back(registerClassOf(input.getType()));
  for (const std::size_t index : llvm::seq(sums.size()))
    constraints.push_back(llvm::utostr(index));
  if (touchesMemory)
    constraints.push_back("~{memory}");
  Values operands(inputs);
  llvm::append_range(operands, sums);
  const Type results = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), SmallVector<Type>(sums.size(), sums[0].getType()));
  auto assembly = builder.make<LLVM::InlineAsmOp>(
      results, operands, text, llvm::join(constraints, ","),
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, nullptr, nullptr);
  return unpack(builder, assembly.getResult(0), sums.size());
}

class MmaLowering {
public:
  MmaLowering(Builder &builder, MmaOp mma, ValueRange operands)
      : builder(builder), mma(mma), adaptor(operands, mma),
        layout(fromAttribute<Layout>(mma.getLayout())),
        packing(mma.getColumnFormat()),
        thread(builder.make<NVVM::ThreadIdXOp>(builder.getI32Type())),
        sums(loadSums(builder, adaptor.getSums(), sumType(),
                      layout.elements())) {}

  /// Each group of four warps has 64 rows, and reads both boxes by itself.
  void byWarpGroups() {
    const Value band =
        builder.mul(builder.udiv(thread, warpGroupSize), 64 * 16);
    const Value rows = describe(displace(builder, box(1), band), 1),
                columns = describe(box(0), 0);
    // The hardware has each block's four sums together.
    SmallVector<int> order;
    for (const int block : llvm::seq(layout.elements(0) / 2))
      llvm::append_range(order, elementsOf(0, block));
    StringRef options = ", 1, 1, 0, 0";
    if (packing.width != 2)
      options = packing.width == 4 ? ", 1, 1" : "";
    std::string text = "wgmma.fence.sync.aligned;\n";
    Values descriptors;
    for (const int step : llvm::seq(depthBytes() / 32)) {
      const std::size_t first = sums.size() + descriptors.size();
      text += llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2} {3}, "
                            "${4}, ${5}, 1{6};\n",
                            layout.tile[0], 32 / packing.width, spellTypes(),
                            listOperands(0, sums.size()), first, first + 1,
                            options);
      descriptors.push_back(builder.add(rows, 2 * step * layout.tile[1]));
      descriptors.push_back(builder.add(columns, 2 * step * layout.tile[0]));
    }
    text +=
        "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;";
    apply(text, order, descriptors, /*touchesMemory=*/true);
    storeSums(builder, adaptor.getSums(), sums);
  }

  void byWarps(unsigned generation) {
    const Value warp = builder.udiv(thread, warpSize);
    const int across = layout.threads[0] / 4, down = layout.threads[1] / 8;
    const std::array starts{
        placeOfLane(0, builder.mul(builder.urem(warp, across), 8)),
        placeOfLane(1, builder.mul(builder.udiv(warp, across), 16))};
    for (const int part : llvm::seq(depthBytes() / fragmentBytes)) {
      auto fragment = [&](unsigned axis, int row) {
        return loadFragment(
            displace(builder, starts[axis],
                     builder.i32(part * fragmentBytes * layout.tile[axis] +
                                 row * packing.chunk * packing.width)));
      };
      SmallVector<std::array<Values, 2>> rows;
      for (const int block : llvm::seq(layout.elements(1) / 2))
        rows.push_back({fragment(1, block * down * 16),
                        fragment(1, block * down * 16 + 8)});
      for (const int block : llvm::seq(layout.elements(0) / 2)) {
        const Values columns = fragment(0, block * across * 8);
        for (auto [number, own] : llvm::enumerate(rows))
          multiply(elementsOf(static_cast<int>(number), block), own, columns,
                   generation);
      }
    }
    storeSums(builder, adaptor.getSums(), sums);
  }

private:
  Type sumType() const {
    if (packing.width == 1)
      return builder.getI32Type();
    return packing.width == 8 ? builder.getF64Type() : builder.getF32Type();
  }

  StringRef spellSum() const {
    if (packing.width == 1)
      return "s32";
    return packing.width == 8 ? "f64" : "f32";
  }

  std::string spellTypes() {
    return (spellSum() + "." + stringifyFormat(mma.getRowFormat()) + "." +
            stringifyFormat(mma.getColumnFormat()))
        .str();
  }

  int depthBytes() { return static_cast<int>(mma.getDepth()) * packing.width; }

  Value box(unsigned axis) {
    return displace(builder, adaptor.getBoxes(),
                    axis ? adaptor.getRows() : adaptor.getColumns());
  }

  std::array<int, 4> elementsOf(int rowBlock, int columnBlock) const {
    const int pitch = layout.elements(0),
              first = 2 * rowBlock * pitch + 2 * columnBlock;
    return {first, first + 1, first + pitch, first + pitch + 1};
  }

  void apply(StringRef text, ArrayRef<int> elements, ArrayRef<Value> inputs,
             bool touchesMemory = false) {
    const Values old = llvm::map_to_vector(
        elements, [&](int element) { return sums[element]; });
    for (auto [element, value] :
         llvm::zip(elements, update(builder, text, old, inputs, touchesMemory)))
      sums[element] = value;
  }

  /// In units of 16 bytes: the address, and the distances to the next chunk and
  /// to the next 8 rows.
  Value describe(Value start, unsigned axis) {
    const Value address =
        builder.make<LLVM::PtrToIntOp>(builder.getI32Type(), start);
    const Value field =
        builder.bitAnd(builder.udiv(address, 16), builder.i32(0x3fff));
    return builder.add(builder.widen(field),
                       (std::int64_t{layout.tile[axis]} << 16) +
                           (std::int64_t{8} << 32));
  }

  /// Where a thread reads, among the 8 rows from `row` on.
  Value placeOfLane(unsigned axis, Value row) {
    const Value lane = builder.urem(thread, warpSize);
    const Value own = packing.width == 8
                          ? builder.mul(lane, 16)
                          : builder.add(builder.mul(builder.urem(lane, 8), 16),
                                        builder.mul(builder.udiv(lane, 8),
                                                    16 * layout.tile[axis]));
    return displace(
        builder, box(axis),
        builder.add(own, builder.mul(row, packing.chunk * packing.width)));
  }

  /// A thread's quarter of one of 8 rows: four words, or two doubles.
  Values loadFragment(Value place) {
    if (packing.width == 8) {
      const Value pair = builder.make<LLVM::LoadOp>(
          VectorType::get(2, builder.getF64Type()), place, 16);
      return llvm::map_to_vector(llvm::seq(2), [&](int index) -> Value {
        return builder.make<LLVM::ExtractElementOp>(pair, builder.i32(index));
      });
    }
    const Type words = LLVM::LLVMStructType::getLiteral(
        builder.getContext(), SmallVector<Type>(4, builder.getI32Type()));
    auto load = builder.make<LLVM::CallIntrinsicOp>(
        words,
        builder.getStringAttr("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16"),
        place);
    return unpack(builder, load.getResult(0), 4);
  }

  void multiply(ArrayRef<int> elements, const std::array<Values, 2> &rows,
                const Values &columns, unsigned generation) {
    auto spell = [&](int height, int depth, unsigned results) {
      const std::string own = listOperands(0, results);
      return llvm::formatv("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3} {4}, "
                           "{5}, {6}, {4};",
                           height, depth, spellTypes(), spellSum(), own,
                           listOperands(results, results == 4 ? 4 : 1),
                           results == 4 ? listOperands(8, 2)
                                        : listOperands(3, 1))
          .str();
    };
    if (packing.width == 8 && generation < 90) {
      for (const unsigned step : {0, 1})
        for (const std::size_t half : {0, 1})
          apply(spell(8, 4, 2), elements.slice(2 * half, 2),
                {rows[half][step], columns[step]});
      return;
    }
    for (std::size_t step = 0; step < columns.size(); step += 2)
      apply(spell(16, std::max(32 / packing.width, 8), 4), elements,
            {rows[0][step], rows[1][step], rows[0][step + 1], rows[1][step + 1],
             columns[step], columns[step + 1]});
  }

  Builder &builder;
  MmaOp mma;
  MmaOp::Adaptor adaptor;
  const Layout layout;
  const Packing packing;
  Value thread;
  Values sums;
};

} // namespace

Architecture::Architecture(StringRef name) {
  name.consume_front("sm_");
  name.consumeInteger(10, generation);
  isExact = !name.empty();
}

/// Operands of two kinds would need a newer driver than all else does.
bool suitsWarpGroups(MmaOp mma) {
  const Layout layout = fromAttribute<Layout>(mma.getLayout());
  return mma.getColumnFormat() == mma.getRowFormat() &&
         mma.getColumnFormat() != Format::F64 && layout.threads[0] == 4 &&
         layout.elements(1) == 2 && layout.threadCount() % warpGroupSize == 0;
}

void lowerMma(Builder &builder, MmaOp mma, ValueRange operands,
              Architecture architecture) {
  MmaLowering lowering(builder, mma, operands);
  if (architecture.isExact && suitsWarpGroups(mma))
    lowering.byWarpGroups();
  else
    lowering.byWarps(architecture.generation);
}

void awaitWarpGroup(Builder &builder, Value sums, Type type, unsigned count) {
  storeSums(builder, sums,
            update(builder, "wgmma.wait_group.sync.aligned 0;",
                   loadSums(builder, sums, type, count), {},
                   /*touchesMemory=*/true));
}

} // namespace ptx

SmallVector<StringRef, 2> architecturesFor(ModuleOp kernels, StringRef chosen) {
  bool copies = false, dots = false;
  kernels.walk([&](Operation *op) {
    copies |= isa<CopyOp>(op);
    dots |= isa<DotOp>(op);
  });
  if (!copies && dots && chosen.empty())
    return {chosen, "sm_61"};
  if (!copies)
    return {chosen};
  const unsigned generation = ptx::Architecture(chosen).generation;
  SmallVector<StringRef, 2> all;
  if (chosen.empty() || (generation >= 80 && generation != 90))
    all.push_back(generation > 90 ? "sm_90" : "sm_80");
  if (chosen.empty() || generation == 90)
    all.push_back("sm_90a");
  return all;
}

} // namespace tornado
