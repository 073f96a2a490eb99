// How the attribute travels from the parser to LLVM IR. It rides on a loop hint
// that x86 and Arm ignore, because hints survive template instantiation and
// precompiled headers.

#ifndef TORNADO_SUPPORT_LOOPMARK_H
#define TORNADO_SUPPORT_LOOPMARK_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Metadata.h"

namespace tornado {

/// Who says that a loop is parallel. If that is not the attribute, a loop that
/// cannot be offloaded stays on the host with a warning, or for a follower in
/// silence. No IR has the mark of a follower.
enum class Model : std::uint8_t {
  Attribute,
  OpenMP,
  OpenACC,
  Algorithm,
  Follower
};

/// How far that is believed.
enum class Claim : std::uint8_t {
  /// The compiler looks for a collision, and the launch does not.
  Trusted,
  /// Neither does.
  Unchecked,
  /// Both do.
  Checked,
  /// Likewise, and parts of the body exclude the program's other threads.
  Exclusive,
  /// Checked, unless a loop around it says otherwise.
  Inner,
  /// Checked, and an ordinary loop inside another that is offloaded.
  Candidate,
};

struct LoopMark {
  Model model = Model::Attribute;
  Claim claim = Claim::Trusted;

  /// The initiation interval that stands for it.
  std::uint32_t encode() const {
    return prefix << 8 | static_cast<std::uint32_t>(model) << 4 |
           static_cast<std::uint32_t>(claim);
  }
  static std::optional<LoopMark> decode(std::uint64_t bits) {
    if (bits >> 8 != prefix)
      return std::nullopt;
    return LoopMark{static_cast<Model>(bits >> 4 & 3),
                    static_cast<Claim>(bits & 7)};
  }

  static constexpr std::uint32_t prefix = 0x70524e;
};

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
    if (const auto mark =
            LoopMark::decode(value ? value->getLimitedValue() : 0))
      return mark;
  }
  return std::nullopt;
}

inline bool hasLoopMark(const llvm::Instruction &branch) {
  return loopMarkOf(branch).has_value();
}

/// What runs an OpenMP loop whose twin could be offloaded, when no device does.
enum class HostRun : std::uint8_t {
  /// The original, if it is worth threads.
  Threads,
  Twin,
  /// The original, if a team of several threads meets it.
  Team,
};

/// The text of the annotation that chooses between an OpenMP loop and its
/// marked twin. Its value is a HostRun.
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

/// The texts of the annotation at the start of an OpenMP region that has
/// threads, and of one that has none.
inline constexpr llvm::StringLiteral parallelNote = "tornado.parallel",
                                     targetNote = "tornado.target";

inline constexpr llvm::StringLiteral dealtIterations =
    "it uses the numbers of the threads to which 'schedule' deals its "
    "iterations";

/// These start the warnings about what cannot be offloaded.
inline constexpr llvm::StringLiteral regionStaysOnHost =
    "this OpenMP region stays on the host: ";
inline llvm::StringRef staysOnHost(Model model) {
  if (model == Model::Algorithm)
    return "this parallel algorithm stays on the host: ";
  return model == Model::OpenACC ? "this OpenACC loop stays on the host: "
                                 : "this OpenMP loop stays on the host: ";
}

} // namespace tornado

#endif // TORNADO_SUPPORT_LOOPMARK_H
