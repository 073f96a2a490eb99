// Gives each thread its points of a tile.
//
// When they are interleaved, each operation is done for every point before the
// next. That keeps the order within an iteration, so it is right even when
// arrays alias, and it brings together the accesses that may become vectors.

#include "Lowering.h"

#include "tornado/Analysis/Flow.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Vectors.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr int warpSize = 32;

void forgetAlignment(Operation *op) {
  op->walk([](Operation *part) { part->removeAttr(alignedAttrName); });
}

class PointMapper {
public:
  PointMapper(ForallOp forall, SmallVectorImpl<Variable> &carries)
      : forall(forall), body(*forall.getBody()), builder(forall),
        layout(fromAttribute<Layout>(forall.getLayout())),
        limits(forall.getLimits()), carries(carries) {
    owner = {builder.i32(0), builder.i32(0)};
    if (layout.threadCount() == 1)
      return;
    const Value thread = threadNumber(builder);
    if (layout.threads[1] == 1) {
      owner[0] = thread;
    } else if (!layout.warp) {
      owner = {builder.urem(thread, layout.threads[0]),
               builder.udiv(thread, layout.threads[0])};
    } else {
      const int across = layout.threads[0] / layout.warp,
                down = warpSize / layout.warp;
      const Value warp = builder.udiv(thread, warpSize);
      owner[0] = builder.mul(builder.urem(warp, across), layout.warp);
      owner[0] = builder.add(builder.urem(thread, layout.warp), owner[0]);
      owner[1] = builder.mul(builder.udiv(warp, across), down);
      owner[1] = builder.add(
          builder.urem(builder.udiv(thread, layout.warp), down), owner[1]);
    }
  }

  void run() {
    if (forall->hasAttr(maskedAttrName) ||
        (forall.getOrder() == Order::Interleaved && limits.empty())) {
      interleave();
    } else if (const int size = findBatchSize(); size > 1) {
      throughMemory([&] { inBatches(size); });
    } else if (forall.getOrder() != Order::Interleaved) {
      throughMemory([&] { oneByOne(forall.getOrder() == Order::Unrolled); });
    } else {
      auto edge = [&] {
        throughMemory([&] { oneByOne(/*isUnrolled=*/false); });
      };
      builder.ifThen(
          areAllInside(), [&] { interleave(); },
          layout.elements() > 1 ? function_ref<void()>(edge) : nullptr);
    }
    forall.erase();
  }

private:
  Value positionOf(unsigned axis, Value element) {
    const int vector = layout.vector[axis];
    if (layout.threads[axis] == 1)
      return element;
    const Value start = builder.mul(owner[axis], vector),
                turn = builder.mul(builder.udiv(element, vector),
                                   vector * layout.threads[axis]);
    return builder.add(start, builder.add(turn, builder.urem(element, vector)));
  }

  Value isInside(Value leastX, Value x, Value y) {
    if (limits.empty())
      return builder.boolean(true);
    Value holds = builder.less(x, limits[0]);
    holds = builder.bitAnd(builder.less(y, limits[1]), holds);
    if (limits.size() > 2)
      holds = builder.bitAnd(
          builder.compare(Builder::Predicate::sge, leastX, limits[2]), holds);
    return holds;
  }

  Value areAllInside() {
    const Value first = positionOf(0, builder.i32(0)),
                last = positionOf(0, builder.i32(layout.elements(0) - 1));
    return isInside(first, last,
                    positionOf(1, builder.i32(layout.elements(1) - 1)));
  }

  bool isRegisters(Value buffer) const {
    return cast<BufferType>(buffer.getType()).getSpace() == Space::Private &&
           isInvariant(buffer, forall);
  }

  /// A device keeps an array in registers only if every index is a constant. So
  /// a loop over points works on copies.
  void throughMemory(function_ref<void()> loop) {
    struct Use {
      Type type;
      bool isRead = false, isWritten = false;
    };
    llvm::MapVector<Value, Use> arrays;
    for (Operation *access : accessesIn(forall))
      if (layout.threadCount() > 1 && isRegisters(bufferOf(access)) &&
          backwardSlice(offsetOf(access), forall)
              .contains(body.getArgument(2))) {
        Use &use = arrays[bufferOf(access)];
        use.type = elementOf(access);
        (isa<StoreOp>(access) ? use.isWritten : use.isRead) = true;
      }
    auto copy = [&](Value from, Value to, Type type) {
      for (const std::int64_t element : llvm::seq(layout.elements())) {
        const Value offset = builder.i64(element * byteWidth(type));
        builder.store(builder.load(type, from, offset), to, offset);
      }
    };
    for (const auto &[array, use] : arrays) {
      spilled.map(array,
                  builder.allocate(array.getDefiningOp<AllocaOp>().getSize(),
                                   Space::Private, "elements"));
      if (use.isRead)
        copy(array, spilled.lookup(array), use.type);
    }
    loop();
    for (const auto &[array, use] : arrays)
      if (use.isWritten)
        copy(spilled.lookup(array), array, use.type);
  }

