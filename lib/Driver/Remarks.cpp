#include "Remarks.h"

#include "tornado/Transforms/KernelPlan.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tornado {

static std::string describeBuffer(ArrayRef<const Access *> accesses,
                                  const AccessAnalysis &analysis) {
  auto any = [&](auto matches) {
    return llvm::any_of(accesses,
                        [&](const Access *access) { return matches(*access); });
  };
  const bool reads =
      any([](const Access &access) { return access.mode != abi::Mode::Write; });
  const bool writes =
      any([](const Access &access) { return access.mode != abi::Mode::Read; });
  std::string text = "'" + accesses.front()->name().str() + "' is ";
  if (reads)
    text += writes ? "read and written, so it is copied in and out"
                   : "read, so it is copied in";
  else
    text += "written, so it is copied out, and in as well if the loop may "
            "leave gaps";
  if (!accesses.front()->root())
    text += "; the host visits every iteration to find its rows";
  else if (any([&](const Access &access) { return !analysis.isExact(access); }))
    text += "; an index is guarded or not linear, so the host may replay "
            "indices to find its extent";
  if (any([](const Access &access) { return access.isAlwaysAtomic(); }))
    text += "; its updates are atomic";
  if (any([&](const Access &access) {
        return analysis.needsOwnElement(access) ||
               (access.mode == abi::Mode::Write && !access.linear &&
                any([&](const Access &read) {
                  return read.mode == abi::Mode::Read &&
                         read.offset == access.offset &&
                         !read.op->hasAttr(tolerantAttrName);
                }));
      }))
    text += "; an update cannot be atomic, so the host checks that its indices "
            "differ";
  return text;
}

void explain(NestOp nest) {
  const KernelPlan plan(nest);
  InFlightDiagnostic remark = emitRemark(nest.getLoc());
  remark << "this loop runs on the device with " << plan.order.size()
         << (plan.order.size() == 1 ? " parallel dimension"
                                    : " parallel dimensions");
  if (plan.order.size() > 1)
    remark.attachNote(nest.getBody()->getArgument(plan.order[0]).getLoc())
        << "adjacent threads run adjacent iterations of this loop";
  for (const VariantPlan &variant : plan.variants)
    remark.attachNote() << (variant.forCpu ? "CPU" : "GPU") << " kernel '"
                        << variant.kernel << "': " << variant.description;
  if (!plan.scalarBecause.empty() &&
      llvm::all_of(plan.variants, [](const VariantPlan &variant) {
        return variant.forCpu ||
               (variant.strategy == Strategy::Plain && variant.lanes == 1);
      }))
    remark.attachNote() << "GPU accesses are not vectorised: "
                        << plan.scalarBecause;
  for (const Linearizer::Counter &counter : plan.analysis.linearizer.counters)
    if (counter.isParallel && counter.loop != nest && !plan.teamwork)
      remark.attachNote(counter.loop->getLoc())
          << "this annotated loop runs in order within a thread: the code "
             "around it cannot be repeated for each of its iterations";
  for (AccumulatorOp accumulator : plan.accumulators)
    remark.attachNote(accumulator.getLoc())
        << "'" << accumulator.getName() << "' is a reduction ("
        << accumulator.getKind() << ")";

  llvm::MapVector<StringRef, SmallVector<const Access *>> buffers;
  for (const Access &access : plan.analysis.accesses)
    buffers[access.name()].push_back(&access);
  for (const auto &accesses : llvm::make_second_range(buffers))
    remark.attachNote(accesses.front()->op->getLoc())
        << describeBuffer(accesses, plan.analysis);
}

} // namespace tornado
