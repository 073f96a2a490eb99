#include "Lowering.h"
#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Libm.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tornado::ptx {
namespace {

constexpr unsigned bufferAlignment = 16;

unsigned addressSpace(Space space) {
  switch (space) {
  case Space::Global:
    return 1;
  case Space::Local:
    return 3;
  case Space::Private:
    return 0;
  }
  llvm_unreachable("covered switch");
}

/// The threads towards which an update of it must be atomic.
StringRef scopeOf(TypedValue<BufferType> buffer) {
  return buffer.getType().getSpace() == Space::Local ? "block" : "device";
}

LLVM::AtomicBinOp atomicKind(Operator kind) {
  switch (kind) {
  case Operator::Add:
    return LLVM::AtomicBinOp::add;
  case Operator::And:
    return LLVM::AtomicBinOp::_and;
  case Operator::Or:
    return LLVM::AtomicBinOp::_or;
  case Operator::Xor:
    return LLVM::AtomicBinOp::_xor;
  case Operator::MinSigned:
    return LLVM::AtomicBinOp::min;
  case Operator::MaxSigned:
    return LLVM::AtomicBinOp::max;
  case Operator::MinUnsigned:
    return LLVM::AtomicBinOp::umin;
  case Operator::MaxUnsigned:
    return LLVM::AtomicBinOp::umax;
  case Operator::AddFloat:
    return LLVM::AtomicBinOp::fadd;
  case Operator::Mul:
  case Operator::MulFloat:
  case Operator::MinFloat:
  case Operator::MaxFloat:
    break;
  }
  llvm_unreachable("the verifier allows only native operators");
}

/// Converts every `tornado` operation that a kernel can hold.
class KernelOpLowering : public ConversionPattern {
public:
  KernelOpLowering(const LLVMTypeConverter &types, ModuleOp kernels,
                   MathLibrary library, Architecture architecture)
      : ConversionPattern(types, MatchAnyOpTypeTag(), 1, kernels.getContext()),
        kernels(kernels), library(library), architecture(architecture) {
    kernels.walk([&](MmaOp mma) {
      if (architecture.isExact && suitsWarpGroups(mma))
        asynchronous = mma.getColumnFormat() <= Format::U8
                           ? Type(IntegerType::get(getContext(), 32))
                           : Float32Type::get(getContext());
      sumBytes = mma.getSums().getDefiningOp<AllocaOp>().getSize();
    });
  }

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa<TornadoDialect>(op->getDialect()))
      return failure();
    Builder builder(op->getLoc(), rewriter);
    if (lowerTensorOperation(op, operands, builder)) {
      rewriter.eraseOp(op);
      return success();
    }
    Operation *lowered = lower(op, operands, builder);
    if (!lowered)
      return failure();
    rewriter.replaceOp(op,
                       lowered->getResults().take_front(op->getNumResults()));
    return success();
  }

