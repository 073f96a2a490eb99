#ifndef TORNADO_LIB_TRANSFORMS_THREADS_GROUP_H
#define TORNADO_LIB_TRANSFORMS_THREADS_GROUP_H

#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Plan.h"

namespace tornado {

/// The answers to a question about x, and to the same about y and z.
llvm::SmallVector<mlir::Value> askSizes(Builder &host, Question first);

/// What the threads of a task's work-group do together. A device with no
/// shuffles does it all through local memory. The whole group must take part,
/// unless stated.
class Group {
public:
  explicit Group(KernelOp kernel) : kernel(kernel) {}

  /// As the operations of these names.
  mlir::Value lane(Builder &builder, mlir::Value value, mlir::Value number);
  mlir::Value ballot(Builder &builder, mlir::Value vote);

  /// Whether any thread's vote is true. With `isForLanes`, a device with
  /// shuffles asks only the thread's sub-group.
  mlir::Value any(Builder &builder, mlir::Value vote, bool isForLanes);

private:
  void prepare();
  mlir::Value wordAt(Builder &builder, mlir::Value index) const;
  mlir::Value gather(Builder &builder, mlir::Value bits, mlir::Value leader);

  KernelOp kernel;
  /// A word for each thread, after the user's arrays.
  mlir::Value block, start;
  mlir::Value thread, lastThread;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_THREADS_GROUP_H
