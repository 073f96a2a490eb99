// Prints kernels as OpenCL C 1.2.

#include "../C/Printer.h"
#include "CpuMaths.h"
#include "Hazards.h"
#include "Indices.h"
#include "Snippets.h"
#include "Tensors.h"
#include "Vectorizable.h"
#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Target/Targets.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <set>

using namespace mlir;

namespace tornado {
namespace {

using c::Expression;
using c::Precedence;
using c::typeName;

bool isForCpu(ModuleOp kernels) {
  return kernels.getName().value_or("").ends_with(".cpu");
}

class OpenCLPrinter : c::Printer {
public:
  explicit OpenCLPrinter(ModuleOp kernels) : kernels(kernels) {}

  std::string run() {
    for (auto kernel : kernels.getOps<func::FuncOp>())
      printKernel(kernel);
    std::string program = "// The parallel loop at " +
                          c::quote(describeLocation(kernels.getLoc())) + "\n";
    if (kernels->hasAttr(unfusedAttrName))
      program += "#pragma OPENCL FP_CONTRACT OFF\n";
    const auto usesDouble = [](Operation *op) {
      return llvm::any_of(op->getOperandTypes(),
                          [](Type type) { return type.isF64(); })
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    };
    if (kernels.walk(usesDouble).wasInterrupted())
      program += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    for (const std::string &declaration : declarations)
      program += declaration + "\n";
    return program + takeText();
  }

private:
  static StringRef spaceOf(Value buffer) {
    switch (cast<BufferType>(buffer.getType()).getSpace()) {
    case Space::Global:
      return "__global ";
    case Space::Local:
      return "__local ";
    case Space::Private:
      return "";
    }
    llvm_unreachable("covered switch");
  }

  /// The user's program may reach one object through several types.
  std::string aliasingName(Type type) {
    const std::string name = typeName(type);
    declarations.insert("typedef " + name + " __attribute__((may_alias)) any_" +
                        name + ";");
    return "any_" + name;
  }

  std::string pointerType(Value buffer) {
    const Type element = opencl::elementTypeOf(buffer);
    if (!element)
      return spaceOf(buffer).str() + "char *";
    return spaceOf(buffer).str() +
           (typesDiffer ? aliasingName(element) : typeName(element)) + " *";
  }

  static bool isInternal(Value buffer, func::FuncOp kernel) {
    auto argument = dyn_cast<BlockArgument>(buffer);
    return argument && argument.getOwner() == &kernel.front() &&
           kernel.getArgAttr(argument.getArgNumber(), internalAttrName);
  }

  void printKernel(func::FuncOp kernel) {
    startFunction();
    DenseSet<Type> types;
    kernel.walk([&](Operation *op) {
      for (const Value operand : op->getOperands())
        if (isa<BufferType>(operand.getType()) &&
            spaceOf(operand) == "__global " && !isInternal(operand, kernel))
          types.insert(opencl::elementTypeOf(operand));
    });
    typesDiffer = types.size() > 1;

    SmallVector<std::string> parameters, views;
    for (const Value argument : kernel.getArguments()) {
      const std::string name = declare(argument);
      if (!isa<BufferType>(argument.getType())) {
        parameters.push_back(typeName(argument.getType()) + " " + name);
        continue;
      }
      const std::string buffer = freshName(name + "_buffer");
      if (spaceOf(argument) == "__local ") {
        // The type says how the driver must align it.
        parameters.push_back("__local int4 *" + buffer);
        views.push_back(llvm::formatv("{0}{1} = ({0}){2};",
                                      pointerType(argument), name, buffer));
        continue;
      }
      const std::string offset = freshName(name + "_offset");
      parameters.push_back(llvm::formatv(
          "__global char *{0}{1}, long {2}",
          isRestricted(argument) ? "restrict " : "", buffer, offset));
      if (!argument.use_empty())
        views.push_back(llvm::formatv("{0}{1} = ({0})({2} + {3});",
                                      pointerType(argument), name, buffer,
                                      offset));
    }
    line(Twine());
    printGroupSize(kernel);
    printVectorWidth(kernel);
    open("__kernel void " + kernel.getName() + "(\n    " +
         llvm::join(parameters, ",\n    ") + ")");
    for (const std::string &view : views)
      line(view);
    printBlock(kernel.front());
    close();
  }

