// LLVM has no way to ask for PTX's cache operators.

#include "Lowering.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace tornado::ptx {

static constexpr int words = 4;

static LLVM::InlineAsmOp assemble(Builder &builder, TypeRange results,
                                  ValueRange operands, StringRef text,
                                  StringRef constraints) {
  return builder.make<LLVM::InlineAsmOp>(
      results, operands, text, constraints, /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
}

Operation *loadStreaming(Builder &builder, Type type, Value address) {
  const Type word = builder.getI32Type();
  const Value loaded =
      assemble(builder,
               LLVM::LLVMStructType::getLiteral(builder.getContext(),
                                                SmallVector<Type>(words, word)),
               address, "ld.global.cs.v4.b32 {$0, $1, $2, $3}, [$4];",
               "=r,=r,=r,=r,l,~{memory}")
          .getResult(0);
  Value vector = builder.make<LLVM::PoisonOp>(VectorType::get(words, word));
  for (const int index : llvm::seq(words))
    vector = builder.make<LLVM::InsertElementOp>(
        vector, builder.make<LLVM::ExtractValueOp>(loaded, index),
        builder.i32(index));
  return builder.make<LLVM::BitcastOp>(type, vector);
}

Operation *storeStreaming(Builder &builder, Value value, Value address) {
  const Value vector = builder.make<LLVM::BitcastOp>(
      VectorType::get(words, builder.getI32Type()), value);
  SmallVector<Value> operands{address};
  for (const int index : llvm::seq(words))
    operands.push_back(
        builder.make<LLVM::ExtractElementOp>(vector, builder.i32(index)));
  return assemble(builder, {}, operands,
                  "st.global.cs.v4.b32 [$0], {$1, $2, $3, $4};",
                  "l,r,r,r,r,~{memory}");
}

} // namespace tornado::ptx