  void runPoint(Value x, Value y, Value element) {
    const OpBuilder::InsertionGuard guard(builder);
    if (holds<TrapOp>(forall) && !forall->getParentOfType<ScopeOp>())
      builder.createBlock(&builder.make<ScopeOp>().getRegion());
    IRMapping mapping = spilled;
    mapping.map(body.getArguments(), ValueRange{x, y, element});
    for (Operation &op : body)
      forgetAlignment(builder.clone(op, mapping));
  }

  void oneByOne(bool isUnrolled) {
    const bool isRegular = llvm::all_of(llvm::seq(2), [&](int axis) {
      return layout.vector[axis] == 1 || layout.threads[axis] == 1;
    });
    if (!isUnrolled && isRegular &&
        (isForCpu(forall) || layout.threadCount() > 1))
      return overAxis(1, [&](Value y) {
        overAxis(0, [&](Value x) {
          const Value row = builder.mul(builder.udiv(y, layout.threads[1]),
                                        layout.elements(0));
          runPoint(x, y, builder.add(row, builder.udiv(x, layout.threads[0])));
        });
      });
    overElements(builder.i32(0), layout.elements(), isUnrolled);
  }

  /// A loop over single points would wait for memory at each, and store no
  /// vectors. So each of its steps interleaves a part of a row.
  int findBatchSize() {
    if (forall.getOrder() != Order::Looped || isForCpu(forall) ||
        layout.vector[0] == 1 || layout.threadCount() == 1 ||
        holds<scf::ForOp, scf::WhileOp, TrapOp, ScanOp, AllocaOp>(forall))
      return 1;
    const int size =
        std::min(countOperations(forall) <= 128 ? 16 : layout.vector[0],
                 layout.elements(0));
    return layout.elements(0) % size || size % layout.vector[0] ? 1 : size;
  }

  void inBatches(int size) {
    const int vector = layout.vector[0], width = layout.elements(0);
    builder.forUnrolled(
        builder.i32(0), builder.i32(layout.elements()), builder.i32(size), 1,
        [&](Value first) {
          const Value start = positionOf(
                          0, builder.mul(builder.urem(builder.udiv(first, size),
                                                      width / size),
                                         size)),
                      y = positionOf(1, builder.udiv(first, width));
          const auto xs = llvm::map_to_vector(llvm::seq(size), [&](int index) {
            return builder.add(start,
                               index / vector * vector * layout.threads[0] +
                                   index % vector);
          });
          builder.ifThen(
              isInside(xs.front(), xs.back(), y),
              [&] {
                for (const int index : llvm::seq(size))
                  points.emplace_back(spilled).map(
                      body.getArguments(),
                      ValueRange{xs[index], y, builder.add(first, index)});
                runInterleaved();
              },
              [&] { overElements(first, size, /*isUnrolled=*/false); });
        });
  }

  void overElements(Value first, int count, bool isUnrolled) {
    builder.forUnrolled(
        first, builder.add(first, count), builder.i32(1),
        isUnrolled ? count : 1, [&](Value element) {
          builder.named(element, "element");
          const Value x = positionOf(0,
                                     builder.urem(element, layout.elements(0))),
                      y = positionOf(1,
                                     builder.udiv(element, layout.elements(0)));
          builder.ifThen(isInside(x, x, y), [&] { runPoint(x, y, element); });
        });
  }

  /// A CPU's compiler vectorises such a loop. On a GPU it is an edge or a copy.
  void overAxis(unsigned axis, function_ref<void(Value)> action) {
    if (layout.tile[axis] == 1 && layout.threads[axis] == 1)
      return action(owner[axis]);
    const Value begin =
        axis == 0 && limits.size() > 2 ? limits[2] : owner[axis];
    const Value end =
        limits.empty() ? builder.i32(layout.tile[axis]) : limits[axis];
    scf::ForOp loop =
        builder.forRange(begin, end, builder.i32(layout.threads[axis]), action);
    if (!isForCpu(forall))
      loop->setAttr(unrollAttrName,
                    builder.getI32IntegerAttr(
                        axis == 0 && layout.threads[0] > 1 ? 2 : 1));
  }

  void interleave() {
    SmallVector<Value> xs;
    for (const int x : llvm::seq(layout.elements(0)))
      xs.push_back(positionOf(0, builder.i32(x)));
    for (const int row : llvm::seq(layout.elements(1))) {
      const Value y = positionOf(1, builder.i32(row));
      for (const Value x : xs) {
        const Value element =
            builder.i32(static_cast<std::int64_t>(points.size()));
        points.emplace_back().map(body.getArguments(),
                                  ValueRange{x, y, element});
      }
    }
    runInterleaved();
  }