  /// Clang would otherwise halve a CPU's widest vectors.
  void printVectorWidth(Operation *kernel) {
    auto isWide = [](Type type) {
      auto vector = dyn_cast<VectorType>(type);
      return vector &&
             vector.getNumElements() * vector.getElementTypeBitWidth() >= 512;
    };
    if (kernel
            ->walk([&](Operation *op) {
              return llvm::any_of(op->getResultTypes(), isWide)
                         ? WalkResult::interrupt()
                         : WalkResult::advance();
            })
            .wasInterrupted())
      line("__attribute__((min_vector_width(512)))");
  }

  /// NVIDIA's compiler ignores the runtime's limit on registers, which makes
  /// room for 512 threads, in a kernel that states its size.
  void printGroupSize(Operation *kernel) {
    auto size = kernel->getAttrOfType<IntegerAttr>(groupSizeAttrName),
         groups = kernel->getAttrOfType<IntegerAttr>(occupancyAttrName);
    if (!size)
      return;
    const bool needsLimit = groups && groups.getInt() * size.getInt() == 512;
    if (needsLimit)
      line("#ifndef __NV_CL_C_VERSION");
    line("__attribute__((reqd_work_group_size(" + Twine(size.getInt()) +
         ", 1, 1)))");
    if (needsLimit)
      line("#endif");
  }

  std::string pointerTo(Value buffer, Value offset,
                        const std::string &pointee) {
    const std::string space = spaceOf(buffer).str();
    return "(" + space + pointee + " *)((" + space + "char *)" +
           use(buffer, Precedence::Unary) + " + " +
           use(offset, Precedence::Product) + ")";
  }

  Expression element(Operation *access, Value buffer, Value offset, Type type) {
    if (scalars.contains(buffer))
      return {use(buffer), Precedence::Atom, true};
    if (access->hasAttr(opencl::indexedAttrName))
      return {use(buffer) + "[" + use(offset) + "]", Precedence::Atom, true};
    // OpenCL 1.2 has no atomic load. This at least reads just once.
    const char *qualifier =
        access->hasAttr(tolerantAttrName) ? "volatile " : "";
    return {"*" + pointerTo(buffer, offset, qualifier + aliasingName(type)),
            Precedence::Unary, true};
  }

  Expression expressLibm(LibmOp op) {
    if (const std::string own = opencl::defineForCpu(op);
        isForCpu(kernels) && !own.empty()) {
      declarations.insert(own);
      return call(op.getFunction() + "_" + typeName(op.getType()),
                  op.getArguments());
    }
    const bool isNative =
        kernels->hasAttr(approximateAttrName) && op.getType().isF32() &&
        llvm::is_contained({"cos", "exp", "exp2", "exp10", "log", "log2",
                            "log10", "sin", "tan"},
                           op.getFunction());
    return call((isNative ? "native_" : "") + op.getFunction(),
                op.getArguments());
  }

  void declareHalfHelper(Operation *op) {
    if (isa<arith::ExtFOp>(op) && op->getOperand(0).getType().isF16())
      declarations.insert(opencl::halfToFloat.str());
    if (isa<arith::TruncFOp>(op) && op->getResult(0).getType().isF16())
      declarations.insert(
          llvm::formatv("short half_from_{0}({0} x) {{ short h; "
                        "vstore_half_rte(x, 0, (half *)&h); return h; }",
                        typeName(op->getOperand(0).getType())));
  }

