#ifndef TORNADO_LIB_EXTRACT_VALUETRANSLATOR_H
#define TORNADO_LIB_EXTRACT_VALUETRANSLATOR_H

#include "Steps.h"
#include "tornado/Dialect/Builder.h"

#include "llvm/IR/Operator.h"

namespace tornado::extract {

/// Translates straight-line LLVM instructions at a builder's position.
///
/// An integer of an odd width is held zero-extended in the next larger one. A
/// pointer is an i64: its offset from its root if it has one, else its address.
class ValueTranslator {
public:
  ValueTranslator(const Loops &loops, Builder &builder, mlir::Location fallback)
      : loops(loops), builder(builder), fallback(fallback) {}

  /// Reports an instruction that has no translation, and carries on.
  void translate(llvm::Instruction &instruction);

  void bind(llvm::Value *source, mlir::Value value);
  mlir::Value get(llvm::Value *source);
  /// `source` in the form in which `user` holds it.
  mlir::Value getFor(llvm::Value *source, llvm::Value *user);
  /// Null for a type that has no translation.
  mlir::Type typeOf(llvm::Type *type);
  mlir::Location locationOf(const llvm::Instruction &instruction) const;
  void reject(llvm::Instruction &instruction);

  /// Moves each local variable in to where the source declares it, if all its
  /// uses follow that. It then carries nothing through the loops around.
  void narrowScopes();

  /// Roots are declared before this loop, and local variables at its top.
  mlir::scf::ForOp outerLoop;
  bool failed = false;

private:
  struct Place {
    mlir::Value buffer;
    mlir::Value offset;
  };

  mlir::Value convert(llvm::Instruction &instruction);
  mlir::Value convertInteger(llvm::BinaryOperator &op);
  mlir::Value convertFloat(llvm::Instruction &op);
  mlir::Value convertCompare(llvm::CmpInst &compare);
  mlir::Value convertCast(llvm::CastInst &cast);
  mlir::Value convertIntrinsic(llvm::CallInst &call);
  bool translateEffect(llvm::Instruction &instruction);
  bool translateMarker(llvm::CallInst &call, Marker marker);
  bool translatePrint(llvm::CallInst &call);

  mlir::Value getSigned(llvm::Value *source);
  mlir::Value masked(mlir::Value value, llvm::Type *type);
  /// Half precision is computed in single precision and rounded.
  mlir::Value getReal(llvm::Value *source);
  mlir::Value resizeReal(mlir::Value value, mlir::Type type);

  llvm::Value *rootOf(llvm::Value *pointer);
  mlir::Value addressOf(llvm::Value *pointer);
  mlir::Value distanceOf(llvm::GEPOperator &step);
  mlir::Value bufferOf(llvm::Value *root);
  /// Its offset in the block of local memory.
  mlir::Value placeLocalArray(mlir::Value bytes);
  Place placeOf(llvm::Instruction &access);
  mlir::Value load(llvm::LoadInst &access);
  void store(llvm::StoreInst &access);

  const Loops &loops;
  Builder &builder;
  mlir::Location fallback;
  llvm::DenseMap<llvm::Value *, mlir::Value> values;
  llvm::DenseMap<llvm::Value *, llvm::Value *> roots;
  llvm::DenseMap<llvm::Value *, mlir::Value> buffers;
  llvm::DenseMap<llvm::Value *, std::int64_t> localNumbers;
  /// What the local arrays so far take, or null.
  mlir::Value localBytes;
  /// A placeholder at each start of a variable's life.
  llvm::SmallVector<std::pair<llvm::Value *, mlir::Operation *>> declarations;
};

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_VALUETRANSLATOR_H
