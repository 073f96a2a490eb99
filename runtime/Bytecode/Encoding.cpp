#include "Bytecode/Bytecode.h"

#include "Support/Failure.h"

#include <string_view>

namespace tornado {
namespace {

struct Signature {
  std::string_view name;
  std::array<std::string_view, 5> operands;

  std::size_t arity() const {
    return std::ranges::find(operands, "") - operands.begin();
  }
};

constexpr std::array<Signature, 21> signatures = {{
    {"ALLOC", {"buffer", "size"}},
    {"ALLOC_SHARED", {"buffer", "host", "size", "writable"}},
    {"TRANSFER_HOST_TO_DEVICE_ALWAYS",
     {"buffer", "offset", "host", "size", "copy"}},
    {"LAUNCH", {"launch"}},
    {"BARRIER", {}},
    {"TRANSFER_DEVICE_TO_HOST_ALWAYS",
     {"buffer", "offset", "host", "size", "staging"}},
    {"TRANSFER_DEVICE_TO_HOST_CHANGES",
     {"buffer", "offset", "host", "size", "selection"}},
    {"STORE_CHANGES", {"host", "source", "size", "baseline"}},
    {"PUBLISH", {"buffer"}},
    {"READ_LOG", {"buffer"}},
    {"DEALLOC", {"buffer"}},
    {"TRANSFER_HOST_TO_DEVICE_ONCE",
     {"buffer", "offset", "host", "size", "copy"}},
    {"COPY", {"buffer", "offset", "from", "size", "fromOffset"}},
    {"FILL", {"buffer", "offset", "pattern", "size", "width"}},
    {"TRANSFER_HOST_TO_DEVICE_PIECES",
     {"buffer", "offset", "host", "size", "pieces"}},
    {"TRANSFER_HOST_TO_DEVICE_COLUMN",
     {"buffer", "offset", "host", "size", "column"}},
    {"TRANSFER_DEVICE_TO_HOST_COLUMN",
     {"buffer", "offset", "host", "size", "column"}},
    {"READ_RESULTS", {"buffer", "groups"}},
    {"ADD_DEPENDENCY", {"event"}},
    {"RECORD_EVENT", {"event"}},
    {"END", {}},
}};
static_assert(signatures.size() == static_cast<std::size_t>(Opcode::End) + 1);

const Signature &signatureOf(Opcode opcode) {
  return signatures[static_cast<std::size_t>(opcode)];
}

std::uint8_t takeByte(std::span<const std::uint8_t> &code) {
  if (code.empty())
    throw Error("bytecode ends inside an instruction");
  const std::uint8_t byte = code.front();
  code = code.subspan(1);
  return byte;
}

std::uint64_t takeNumber(std::span<const std::uint8_t> &code) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint8_t byte = takeByte(code);
    if (shift == 63 && byte > 1)
      break;
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (!(byte & 0x80))
      return number;
  }
  throw Error("bytecode has an operand of more than 64 bits");
}

} // namespace

void Program::append(const Instruction &instruction) {
  code.push_back(static_cast<std::uint8_t>(instruction.opcode));
  for (std::uint64_t number :
       std::span(instruction.operands)
           .first(signatureOf(instruction.opcode).arity())) {
    for (; number >= 0x80; number >>= 7)
      code.push_back(static_cast<std::uint8_t>(number | 0x80));
    code.push_back(static_cast<std::uint8_t>(number));
  }
}

Instruction decode(std::span<const std::uint8_t> &code) {
  const unsigned opcode = takeByte(code);
  if (opcode >= signatures.size())
    throw Error(concat("bytecode has the unknown opcode ", opcode));
  Instruction instruction{static_cast<Opcode>(opcode)};
  for (std::uint64_t &operand :
       std::span(instruction.operands).first(signatures[opcode].arity()))
    operand = takeNumber(code);
  return instruction;
}

std::string disassemble(const Instruction &instruction,
                        const Program &program) {
  const Signature &signature = signatureOf(instruction.opcode);
  std::string text(signature.name);
  for (std::size_t index = 0; index < signature.arity(); ++index) {
    const std::string_view name = signature.operands[index];
    const std::uint64_t operand = instruction.operands[index];
    const bool isCopy = name == "copy" || name == "baseline";
    if (!operand && (isCopy || name == "selection"))
      continue;
    if (name == "launch" && operand < program.launches.size())
      text += " " + program.launches[operand].kernel->name;
    else if (name == "host" || name == "source" || isCopy)
      text += concat(" ", name, "=0x", std::hex, operand);
    else
      text += concat(" ", name, "=", operand);
  }
  return text;
}

} // namespace tornado
