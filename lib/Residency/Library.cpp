#include "Library.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace tornado::residency {
namespace {

/// A letter for each argument:
///
///   -  a number                    f  a stream
///   t  a text that is read         T  the same, up to `n` bytes
///   r  `n` bytes that are read     w  `n` bytes that may be written
///   e  a pointer that is written   o  a text of any length that is written
///   n  that size                   c  a number of such sizes
///   P  the format of printf        S  the format of scanf
StringRef signatureOf(StringRef name) {
  static const StringMap<StringRef> signatures = [] {
    StringMap<StringRef> all;
    auto add = [&](StringRef signature,
                   std::initializer_list<StringRef> names) {
      for (const StringRef each : names)
        all[each] = signature;
    };
    add("t", {"atof", "atoi", "atol", "atoll", "getenv", "puts", "strlen"});
    add("t-", {"strchr", "strrchr"});
    add("tt",
        {"strcasecmp", "strcmp", "strcspn", "strpbrk", "strspn", "strstr"});
    add("Tn", {"strnlen"});
    add("TTn", {"strncasecmp", "strncmp"});
    add("te", {"strtod", "strtof"});
    add("te-", {"strtol", "strtoll", "strtoul", "strtoull"});
    add("ot", {"stpcpy", "strcat", "strcpy"});
    add("wTn", {"strncpy"});
    add("r-n", {"memchr"});
    add("rrn", {"bcmp", "memcmp"});
    add("f", {"feof", "ferror", "fflush", "fgetc", "ftell", "getc", "rewind"});
    add("f--", {"fseek"});
    add("-", {"putchar"});
    add("-f", {"fputc", "putc"});
    add("tf", {"fputs"});
    add("wnf", {"fgets"});
    add("wncf", {"fread"});
    add("rncf", {"fwrite"});
    add("P", {"printf"});
    add("-P", {"__printf_chk"});
    add("fP", {"fprintf"});
    add("f-P", {"__fprintf_chk"});
    add("oP", {"sprintf"});
    add("wnP", {"snprintf"});
    add("tS", {"sscanf"});
    add("fS", {"fscanf"});
    return all;
  }();
  if (!name.consume_front("__isoc99_"))
    name.consume_front("__isoc23_");
  return signatures.lookup(name);
}

bool isStandardOutput(const Value *stream) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(stream, objects);
  return all_of(objects, [](const Value *object) {
    const auto *load = dyn_cast<LoadInst>(object);
    return load && isa<GlobalVariable>(load->getPointerOperand()) &&
           is_contained({"stdout", "stderr"},
                        load->getPointerOperand()->getName());
  });
}

class CallReader {
public:
  CallReader(const CallBase &call, StringRef signature)
      : call(call), signature(signature) {}

  std::optional<LibraryCall> run() && {
    if (call.getFunctionType()->getNumParams() != signature.size())
      return std::nullopt;
    for (auto [letter, argument] : zip(signature, call.args()))
      if (StringRef("-nc").contains(letter) !=
          argument->getType()->isIntegerTy())
        return std::nullopt;
    for (auto [letter, argument] : zip(signature, call.args()))
      if (!read(letter, argument))
        return std::nullopt;
    return std::move(found);
  }

private:
  /// The widest thing that scanf converts a number to.
  static constexpr std::uint64_t widestNumber = 16;

  Value *bytes(std::uint64_t count) const {
    return ConstantInt::get(Type::getInt64Ty(call.getContext()), count);
  }

  Value *argumentFor(char letter) const {
    return signature.contains(letter)
               ? call.getArgOperand(signature.find(letter))
               : nullptr;
  }

  bool add(Value *pointer, Value *size, abi::Touch how,
           Value *count = nullptr) {
    found.touches.push_back({pointer, size, how, count});
    return pointer->getType()->isPointerTy();
  }

  bool addText(Value *text) {
    return add(text, bytes(std::uint64_t{1} << 48), abi::Touch::ReadText);
  }

  /// Only a local variable's size bounds it.
  bool addOutput(Value *text) {
    auto *variable = dyn_cast<AllocaInst>(getUnderlyingObject(text));
    const std::optional<TypeSize> size =
        variable ? variable->getAllocationSize(call.getDataLayout())
                 : std::nullopt;
    return size &&
           add(variable, bytes(size->getKnownMinValue()), abi::Touch::Update);
  }

  bool read(char letter, Value *argument) {
    switch (letter) {
    case 'f':
      found.stream = isStandardOutput(argument) ? nullptr : argument;
      return true;
    case 't':
      return addText(argument);
    case 'T':
      return add(argument, argumentFor('n'), abi::Touch::ReadText);
    case 'r':
    case 'w':
      return add(argument, argumentFor('n'),
                 letter == 'r' ? abi::Touch::Read : abi::Touch::Update,
                 argumentFor('c'));
    case 'e':
      return add(argument, bytes(sizeof(abi::U64)), abi::Touch::Update);
    case 'o':
      return addOutput(argument);
    case 'P':
    case 'S':
      return readFormat(argument, letter == 'S');
    default:
      return true;
    }
  }

  bool readFormat(Value *format, bool scans) {
    const auto rest = drop_begin(call.args(), signature.size());
    StringRef text;
    if (!scans && none_of(rest, [](const Value *argument) {
          return argument->getType()->isPointerTy();
        }))
      return addText(format);
    if (!getConstantStringInfo(format, text) || text.contains('$'))
      return false;
    next = signature.size();
    while (!(text = text.substr(text.find('%'))).empty()) {
      text = text.drop_front();
      const StringRef options = text.take_while([](char c) {
        return StringRef("0123456789*.+- #'hlLjztq").contains(c);
      });
      text = text.drop_front(options.size());
      if (text.empty() ||
          !(text[0] == '%' || (scans ? readScanned(options, text[0])
                                     : readPrinted(options, text[0]))))
        return false;
      // A set may start with its closing bracket.
      text = text.substr(
          text[0] == '[' ? text.find(']', text.starts_with("[^") ? 3 : 2) : 1);
    }
    return true;
  }

  Value *take() {
    return next < call.arg_size() ? call.getArgOperand(next++) : nullptr;
  }

  bool readPrinted(StringRef options, char conversion) {
    next += options.count('*');
    if (conversion == 'm')
      return true;
    Value *argument = take();
    if (argument && conversion == 's')
      return !options.contains('l') && addText(argument);
    return argument && !StringRef("nS").contains(conversion);
  }

  bool readScanned(StringRef options, char conversion) {
    if (options.starts_with("*"))
      return true;
    Value *argument = take();
    if (!argument || StringRef("mCS").contains(conversion))
      return false;
    if (!StringRef("cs[").contains(conversion))
      return add(argument, bytes(widestNumber), abi::Touch::Update);
    std::uint32_t width = 0;
    return options.getAsInteger(10, width)
               ? addOutput(argument)
               : add(argument, bytes(std::uint64_t{width} + 1),
                     abi::Touch::Update);
  }

  const CallBase &call;
  const StringRef signature;
  LibraryCall found;
  /// The argument for the format's next conversion.
  unsigned next = 0;
};

} // namespace

std::optional<LibraryCall> describeLibraryCall(const CallBase &call) {
  const Function *callee = calleeOf(call);
  const StringRef signature =
      callee && callee->isDeclaration() ? signatureOf(callee->getName()) : "";
  return signature.empty() ? std::nullopt : CallReader(call, signature).run();
}

} // namespace tornado::residency
