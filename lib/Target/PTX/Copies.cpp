// Asynchronous copies into shared memory. On Hopper one thread starts each, and
// batches take turns at a ring of barriers, which count the bytes that arrive.

#include "Lowering.h"
#include "tornado/Dialect/Plan.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace tornado::ptx {

static constexpr int barrierCount = 8, barrierBytes = 8;

void copyInPieces(func::FuncOp kernel) {
  kernel.walk([](CopyOp copy) {
    for (const auto [from, to] : copy.buildPieces())
      Builder(copy).make<CopyOp>(copy.getSource(), from, copy.getTarget(), to,
                                 vectorBytes);
    copy.erase();
  });
}

/// The predicate `p` starts as whether this is the group's first thread.
static void assemble(Builder &builder, const Twine &text, ValueRange operands) {
  const auto constraints = llvm::map_range(operands.getTypes(), [](Type type) {
    return StringRef(type.isInteger(64) ? "l," : "r,");
  });
  builder.make<LLVM::InlineAsmOp>(
      TypeRange(), operands,
      ("{ .reg .pred p; .reg .u32 t; mov.u32 t, %tid.x; setp.eq.u32 p, t, "
       "0;\n" +
       text + " }")
          .str(),
      llvm::join(constraints, "") + "~{memory}", /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
}

void copyInBulk(func::FuncOp kernel) {
  SmallVector<Operation *> steps;
  kernel.walk([&](Operation *op) {
    if (isa<CopyOp, CommitCopiesOp, AwaitCopiesOp>(op))
      steps.push_back(op);
  });
  if (steps.empty())
    return;
  Builder top(&kernel.front().front());
  // The ring comes next, and is only as well aligned as this leaves it.
  const Value barriers = top.narrow(top.make<AddressOp>(
      top.allocate(tensorAlignment, Space::Local, "barriers")));
  const Variable batches(top, top.i32(0), "batches");
  for (const int index : llvm::seq(barrierCount))
    assemble(top, "@p mbarrier.init.shared.b64 [$0], 1;",
             top.add(barriers, index * barrierBytes));
  assemble(top, "fence.proxy.async;", {});
  top.make<BarrierOp>();

  for (Operation *op : steps) {
    Builder at(op);
    auto await = dyn_cast<AwaitCopiesOp>(op);
    const Value batch = at.apply(
                    Operator::Add, batches.get(at),
                    at.i32(await ? -1 - static_cast<int>(await.getPending())
                                 : 0)),
                barrier = at.add(barriers, at.mul(at.urem(batch, barrierCount),
                                                  barrierBytes));
    auto address = [&](Value buffer, Value offset) {
      return at.add(at.make<AddressOp>(buffer), offset);
    };
    if (auto copy = dyn_cast<CopyOp>(op)) {
      assemble(at,
               "@p mbarrier.expect_tx.shared.b64 [$0], $3;\n"
               "@p "
               "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [$1], [$2], $3, [$0];",
               {barrier, at.narrow(address(copy.getTarget(), copy.getTo())),
                address(copy.getSource(), copy.getFrom()),
                at.i32(static_cast<int>(copy.getBytes()))});
    } else if (await) {
      assemble(at,
               "again: mbarrier.try_wait.parity.shared.b64 p, [$0], $1; @!p "
               "bra again;",
               {barrier, at.urem(at.udiv(batch, barrierCount), 2)});
      at.make<BarrierOp>();
    } else {
      assemble(at, "@p mbarrier.arrive.shared.b64 _, [$0];", barrier);
      batches.set(at, at.apply(Operator::Add, batch, at.i32(1)));
    }
    op->erase();
  }
}

} // namespace tornado::ptx
