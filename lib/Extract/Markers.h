// Calls that stand for tornado operations while LLVM's passes run. The passes
// cannot see through them, so what they mark keeps its shape.

#ifndef TORNADO_LIB_EXTRACT_MARKERS_H
#define TORNADO_LIB_EXTRACT_MARKERS_H

#include "tornado/Dialect/Tornado.h"

#include "llvm/IR/IRBuilder.h"

namespace tornado::extract {

enum class Marker : std::uint8_t {
  /// (): in the header of an annotated loop.
  Parallel,
  /// (count) -> i64: in the header of a counted loop.
  Counter,
  /// () -> i1: the test of a counted loop.
  More,
  /// (i64, exact) -> iN: a truncation; `exact` if it keeps the signed value.
  Narrow,
  /// (T) -> T: the same value.
  Opaque,
  /// (condition, ending, status): a trap unless the condition holds. Its text
  /// is the reason.
  Check,
  /// (condition): see tornado.require.
  Require,
  /// (pointer, guard, unchecked) -> T
  HostLoad,
  /// (pointer, size) -> i1: see tornado.readable.
  Readable,
  /// (pointer) -> pointer: see tornado.resident.
  Resident,
  /// (value, pointer, guard)
  HostStore,
  /// (arguments...): its text is the format.
  Print,
  /// (question) -> i64: see tornado.ask.
  Ask,
  /// (pointer, value, operator) -> old: see tornado.atomic.
  Atomic,
  /// (pointer, expected, value) -> old: see tornado.compare_exchange.
  Exchange,
  /// (thread, query, axis) -> i64: see tornado.grid.
  Grid,
  /// (bytes, number) -> i64: where a local array starts in its block.
  LocalArray,
  /// (isGlobal, block): see tornado.barrier.
  Barrier,
  /// (value, lane) -> i32: see tornado.lane.
  Lane,
  /// (vote) -> i32: see tornado.ballot.
  Ballot,
};

llvm::CallInst *createMarker(llvm::IRBuilderBase &builder, Marker marker,
                             llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments,
                             llvm::StringRef text = {});

llvm::CallInst *createCheck(llvm::IRBuilderBase &builder, llvm::Value *holds,
                            Ending ending, llvm::StringRef reason);
llvm::Value *ask(llvm::IRBuilderBase &builder, Question question);

std::optional<Marker> markerOf(const llvm::Value *value);

llvm::StringRef textOf(const llvm::CallBase &marker);

llvm::CallInst *findMarker(llvm::BasicBlock &block, Marker marker);

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_MARKERS_H
