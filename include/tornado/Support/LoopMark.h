// How the attribute travels from the parser to LLVM IR. It rides on a loop hint
// that x86 and Arm ignore, because hints survive template instantiation and
// precompiled headers.

#ifndef TORNADO_SUPPORT_LOOPMARK_H
#define TORNADO_SUPPORT_LOOPMARK_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Metadata.h"

namespace tornado {

/// The initiation intervals that stand for the ways to mark a loop.
enum class LoopMark : std::uint32_t {
  Attribute = 0x70524e44,
  /// The attribute with `unchecked`.
  Unchecked,
  /// From a pragma. If it cannot be offloaded, it stays on the host.
  OpenMP,
  /// Likewise, and its body has `omp atomic` updates.
  OpenMPWithAtomics,
};

inline bool isOpenMP(LoopMark mark) { return mark >= LoopMark::OpenMP; }

/// The mark of the loop whose back edge this is.
inline std::optional<LoopMark> loopMarkOf(const llvm::Instruction &branch) {
  const llvm::MDNode *loop = branch.getMetadata(llvm::LLVMContext::MD_loop);
  if (!loop)
    return std::nullopt;
  for (const llvm::MDOperand &operand : loop->operands()) {
    const auto *hint = llvm::dyn_cast_or_null<llvm::MDTuple>(operand.get());
    if (!hint || hint->getNumOperands() != 2)
      continue;
    const auto *value = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
        hint->getOperand(1));
    for (const LoopMark mark : {LoopMark::Attribute, LoopMark::Unchecked,
                                LoopMark::OpenMP, LoopMark::OpenMPWithAtomics})
      if (value && value->equalsInt(static_cast<std::uint32_t>(mark)))
        return mark;
  }
  return std::nullopt;
}

inline bool hasLoopMark(const llvm::Instruction &branch) {
  return loopMarkOf(branch).has_value();
}

/// The text of the annotation that chooses between an OpenMP loop and its
/// marked twin. Its value is 0, or 1 if the twin is to run on the host too.
inline constexpr llvm::StringLiteral openMPChoice = "tornado.offloads";

/// What an annotation at the start of a twin says of its value.
enum class OpenMPNote : std::uint8_t {
  /// If it is not zero, the loop has one thread, so its iterations are in
  /// order.
  InOrder,
  /// Each thread has a copy of the object at this address.
  Copied,
  /// And of what the object points to.
  Owner,
  /// Each thread has a copy of this array, and they are combined afterwards.
  Reduced,
};

/// The text of that annotation, before the number of its kind.
inline constexpr llvm::StringLiteral openMPNote = "tornado.note.";

/// Where the private variables of OpenMP loops seem to be declared.
inline constexpr llvm::StringLiteral openMPClausesFile = "<OpenMP clauses>";

/// Starts the warning about an OpenMP loop that cannot be offloaded.
inline constexpr llvm::StringLiteral staysOnHost =
    "this OpenMP loop stays on the host: ";

} // namespace tornado

#endif // TORNADO_SUPPORT_LOOPMARK_H
