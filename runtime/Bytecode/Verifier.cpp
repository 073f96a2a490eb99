#include "Bytecode/Bytecode.h"

#include "Support/Failure.h"

#include <optional>

namespace tornado {
namespace {

class Verifier {
public:
  explicit Verifier(const Program &program)
      : program(program), live(program.bufferCount) {
    for (std::size_t buffer = 0; buffer < program.resident.size(); ++buffer)
      if (const Buffer *kept = program.resident[buffer]->get())
        slot(buffer) = {kept->size, false};
  }

  void run() {
    std::span<const std::uint8_t> code = program.code;
    do {
      if (code.empty())
        throw Error("bytecode lacks END");
      current = decode(code);
      checkCurrent();
    } while (current.opcode != Opcode::End);
    require(code.empty(), "is followed by more code");
  }

private:
  struct LiveBuffer {
    std::uint64_t size;
    bool shared;
  };

  void require(bool condition, const char *problem) const {
    if (!condition)
      throw Error(
          concat("bytecode '", disassemble(current, program), "' ", problem));
  }

  std::optional<LiveBuffer> &slot(std::uint64_t buffer) {
    require(buffer < live.size(), "names an unknown buffer");
    return live[buffer];
  }

  LiveBuffer use(std::uint64_t buffer) {
    const std::optional<LiveBuffer> &found = slot(buffer);
    require(found.has_value(), "uses a buffer that is not allocated");
    return found.value_or(LiveBuffer{});
  }

  void define(std::uint64_t buffer, LiveBuffer allocation) {
    require(!slot(buffer), "allocates a buffer twice");
    require(allocation.size > 0, "allocates nothing");
    live[buffer] = allocation;
  }

  void checkCopy(std::uint64_t buffer, std::uint64_t offset,
                 std::uint64_t bytes) {
    const std::uint64_t size = use(buffer).size;
    require(offset <= size && bytes <= size - offset,
            "copies outside its buffer");
  }

  void checkCurrent() {
    const auto &operands = current.operands;
    switch (current.opcode) {
    case Opcode::Alloc:
      return define(operands[0], {operands[1], false});
    case Opcode::AllocShared:
      return define(operands[0], {operands[2], true});
    case Opcode::TransferHostToDeviceAlways:
    case Opcode::TransferDeviceToHostAlways:
    case Opcode::TransferHostToDeviceOnce:
    case Opcode::Fill:
      return checkCopy(operands[0], operands[1], operands[3]);
    case Opcode::TransferHostToDevicePieces:
      require(operands[4] < program.pieces.size(), "names unknown pieces");
      return checkCopy(operands[0], operands[1], operands[3]);
    case Opcode::TransferHostToDeviceColumn:
    case Opcode::TransferDeviceToHostColumn:
      require(operands[4] < program.columns.size(), "names an unknown column");
      return checkCopy(operands[0], operands[1],
                       program.columns[operands[4]].column.hull().size());
    case Opcode::TransferDeviceToHostChanges:
      require(operands[4] <= program.selections.size(),
              "names an unknown selection");
      return checkCopy(operands[0], operands[1], operands[3]);
    case Opcode::Copy:
      checkCopy(operands[0], operands[1], operands[3]);
      return checkCopy(operands[2], operands[4], operands[3]);
    case Opcode::ReadResults:
      require(program.loop && program.loop->resultSlots,
              "needs a loop with reductions");
      return checkCopy(operands[0], 0,
                       (operands[1] + 1) * program.loop->resultSlots *
                           sizeof(abi::U64));
    case Opcode::Launch:
      require(operands[0] < program.launches.size(), "names an unknown launch");
      for (const LaunchArgument &argument :
           program.launches[operands[0]].arguments)
        if (argument.buffer != abi::none)
          use(argument.buffer);
      return;
    case Opcode::Publish:
      return require(use(operands[0]).shared, "needs a shared buffer");
    case Opcode::ReadLog:
      return require(use(operands[0]).size >= sizeof(abi::LogHeader),
                     "needs a buffer that holds a log");
    case Opcode::Dealloc:
      use(operands[0]);
      return live[operands[0]].reset();
    case Opcode::AddDependency:
    case Opcode::RecordEvent:
      return require(operands[0] < program.events.size(),
                     "names an unknown event");
    case Opcode::Barrier:
    case Opcode::StoreChanges:
      return;
    case Opcode::End:
      for (const std::optional<LiveBuffer> &buffer :
           std::span(live).subspan(program.resident.size()))
        require(!buffer, "leaves a buffer allocated");
      return;
    }
  }

  const Program &program;
  std::vector<std::optional<LiveBuffer>> live;
  Instruction current;
};

} // namespace

void verify(const Program &program) { Verifier(program).run(); }

void Program::seal() {
  bufferCount = resident.size();
  append({Opcode::End});
  verify(*this);
}

} // namespace tornado