  /// Conversions, choices, and integer arithmetic, which wraps around.
  Expression expressOnVectors(Operation *op) {
    const auto from = cast<VectorType>(op->getOperand(0).getType());
    const std::string type = typeName(op->getResult(0).getType());
    // A lane of a condition must be as wide as those that it chooses between.
    if (auto compare = dyn_cast<arith::CmpFOp>(op))
      return {"convert_" + type + "(" + expressCompare(compare).text + ")"};
    if (auto select = dyn_cast<arith::SelectOp>(op))
      return {
          llvm::formatv("convert_{0}{1}({2}) ? {3} : {4}",
                        getElementTypeOrSelf(select).isF64() ? "long" : "int",
                        from.getNumElements(),
                        use(select.getCondition(), Precedence::Comparison),
                        use(select.getTrueValue(), Precedence::Comparison),
                        use(select.getFalseValue(), Precedence::Comparison)),
          Precedence::Conditional};
    const bool isSigned =
        isa<arith::ExtFOp, arith::ExtSIOp, arith::SIToFPOp, arith::ShRSIOp>(op);
    auto operand = [&](unsigned index) {
      const Value value = op->getOperand(index);
      return isSigned ? use(value, Precedence::Unary)
                      : call("as_u" + typeName(from), value).text;
    };
    if (from.getElementType().isF16()) {
      const std::int64_t count = from.getNumElements();
      declarations.insert(
          llvm::formatv("float{0} half_to_float{0}(short{0} h) {{ return "
                        "vload_half{0}(0, (const half *)&h); }",
                        count));
      return {llvm::formatv("convert_{0}(half_to_float{1}({2}))", type, count,
                            operand(0))};
    }
    if (isa<arith::TruncIOp>(op))
      return {"as_" + type + "(convert_u" + type + "(" + operand(0) + "))"};
    if (op->getNumOperands() == 1)
      return {"convert_" + type + "(" + operand(0) + ")"};
    const char *symbol = TypeSwitch<Operation *, const char *>(op)
                             .Case([](arith::AddIOp) { return " + "; })
                             .Case([](arith::SubIOp) { return " - "; })
                             .Case([](arith::MulIOp) { return " * "; })
                             .Case([](arith::AndIOp) { return " & "; })
                             .Case([](arith::OrIOp) { return " | "; })
                             .Case([](arith::XOrIOp) { return " ^ "; })
                             .Case([](arith::ShLIOp) { return " << "; })
                             .Default(" >> ");
    return {"as_" + type + "(" + operand(0) + symbol + operand(1) + ")"};
  }

  /// Only this one operation may be reassociated, so it gets its own block.
  Expression expressReassociable(Operation *op) {
    const std::string type = typeName(op->getResult(0).getType());
    const std::string total = freshName("total"), term = freshName("term");
    statement(type + " " + total + " = " + use(op->getOperand(0)) + ", " +
              term + " = " + use(op->getOperand(1)) + ";");
    open(Twine());
    line("#pragma clang fp reassociate(on)");
    line(total + (isa<arith::AddFOp>(op) ? " += " : " *= ") + term + ";");
    close();
    return {total};
  }

  Expression expressRounded(Operation *product) {
    const Type type = product->getResult(0).getType();
    declarations.insert(llvm::formatv(opencl::roundedProduct, typeName(type),
                                      type.isF32() ? "f32" : "f64",
                                      type.isF32() ? "f" : "d"));
    return call("rounded_" + typeName(type), product->getOperands());
  }

  Expression expressDot(DotOp dot) {
    const bool left = dot.getLeftHasSign(), right = dot.getRightHasSign();
    const char first = left ? 's' : 'u', second = right ? 's' : 'u';
    declarations.insert(llvm::formatv(opencl::byteDot, first, second,
                                      left ? "char" : "uchar",
                                      right ? "char" : "uchar"));
    return call(Twine("dot_") + Twine(first) + Twine(second),
                dot->getOperands());
  }