private:
  bool lowerTensorOperation(Operation *op, ArrayRef<Value> operands,
                            Builder &builder) const {
    auto call = [&](StringRef name, ValueRange arguments) {
      builder.make<LLVM::CallIntrinsicOp>(
          builder.getStringAttr("llvm.nvvm." + name), arguments);
    };
    if (isa<CopyOp>(op)) {
      const Value from = displace(builder, operands[0], operands[1]);
      call("cp.async.cg.shared.global.16",
           {displace(builder, operands[2], operands[3]), from});
    } else if (isa<CommitCopiesOp>(op)) {
      builder.make<NVVM::CpAsyncCommitGroupOp>();
    } else if (auto await = dyn_cast<AwaitCopiesOp>(op)) {
      builder.make<NVVM::CpAsyncWaitGroupOp>(await.getPending());
      builder.make<NVVM::Barrier0Op>();
    } else if (auto mma = dyn_cast<MmaOp>(op)) {
      lowerMma(builder, mma, operands, architecture);
    } else if (!isa<AwaitSumsOp>(op)) {
      return false;
    } else if (asynchronous) {
      awaitWarpGroup(builder, operands[0], asynchronous, sumBytes / 4);
    }
    return true;
  }

  Operation *lower(Operation *op, ArrayRef<Value> operands,
                   Builder &builder) const {
    // Accesses end with a buffer and an offset.
    auto address = [&] {
      return displace(builder, operands[operands.size() - 2], operands.back());
    };
    auto word = [&](int value) -> Value {
      return builder.make<LLVM::ConstantOp>(builder.getI32Type(), value);
    };
    auto callForWord = [&](StringRef name, ValueRange arguments) {
      return builder.make<LLVM::CallIntrinsicOp>(
          builder.getI32Type(), builder.getStringAttr("llvm.nvvm." + name),
          arguments);
    };
    constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
    return TypeSwitch<Operation *, Operation *>(op)
        .Case([&](AllocaOp alloca) { return allocate(alloca, builder); })
        .Case([&](LoadOp load) -> Operation * {
          if (op->hasAttr(lastUseAttrName))
            return loadStreaming(builder, load.getType(), address());
          return builder.make<LLVM::LoadOp>(load.getType(), address(),
                                            byteWidth(load.getType()));
        })
        .Case([&](StoreOp) -> Operation * {
          if (op->hasAttr(lastUseAttrName))
            return storeStreaming(builder, operands[0], address());
          return builder.make<LLVM::StoreOp>(operands[0], address(),
                                             byteWidth(operands[0].getType()));
        })
        .Case([&](AtomicOp atomic) -> Operation * {
          // Many threads that poll a word would take turns at updating it.
          if (atomic.getKind() == Operator::Add &&
              constantOf(atomic.getValue()) == 0)
            return builder.make<LLVM::LoadOp>(atomic.getType(), address(),
                                              byteWidth(atomic.getType()),
                                              /*isVolatile=*/true);
          return builder.make<LLVM::AtomicRMWOp>(
              atomicKind(atomic.getKind()), address(), operands[0], relaxed,
              scopeOf(atomic.getBuffer()));
        })
        .Case([&](WarpLevelsOp) {
          return builder.make<LLVM::ConstantOp>(builder.getI64Type(), 5);
        })
        .Case<ShuffleOp, LaneOp>([&](Operation *) {
          return callForWord(isa<LaneOp>(op) ? "shfl.sync.idx.i32"
                                             : "shfl.sync.bfly.i32",
                             {word(-1), operands[0], operands[1], word(31)});
        })
        .Case([&](BallotOp) {
          return callForWord("vote.ballot.sync", {word(-1), operands[0]});
        })
        .Case([&](DotOp dot) {
          return callForWord(llvm::formatv("idp4a.{0}.{1}",
                                           dot.getLeftHasSign() ? 's' : 'u',
                                           dot.getRightHasSign() ? 's' : 'u')
                                 .str(),
                             {operands[1], operands[2], operands[0]});
        })
        .Case([&](CompareExchangeOp exchange) {
          return builder.make<LLVM::ExtractValueOp>(
              builder.make<LLVM::AtomicCmpXchgOp>(
                  address(), operands[0], operands[1], relaxed, relaxed,
                  scopeOf(exchange.getBuffer())),
              0);
        })
        .Case([&](DisplaceOp) { return address(); })
        .Case([&](AddressOp) {
          return builder.make<LLVM::PtrToIntOp>(builder.getI64Type(),
                                                operands[0]);
        })
        .Case([&](UndefinedOp undefined) {
          return builder.make<LLVM::ZeroOp>(undefined.getType());
        })
        .Case([&](GridOp grid) {
          return builder.make<LLVM::ZExtOp>(builder.getI64Type(),
                                            readGrid(grid, builder));
        })
        .Case([&](BarrierOp) { return builder.make<NVVM::Barrier0Op>(); })
        .Case([&](LibmOp libm) { return callLibm(libm, operands, builder); })
        .Default(nullptr);
  }

  /// Each term of an offset in shared memory gets a step of its own. LLVM then
  /// keeps the common part in a register, and the constants in the
  /// instructions.
  static LLVM::GEPOp displace(Builder &builder, Value buffer, Value offset) {
    const bool isShared =
        cast<LLVM::LLVMPointerType>(buffer.getType()).getAddressSpace() ==
        addressSpace(Space::Local);
    if (auto sum = offset.getDefiningOp<LLVM::AddOp>();
        sum && (isShared || matchPattern(sum.getRhs(), m_Constant())))
      return displace(builder, displace(builder, buffer, sum.getLhs()),
                      sum.getRhs());
    return builder.make<LLVM::GEPOp>(buffer.getType(), builder.getI8Type(),
                                     buffer, offset);
  }

  Operation *allocate(AllocaOp alloca, Builder &builder) const {
    const Type pointer = getTypeConverter()->convertType(alloca.getType());
    const Type bytes =
        LLVM::LLVMArrayType::get(builder.getI8Type(), alloca.getSize());
    if (alloca.getType().getSpace() == Space::Private)
      return builder.make<LLVM::AllocaOp>(
          pointer, bytes,
          builder.make<LLVM::ConstantOp>(builder.getI32Type(), 1),
          bufferAlignment);
    Builder top = builder;
    top.setInsertionPointToStart(ModuleOp(kernels).getBody());
    const bool isDynamic = alloca->hasAttr(localBytesAttrName);
    return builder.make<LLVM::AddressOfOp>(top.make<LLVM::GlobalOp>(
        isDynamic ? LLVM::LLVMArrayType::get(builder.getI8Type(), 0) : bytes,
        false, isDynamic ? LLVM::Linkage::External : LLVM::Linkage::Internal,
        "shared" + std::to_string(sharedArrays++), Attribute(),
        isDynamic ? tensorAlignment : bufferAlignment,
        addressSpace(Space::Local)));
  }

  template <typename X, typename Y, typename Z>
  static Value readAxis(unsigned axis, Builder &builder) {
    if (axis == 0)
      return builder.make<X>(builder.getI32Type());
    if (axis == 1)
      return builder.make<Y>(builder.getI32Type());
    return builder.make<Z>(builder.getI32Type());
  }

  static Value readGrid(GridOp grid, Builder &builder) {
    using namespace NVVM;
    switch (grid.getQuery()) {
    case GridQuery::LocalId:
      return readAxis<ThreadIdXOp, ThreadIdYOp, ThreadIdZOp>(grid.getAxis(),
                                                             builder);
    case GridQuery::LocalSize:
      return readAxis<BlockDimXOp, BlockDimYOp, BlockDimZOp>(grid.getAxis(),
                                                             builder);
    case GridQuery::GroupId:
      return readAxis<BlockIdXOp, BlockIdYOp, BlockIdZOp>(grid.getAxis(),
                                                          builder);
    case GridQuery::GroupCount:
      return readAxis<GridDimXOp, GridDimYOp, GridDimZOp>(grid.getAxis(),
                                                          builder);
    }
    llvm_unreachable("covered switch");
  }

  std::string libraryName(LibmOp op) const {
    const std::string name = op.getFunction().str();
    const bool isSingle = op.getArguments()[0].getType().isF32();
    const bool mayApproximate =
        isSingle && kernels->hasAttr(approximateAttrName);
    if (library == MathLibrary::Libclc) {
      // LLVM has no PTX for its other native functions.
      const std::string full =
          mayApproximate && llvm::is_contained({"cos", "sin", "tan"}, name)
              ? "native_" + name
              : name;
      std::string mangled = "_Z" + std::to_string(full.size()) + full;
      for (const char parameter :
           findLibmFunction(name)->signature.drop_front())
        mangled += parameter == 'f' && !isSingle ? 'd' : parameter;
      return mangled;
    }
    const bool isFast =
        mayApproximate && llvm::is_contained({"cos", "exp", "exp10", "log",
                                              "log10", "log2", "sin", "tan"},
                                             op.getFunction());
    return (isFast ? "__nv_fast_" : "__nv_") + name + (isSingle ? "f" : "");
  }

  Operation *callLibm(LibmOp op, ValueRange arguments, Builder &builder) const {
    if (llvm::is_contained({"ceil", "copysign", "fabs", "floor", "fma", "rint",
                            "round", "sqrt", "trunc"},
                           op.getFunction()))
      return builder.make<LLVM::CallIntrinsicOp>(
          op.getType(), builder.getStringAttr("llvm." + op.getFunction()),
          arguments);
    ModuleOp module = kernels;
    const std::string name = libraryName(op);
    auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
    if (!callee) {
      Builder top = builder;
      top.setInsertionPointToStart(module.getBody());
      callee = top.make<LLVM::LLVMFuncOp>(
          name, LLVM::LLVMFunctionType::get(
                    op.getType(), llvm::to_vector(arguments.getTypes())));
    }
    return builder.make<LLVM::CallOp>(callee, arguments);
  }

  ModuleOp kernels;
  MathLibrary library;
  Architecture architecture;
  /// The type of the sums, if the module's product runs beside its threads.
  Type asynchronous;
  unsigned sumBytes = 0;
  mutable unsigned sharedArrays = 0;
};

