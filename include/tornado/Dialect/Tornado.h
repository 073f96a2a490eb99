#ifndef TORNADO_DIALECT_TORNADO_H
#define TORNADO_DIALECT_TORNADO_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tornado/Dialect/TornadoDialect.h.inc"
#include "tornado/Dialect/TornadoEnums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tornado/Dialect/TornadoTypes.h.inc"
#define GET_OP_CLASSES
#include "tornado/Dialect/TornadoOps.h.inc"

namespace tornado {

/// Marks an `scf.for` that the user annotated. Its bounds are 0, a count and 1.
inline constexpr llvm::StringLiteral parallelAttrName = "tornado.parallel";

/// On a function: no floating-point operations may be fused.
inline constexpr llvm::StringLiteral unfusedAttrName = "tornado.unfused";

/// On a function: maths functions may be approximate.
inline constexpr llvm::StringLiteral approximateAttrName =
    "tornado.approximate";

/// On a nest's function: the name of the user's function around the loop.
inline constexpr llvm::StringLiteral sourceNameAttrName = "tornado.source_name";

/// On a variant, a schedule or a kernel: nothing that it writes through one
/// base pointer is touched through another.
inline constexpr llvm::StringLiteral disjointAttrName = "tornado.disjoint";

/// On a nest's function: it stands for several adjacent loops.
inline constexpr llvm::StringLiteral fusedAttrName = "tornado.fused";

/// On a nest's function: see abi::Loop::isTrusted; and the user has waived even
/// the compiler's search for a collision.
inline constexpr llvm::StringLiteral trustedAttrName = "tornado.trusted",
                                     uncheckedAttrName = "tornado.unchecked";

/// On a nest's function: see abi::Loop::isSearch and abi::Loop::isFollower.
inline constexpr llvm::StringLiteral searchAttrName = "tornado.search",
                                     followerAttrName = "tornado.follower";

/// On a nest's function: see the abi::Loop fields of these names.
inline constexpr llvm::StringLiteral instrumentedAttrName =
                                         "tornado.instrumented",
                                     threadLevelAttrName =
                                         "tornado.thread_level",
                                     cooperativeAttrName =
                                         "tornado.cooperative";

/// On a parameter of a nest's function: it is the address of a variable, and so
/// not of a GPU's memory.
inline constexpr llvm::StringLiteral variableAttrName = "tornado.variable";

/// On an atomic: the source has it; and its iterations must also get their
/// results in order.
inline constexpr llvm::StringLiteral sharedAttrName = "tornado.shared",
                                     rankedAttrName = "tornado.ranked";

/// On a `tornado.note` in a variant: the width of its abi::Windowed access.
inline constexpr llvm::StringLiteral windowedAttrName = "tornado.windowed";

/// The name of the variants that hold a loop's surveys, and do not run it.
inline constexpr llvm::StringLiteral surveyName = "survey";

/// On a store at an offset that a scan gives: no two iterations share it.
inline constexpr llvm::StringLiteral appendsAttrName = "tornado.appends";

/// On a load: see the abi::AccessFlag of the same name.
inline constexpr llvm::StringLiteral tolerantAttrName = "tornado.tolerant",
                                     isolatedAttrName = "tornado.isolated",
                                     speculativeAttrName =
                                         "tornado.speculative";

/// On an access of a whole vector: the cache should drop its data first.
inline constexpr llvm::StringLiteral lastUseAttrName = "tornado.last_use";

/// On a product: it is rounded, and not fused with a sum.
inline constexpr llvm::StringLiteral roundedAttrName = "tornado.rounded";

/// On a nest's function: its updates must be atomic towards the host's threads.
/// On the accesses of an update in a variant: it must be atomic.
inline constexpr llvm::StringLiteral atomicAttrName = "tornado.atomic";

/// On the accesses of any update in a variant: its abi::Access::commutesAs.
inline constexpr llvm::StringLiteral updateAttrName = "tornado.update";

/// On a nest's function: the host replays some of its addresses; and floats
/// decide those, so that host and device must round alike.
inline constexpr llvm::StringLiteral inspectedAttrName = "tornado.inspected",
                                     steeredAttrName = "tornado.steered";

/// On an access: it is to a scratch row, which each variant makes private.
inline constexpr llvm::StringLiteral privateAttrName = "tornado.private";

/// On an `scf.for` in a nest: it strides by the width of the last dimension,
/// over a row whose length is on the right of the test around it.
inline constexpr llvm::StringLiteral raggedAttrName = "tornado.ragged";

/// On an `scf.for` in a variant: no iteration touches memory that another
/// writes; or else the places of two accesses by which one may.
inline constexpr llvm::StringLiteral independentAttrName =
                                         "tornado.independent",
                                     conflictAttrName = "tornado.conflict";

/// On an `scf.for` in a variant: it would be independent if some updates of
/// local arrays were atomic. On a load: it starts such an update.
inline constexpr llvm::StringLiteral talliesAttrName = "tornado.tallies";

/// On an `scf.for` in a variant: the counter of the source's nest that it runs
/// over unchanged. On a nest: the same for each dimension, or -1.
inline constexpr llvm::StringLiteral originAttrName = "tornado.origin";

/// On a kernel: how many of its groups a multiprocessor should hold at once,
/// which sets how many registers a work-item has.
inline constexpr llvm::StringLiteral occupancyAttrName = "tornado.occupancy";

/// On a kernel's parameter: the runtime's buffer, which no user's pointer
/// reaches.
inline constexpr llvm::StringLiteral internalAttrName = "tornado.internal";

/// On an `scf.for` in a kernel: how many times to unroll it.
inline constexpr llvm::StringLiteral unrollAttrName = "tornado.unroll";

/// On a kernel: the size that every work-group has.
inline constexpr llvm::StringLiteral groupSizeAttrName = "tornado.group_size";

/// See the abi::Launch fields of these names. The first is on a kernel, the
/// second on the memory that it is about, and later both are on the dispatch.
inline constexpr llvm::StringLiteral groupLimitsAttrName =
                                         "tornado.group_limits",
                                     localBytesAttrName = "tornado.local_bytes";

/// On a dispatch: the name of the module with its kernel.
inline constexpr llvm::StringLiteral moduleAttrName = "tornado.module";

/// The dialects that a nest or a kernel can hold.
void registerDialects(mlir::DialectRegistry &registry);

/// The size in memory of a scalar or vector.
unsigned byteWidth(mlir::Type type);

/// The user's name for the value at a location, or an empty string.
llvm::StringRef nameOf(mlir::Location location);

/// The source lines of a location, from the innermost call outwards.
llvm::SmallVector<mlir::FileLineColLoc> framesOf(mlir::Location location);

/// "file:line" of the innermost frame of a location.
std::string describeLocation(mlir::Location location);

/// The nest as the source has it, which comes before its variants.
NestOp nestOf(mlir::func::FuncOp function);

/// Whether a nest is a follower's statements, which run once.
bool runsOnce(NestOp nest);

/// Whether a value is computed outside an operation's regions.
bool isInvariant(mlir::Value value, mlir::Operation *scope);

/// Whether an operation has no regions, and may run where it did not before.
bool isHarmless(mlir::Operation *op);

/// Sets an attribute that has no value.
inline void mark(mlir::Operation *op, llvm::StringRef name) {
  op->setAttr(name, mlir::UnitAttr::get(op->getContext()));
}

/// The trip count of a loop from zero in steps of one, and null for any other.
mlir::Value countOf(mlir::scf::ForOp loop);

std::optional<std::int64_t> constantOf(mlir::Value value);

/// The operator that an operation applies to its two operands, if any.
std::optional<Operator> operatorOf(mlir::Operation *op);

mlir::TypedAttr identityOf(Operator kind, mlir::Type type);

} // namespace tornado

#endif // TORNADO_DIALECT_TORNADO_H
