#include "Markers.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace tornado::extract {

static constexpr StringLiteral kindAttr = "tornado-marker";
static constexpr StringLiteral textAttr = "tornado-text";

static Function *declare(Module &module, Marker marker, FunctionType *type) {
  const std::string kind(1, static_cast<char>('a' + static_cast<int>(marker)));
  std::string name = "tornado.marker." + kind + ".";
  raw_string_ostream(name) << *type;
  if (Function *known = module.getFunction(name))
    return known;
  Function *function =
      Function::Create(type, GlobalValue::ExternalLinkage, name, module);
  function->addFnAttr(kindAttr, kind);
  function->setDoesNotThrow();
  if (marker != Marker::Check)
    function->setWillReturn();
  if (marker == Marker::Narrow || marker == Marker::Opaque ||
      marker == Marker::HostLoad || marker == Marker::Readable ||
      marker == Marker::Resident || marker == Marker::Ask ||
      marker == Marker::Grid || marker == Marker::LocalArray) {
    function->setDoesNotAccessMemory();
    // LLVM must leave an opaque value inside its loop.
    if (marker != Marker::Opaque)
      function->setSpeculatable();
  } else if (marker >= Marker::Barrier) {
    // Threads meet at one call, so LLVM may not copy it into branches.
    function->setConvergent();
    function->addFnAttr(Attribute::NoMerge);
  } else if (marker != Marker::Atomic && marker != Marker::Exchange) {
    function->setOnlyAccessesInaccessibleMemory();
    function->addFnAttr(Attribute::NoMerge);
  }
  return function;
}

CallInst *createMarker(IRBuilderBase &builder, Marker marker, Type *result,
                       ArrayRef<Value *> arguments, StringRef text) {
  const auto types =
      map_to_vector(arguments, [](Value *value) { return value->getType(); });
  CallInst *call =
      builder.CreateCall(declare(*builder.GetInsertBlock()->getModule(), marker,
                                 FunctionType::get(result, types, false)),
                         arguments);
  if (!text.empty())
    call->addFnAttr(Attribute::get(call->getContext(), textAttr, text));
  return call;
}

CallInst *createCheck(IRBuilderBase &builder, Value *holds, Ending ending,
                      StringRef reason) {
  return createMarker(builder, Marker::Check, builder.getVoidTy(),
                      {holds, builder.getInt32(static_cast<unsigned>(ending)),
                       builder.getInt32(0)},
                      reason);
}

Value *ask(IRBuilderBase &builder, Question question) {
  return createMarker(builder, Marker::Ask, builder.getInt64Ty(),
                      {builder.getInt32(static_cast<unsigned>(question))});
}

std::optional<Marker> markerOf(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  if (!call || !call->hasFnAttr(kindAttr))
    return std::nullopt;
  return static_cast<Marker>(call->getFnAttr(kindAttr).getValueAsString()[0] -
                             'a');
}

StringRef textOf(const CallBase &marker) {
  return marker.getFnAttr(textAttr).getValueAsString();
}

CallInst *findMarker(BasicBlock &block, Marker marker) {
  for (Instruction &instruction : block)
    if (markerOf(&instruction) == marker)
      return cast<CallInst>(&instruction);
  return nullptr;
}

} // namespace tornado::extract