  std::optional<Expression> express(Operation *op) override {
    declareHalfHelper(op);
    if (op->hasAttr(roundedAttrName) && !kernels->hasAttr(unfusedAttrName))
      return expressRounded(op);
    if (op->hasAttr(opencl::opaqueAttrName)) {
      declarations.insert(opencl::opaque.str());
      return Expression{
          "opaque(" + expressArithmetic(op).value_or(Expression()).text + ")"};
    }
    if (isa<arith::ArithDialect>(op->getDialect()) && op->getNumOperands() &&
        isa<VectorType>(op->getOperand(0).getType()) &&
        !isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::MaxNumFOp, arith::MinNumFOp>(op))
      return expressOnVectors(op);
    if (opencl::isReassociable(op))
      return expressReassociable(op);
    return TypeSwitch<Operation *, std::optional<Expression>>(op)
        .Case([&](LoadOp load) {
          return element(op, load.getBuffer(), load.getOffset(),
                         load.getType());
        })
        .Case([&](LibmOp libm) { return expressLibm(libm); })
        .Case([&](DotOp dot) { return expressDot(dot); })
        .Case([&](AddressOp address) {
          return Expression{"(long)(size_t)" + use(address.getBuffer()),
                            Precedence::Unary};
        })
        .Case([&](GridOp grid) {
          return Expression{llvm::formatv("(long)get_{0}({1})",
                                          stringifyEnum(grid.getQuery()),
                                          grid.getAxis()),
                            Precedence::Unary};
        })
        .Case([&](WarpLevelsOp) {
          declarations.insert(opencl::shuffles.str());
          return Expression{"WARP_LEVELS"};
        })
        .Case([&](vector::ExtractOp extract) {
          return Expression{
              use(extract.getSource(), Precedence::Atom) + ".s" +
              llvm::utohexstr(extract.getStaticPosition()[0], true)};
        })
        .Case([&](vector::FromElementsOp vector) {
          return Expression{
              call("(" + typeName(vector.getType()) + ")", vector.getElements())
                  .text,
              Precedence::Unary};
        })
        .Default(std::nullopt);
  }

  void printAlloca(AllocaOp alloca) {
    const Type element = opencl::elementTypeOf(alloca);
    const std::string name = declare(alloca);
    const bool isTyped =
        element && llvm::all_of(alloca->getUsers(), [](Operation *user) {
          return user->hasAttr(opencl::indexedAttrName);
        });
    if (isTyped && alloca.getSize() == byteWidth(element) &&
        spaceOf(alloca).empty()) {
      scalars.insert(alloca);
      return statement(typeName(element) + " " + name + ";");
    }
    unsigned alignment = 16;
    for (Operation *user : alloca->getUsers())
      if (isa<LoadOp, StoreOp>(user))
        alignment = std::max(alignment, byteWidth(elementOf(user)));
    statement(llvm::formatv(
        "{0}{1} {2}[{3}]{4};", spaceOf(alloca),
        element ? typeName(element) : "char", name,
        llvm::divideCeil(alloca.getSize(), element ? byteWidth(element) : 1),
        isTyped
            ? ""
            : " __attribute__((aligned(" + std::to_string(alignment) + ")))"));
  }