  /// A GPU's assembler moves no load past the branches of a division or a maths
  /// function, so the thread would wait for memory again after those.
  void hoistLoads() {
    Operation *first = nullptr;
    for (Operation &op : llvm::make_early_inc_range(body)) {
      if (hasEffect(&op) || isa<ScanOp>(op))
        return;
      if (!first && isa<LibmOp, arith::DivFOp, scf::IfOp>(op))
        first = &op;
      else if (first &&
               (isa<LoadOp>(op) ||
                (isHarmless(&op) &&
                 llvm::all_of(op.getResultTypes(),
                              llvm::IsaPred<IntegerType>))) &&
               llvm::all_of(op.getOperands(), [&](Value operand) {
                 Operation *source = operand.getDefiningOp();
                 return !source || source->getBlock() != &body ||
                        source->isBeforeInBlock(first);
               }))
        op.moveBefore(first);
    }
  }

  void runInterleaved() {
    if (!isForCpu(forall) && !holds<TrapOp, NoteOp, LeaveOp>(forall))
      hoistLoads();
    VectorLanes vectors(builder, points);
    for (auto op = body.begin(); op != body.end(); ++op) {
      if (isa<ScanOp>(*op))
        op = scanFrom(op);
      else if (forall->hasAttr(maskedAttrName) && hasOwnEffect(&*op))
        builder.ifThen(
            areAllInside(), [&] { cloneForAll(*op); },
            [&] { cloneForInside(*op); });
      else if (isForCpu(forall) && layout.elements(0) > 1 && suitsVectors(*op))
        vectors.run(*op);
      else
        cloneForAll(*op);
    }
  }

  /// Points that give an operation the same operands share its result.
  void cloneForAll(Operation &op) {
    const bool isShared = op.getNumResults() == 1 && op.getNumRegions() == 0 &&
                          (isMemoryEffectFree(&op) || isa<LoadOp>(op));
    std::map<SmallVector<void *, 3>, Value> known;
    for (auto [element, point] : llvm::enumerate(points)) {
      Value *result = nullptr;
      if (isShared) {
        result = &known[llvm::map_to_vector<3>(
            op.getOperands(), [&, &point = point](Value one) {
              return point.lookupOrDefault(one).getAsOpaquePointer();
            })];
        if (*result) {
          point.map(op.getResult(0), *result);
          continue;
        }
      }
      Operation *copy = builder.clone(op, point);
      if (layout.vector[0] == 1 || element % layout.vector[0])
        forgetAlignment(copy);
      if (result)
        *result = copy->getResult(0);
    }
  }

  void cloneForInside(Operation &op) {
    for (IRMapping &point : points) {
      const Value x = point.lookup(body.getArgument(0));
      builder.ifThen(isInside(x, x, point.lookup(body.getArgument(1))),
                     [&] { forgetAlignment(builder.clone(op, point)); });
    }
  }

  /// A CPU's compiler finds neither such calls by itself, nor the arithmetic
  /// between them.
  static bool suitsVectors(Operation &op) {
    if (auto libm = dyn_cast<LibmOp>(op))
      return hasVectorForm(libm) || libm.getFunction() == "sqrt";
    return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
               arith::NegFOp>(op) &&
           !op.getResult(0).getType().isF16();
  }

  /// Returns the last of the scans that stand together.
  Block::iterator scanFrom(Block::iterator op) {
    SmallVector<ScanOp> scans;
    for (; op != body.end() && isa<ScanOp>(*op); ++op)
      scans.push_back(cast<ScanOp>(*op));
    Builder top = Builder::atStartOf(forall->getParentOfType<KernelOp>());
    for (ScanOp scan : ArrayRef(scans).drop_front(carries.size())) {
      auto accumulator = scan.getAccumulator().getDefiningOp<AccumulatorOp>();
      carries.emplace_back(top, accumulator.buildIdentity(top)[0],
                           accumulator.getName());
    }
    auto shares = llvm::map_to_vector<1>(points, [&](const IRMapping &point) {
      return SmallVector<Value>(llvm::map_range(scans, [&](ScanOp scan) {
        return point.lookupOrDefault(scan.getShare());
      }));
    });
    scanPoints(builder, scans, carries, layout.threads[0], shares);
    for (auto [point, before] : llvm::zip(points, shares))
      for (auto [scan, value] : llvm::zip(scans, before))
        point.map(scan.getBefore(), value);
    return std::prev(op);
  }

  ForallOp forall;
  Block &body;
  Builder builder;
  const Layout layout;
  const ValueRange limits;
  SmallVectorImpl<Variable> &carries;
  /// The thread's place among those of each axis.
  std::array<Value, 2> owner;
  SmallVector<IRMapping, 0> points;
  IRMapping spilled;
};

} // namespace

void lowerForalls(KernelOp kernel) {
  SmallVector<Variable> carries;
  kernel.walk([&](ForallOp forall) { PointMapper(forall, carries).run(); });
}

} // namespace tornado