/// The first Pascal GPUs have no instruction for it.
void expandDot(DotOp dot) {
  Builder builder(dot);
  Value sum = dot.getSum();
  for (int shift = 0; shift < 32; shift += 8) {
    auto byteOf = [&](Value word, bool hasSign) {
      const Value low = builder.fold<arith::ShRUIOp>(word, builder.i32(shift));
      return builder.resize(builder.resize(low, builder.getI8Type(), false),
                            dot.getType(), hasSign);
    };
    const Value left = byteOf(dot.getLeft(), dot.getLeftHasSign());
    sum = builder.apply(
        Operator::Add, sum,
        builder.mul(left, byteOf(dot.getRight(), dot.getRightHasSign())));
  }
  dot.replaceAllUsesWith(sum);
  dot.erase();
}

/// Passes on to LLVM what the schedule knows.
void annotate(func::FuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  OpBuilder builder(context);
  kernel.walk([&](scf::ForOp loop) {
    auto times = loop->getAttrOfType<IntegerAttr>(unrollAttrName);
    if (!times)
      return;
    const bool isOff = times.getInt() == 1;
    const auto unroll = LLVM::LoopUnrollAttr::get(
        context, isOff ? builder.getBoolAttr(true) : nullptr,
        isOff ? nullptr : times, {}, {}, {}, {}, {});
    loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                         context, {}, {}, {}, unroll, {}, {},
                                         {}, {}, {}, {}, {}, {}, {}, {}, {}));
  });
  // LLVM then finds the read-only buffers, and loads them through the texture
  // cache.
  for (const BlockArgument argument : kernel.getArguments())
    if (isa<BufferType>(argument.getType()) && isRestricted(argument))
      kernel.setArgAttr(argument.getArgNumber(),
                        LLVM::LLVMDialect::getNoAliasAttrName(),
                        builder.getUnitAttr());
  kernel->removeAttr(disjointAttrName);
  if (const Attribute groups = kernel->removeAttr(occupancyAttrName))
    kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(), groups);
  if (auto size =
          dyn_cast_or_null<IntegerAttr>(kernel->removeAttr(groupSizeAttrName)))
    kernel->setAttr(
        NVVM::NVVMDialect::getReqntidAttrName(),
        builder.getDenseI32ArrayAttr({static_cast<int>(size.getInt()), 1, 1}));
}

