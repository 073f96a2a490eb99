// OpenMP gives each thread a copy of some variables, and a twin has just one.
// That is the same only if no iteration leaves anything in it for another to
// find.

#include "tornado/Analysis/Accesses.h"
#include "tornado/Extract/OpenMP.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace mlir;

namespace tornado {

/// The parameter of the nest's function that holds an address.
static Value parameterFor(const ExtractedNest &nest, llvm::Value *address) {
  using Passing = LoopSite::Passing;
  llvm::Value *variable = llvm::getUnderlyingObject(address, 0);
  auto *load = dyn_cast<llvm::LoadInst>(variable);
  if (load)
    variable = load->getPointerOperand();
  for (auto [input, parameter] :
       llvm::zip(nest.site.inputs, func::FuncOp(nest.function).getArguments()))
    if ((input.value == variable &&
         input.passing == (load ? Passing::Content : Passing::Direct)))
      return parameter;
  return nullptr;
}

/// Whether a buffer or an address lies in an object, or in what that points to.
static bool liesIn(Value place, Value object, bool followsPointers) {
  Operation *op = place.getDefiningOp();
  if (isa_and_nonnull<arith::SelectOp>(op))
    return liesIn(op->getOperand(1), object, followsPointers) ||
           liesIn(op->getOperand(2), object, followsPointers);
  if (isa_and_nonnull<RootOp, RowOp, arith::AddIOp>(op) ||
      (followsPointers && isa_and_nonnull<HostLoadOp, LoadOp>(op)))
    return liesIn(op->getOperand(0), object, followsPointers);
  return place == object;
}

void OpenMPChoices::checkCopies(const ExtractedNest &nest) const {
  const NestOp loop = nestOf(nest.function);
  for (const Note &note : notes) {
    const Value object = loop && note.kind != OpenMPNote::InOrder &&
                                 note.value &&
                                 owners[note.choice] == nest.site.header
                             ? parameterFor(nest, note.value)
                             : nullptr;
    if (!object)
      continue;
    const AccessAnalysis analysis(loop);
    for (const Access &access : analysis.accesses) {
      const bool isReduction = note.kind == OpenMPNote::Reduced;
      if (access.mode == abi::Mode::Read ||
          (isReduction && access.update && access.update->kind) ||
          llvm::any_of(access.buffer.getUsers(), llvm::IsaPred<PrivatizedOp>) ||
          !liesIn(access.buffer, object, note.kind == OpenMPNote::Owner))
        continue;
      emitError(access.op->getLoc())
          << "it " << (isReduction ? "assigns to" : "changes") << " '"
          << access.name() << "', of which each thread has its own copy";
      return;
    }
  }
}

} // namespace tornado