  std::string atomicPrefix(Type type) {
    if (byteWidth(type) == 4)
      return "atomic_";
    declarations.insert(
        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable");
    return "atom_";
  }

  std::string floatAdder(Type type, StringRef space) {
    const std::string name =
        "atomic_add_" + typeName(type) + (space == "__local " ? "_local" : "");
    declarations.insert(llvm::formatv(
        "{1} {0}(volatile {4}{1} *p, {1} x) {{\n"
        "#ifdef __NV_CL_C_VERSION\n"
        "  asm volatile(\"atom.{5}.add.{6} %0, [%1], %0;\" : \"+{7}\"(x) : "
        "\"l\"((ulong)p) : \"memory\");\n"
        "  return x;\n"
        "#else\n"
        "  {2} seen = 0, old;\n"
        "  do {{\n"
        "    old = seen;\n"
        "    seen = {3}cmpxchg((volatile {4}{2} *)p, old, "
        "as_{2}(as_{1}(old) + x));\n"
        "  } while (seen != old);\n"
        "  return as_{1}(old);\n"
        "#endif\n"
        "}",
        name, typeName(type), type.isF32() ? "int" : "long", atomicPrefix(type),
        space, space == "__local " ? "shared" : "global",
        type.isF32() ? "f32" : "f64", type.isF32() ? "f" : "d"));
    return name;
  }

  std::string atomicCall(AtomicOp atomic) {
    const Type type = atomic.getValue().getType();
    const StringRef kind = stringifyEnum(atomic.getKind());
    const bool isUnsigned = kind.ends_with("ui");
    if (type.isInteger(64) && atomic.getKind() != Operator::Add)
      declarations.insert(
          "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable");
    const std::string function =
        type.isInteger() ? atomicPrefix(type) + kind.take_front(3).str()
                         : floatAdder(type, spaceOf(atomic.getBuffer()));
    return function + "(" +
           pointerTo(atomic.getBuffer(), atomic.getOffset(),
                     "volatile " + std::string(isUnsigned ? "u" : "") +
                         typeName(type)) +
           ", " +
           (isUnsigned ? useUnsigned(atomic.getValue())
                       : use(atomic.getValue())) +
           ")";
  }

  void printAtomicCall(Value old, const std::string &code) {
    if (old.use_empty())
      statement(code + ";");
    else
      statement("const " + typeName(old.getType()) + " " + declare(old) +
                " = " + code + ";");
  }

  void printStatement(Operation *op) override {
    TypeSwitch<Operation *>(op)
        .Case([&](AllocaOp alloca) { printAlloca(alloca); })
        .Case([&](StoreOp store) {
          statement(element(op, store.getBuffer(), store.getOffset(),
                            store.getValue().getType())
                        .text +
                    " = " + use(store.getValue()) + ";");
        })
        .Case([&](DisplaceOp view) {
          const std::string type = pointerType(view);
          statement(type + declare(view) + " = (" + type + ")" +
                    pointerTo(view.getBase(), view.getOffset(), "char") + ";");
        })
        .Case([&](AtomicOp atomic) {
          printAtomicCall(atomic, atomicCall(atomic));
        })
        .Case<LaneOp, BallotOp>([&](auto exchange) {
          declarations.insert(opencl::lanes.str());
          printAtomicCall(exchange,
                          call(isa<LaneOp>(op) ? "read_lane" : "take_ballot",
                               op->getOperands())
                              .text);
        })
        .Case([&](ShuffleOp shuffle) {
          printAtomicCall(shuffle, call("shuffle_xor", op->getOperands()).text);
        })
        .Case([&](CompareExchangeOp exchange) {
          printAtomicCall(
              exchange,
              atomicPrefix(exchange.getType()) + "cmpxchg(" +
                  pointerTo(exchange.getBuffer(), exchange.getOffset(),
                            "volatile " + typeName(exchange.getType())) +
                  ", " + use(exchange.getExpected()) + ", " +
                  use(exchange.getValue()) + ")");
        })
        .Case([&](BarrierOp barrier) {
          declarations.insert(opencl::paddedBarrier.str());
          statement(barrier.getGlobal()
                        ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
                        : "barrier(CLK_LOCAL_MEM_FENCE);");
        })
        .Case([&](LeaveOp) { statement("goto " + label + ";"); })
        .Case([&](ScopeOp scope) {
          const llvm::SaveAndRestore inner(label, freshName("done"));
          open(Twine());
          printBlock(*scope.getBody());
          close();
          line(label + ":;");
        })
        .Default([](Operation *other) {
          other->emitOpError("has no OpenCL C form");
        });
  }

  ModuleOp kernels;
  /// Sorted, which puts pragmas before the code that needs them.
  std::set<std::string> declarations;
  DenseSet<Value> scalars;
  bool typesDiffer = false;
  /// At the end of the scope that is being printed.
  std::string label;
};

} // namespace

std::string printOpenCL(ModuleOp kernels) {
  const OwningOpRef<ModuleOp> copy = kernels.clone();
  opencl::expandTensorOperations(*copy);
  c::guardDivisions(*copy);
  if (isForCpu(kernels))
    opencl::markVectorizable(*copy);
  opencl::convertOffsetsToIndices(*copy);
  opencl::avoidHazards(*copy);
  return OpenCLPrinter(*copy).run();
}

} // namespace tornado