/// See abi::Parameter::LocalMemory.
void declareLocalParameter(func::FuncOp kernel) {
  for (BlockArgument parameter : kernel.getArguments())
    if (auto type = dyn_cast<BufferType>(parameter.getType());
        type && type.getSpace() == Space::Local) {
      Value memory =
          Builder::atStartOf(kernel).allocate(1, Space::Local, "arrays");
      mark(memory.getDefiningOp(), localBytesAttrName);
      parameter.replaceAllUsesWith(memory);
      return (void)kernel.eraseArgument(parameter.getArgNumber());
    }
}

/// Turns structured control flow, and jumps out of it, into branches.
LogicalResult flatten(func::FuncOp kernel) {
  declareLocalParameter(kernel);
  annotate(kernel);
  for (const unsigned index : llvm::seq(kernel.getNumArguments()))
    kernel.removeArgAttr(index, internalAttrName);
  IRRewriter rewriter(kernel.getContext());
  Block &entry = kernel.front();
  // LLVM keeps only the entry block's variables in registers.
  kernel.walk(
      [&](AllocaOp alloca) { alloca->moveBefore(&entry, entry.begin()); });
  // An empty scope stays behind, and marks where each one ends.
  SmallVector<std::pair<LeaveOp, ScopeOp>> jumps;
  SmallVector<ScopeOp> scopes;
  kernel.walk([&](LeaveOp leave) {
    jumps.emplace_back(leave, leave->getParentOfType<ScopeOp>());
  });
  kernel.walk([&](ScopeOp scope) { scopes.push_back(scope); });
  for (ScopeOp scope : scopes)
    scope->getBlock()->getOperations().splice(scope->getIterator(),
                                              scope.getBody()->getOperations());

  RewritePatternSet patterns(kernel.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  ConversionTarget target(*kernel.getContext());
  target.addIllegalDialect<scf::SCFDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(applyPartialConversion(kernel, target, std::move(patterns))))
    return failure();

  for (ScopeOp scope : scopes) {
    Block *before = scope->getBlock(), *done = before->splitBlock(scope);
    rewriter.setInsertionPointToEnd(before);
    cf::BranchOp::create(rewriter, scope.getLoc(), done);
  }
  for (auto [leave, scope] : jumps) {
    leave->getBlock()->splitBlock(std::next(leave->getIterator()));
    rewriter.setInsertionPoint(leave);
    rewriter.replaceOpWithNewOp<cf::BranchOp>(leave, scope->getBlock());
  }
  for (ScopeOp scope : scopes)
    scope.erase();
  (void)eraseUnreachableBlocks(rewriter, kernel->getRegions());
  kernel->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                  rewriter.getUnitAttr());
  return success();
}

bool isRoundedProduct(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::NegFOp, arith::ExtFOp>(op))
    return isRoundedProduct(op->getOperand(0));
  return op && op->hasAttr(roundedAttrName);
}

/// Only the user's arithmetic may be fused. A maths library counts on its
/// roundings. LLVM gives a sum's flags to a product whose sign it moves, so the
/// sum of a rounded product has none either.
void allowFusing(ModuleOp kernels) {
  const auto contract = arith::FastMathFlagsAttr::get(
      kernels.getContext(), arith::FastMathFlags::contract);
  kernels.walk([&](arith::ArithFastMathInterface op) {
    const bool mayFuse =
        isa<arith::MulFOp>(op)
            ? !op->hasAttr(roundedAttrName)
            : isa<arith::AddFOp, arith::SubFOp>(op) &&
                  llvm::none_of(op->getOperands(), isRoundedProduct);
    if (mayFuse && !kernels->hasAttr(unfusedAttrName))
      op->setAttr(op.getFastMathAttrName(), contract);
  });
  kernels.walk([](arith::MulFOp op) { op->removeAttr(roundedAttrName); });
}

} // namespace

LogicalResult lowerToNVVM(ModuleOp kernels, MathLibrary library,
                          Architecture architecture) {
  MLIRContext *context = kernels.getContext();
  context->loadDialect<cf::ControlFlowDialect, LLVM::LLVMDialect,
                       NVVM::NVVMDialect>();
  kernels.walk([](MmaOp mma) { mma.getBody()->clear(); });
  if (architecture.generation < 61)
    kernels.walk(expandDot);
  allowFusing(kernels);
  for (auto kernel : kernels.getOps<func::FuncOp>()) {
    // Products by single warps are slower with bulk copies.
    const WalkResult byWarps = kernel.walk([](MmaOp mma) {
      return suitsWarpGroups(mma) ? WalkResult::advance()
                                  : WalkResult::interrupt();
    });
    if (architecture.isExact && !byWarps.wasInterrupted())
      copyInBulk(kernel);
    else
      copyInPieces(kernel);
    if (failed(flatten(kernel)))
      return failure();
  }

  LLVMTypeConverter types(context);
  types.addConversion([&](BufferType buffer) {
    return LLVM::LLVMPointerType::get(context, addressSpace(buffer.getSpace()));
  });
  RewritePatternSet patterns(context);
  patterns.add<KernelOpLowering>(types, kernels, library, architecture);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  target.addLegalOp<ModuleOp>();
  return applyFullConversion(kernels, target, std::move(patterns));
}

} // namespace tornado::ptx
