// The instructions that an interpreter executes on one device.
//
// An instruction is one opcode byte and that opcode's operands, each an
// unsigned LEB128 number.

#ifndef TORNADO_RUNTIME_BYTECODE_BYTECODE_H
#define TORNADO_RUNTIME_BYTECODE_BYTECODE_H

#include "Drivers/DeviceDriver.h"
#include "Memory/Selection.h"

namespace tornado {

enum class Opcode : std::uint8_t {
  /// buffer, size: takes memory from the pool.
  Alloc,
  /// buffer, host, size, writable: makes the program's own memory a buffer,
  /// with no copy.
  AllocShared,
  /// buffer, offset, host, size, copy: `copy`, unless null, is host memory that
  /// gets the same bytes.
  TransferHostToDeviceAlways,
  /// launch: an index into the program's launches.
  Launch,
  /// Waits for the device.
  Barrier,
  /// buffer, offset, host, size, staging: a download. `staging` says that the
  /// host memory is the runtime's own.
  TransferDeviceToHostAlways,
  /// buffer, offset, host, size, selection: stores only one of the program's
  /// selections, counted from one, or else what differs from the host.
  TransferDeviceToHostChanges,
  /// host, source, size, baseline: stores the downloaded bytes that differ from
  /// the baseline or, if that is null, from the host.
  StoreChanges,
  /// buffer: makes the writes to a shared buffer visible.
  Publish,
  /// buffer: acts on the kernel's traps and printf records. If the launch must
  /// be taken back, it runs the program's `undo`.
  ReadLog,
  /// buffer
  Dealloc,
  /// buffer, offset, host, size, copy: an upload into a resident buffer.
  TransferHostToDeviceOnce,
  /// buffer, offset, from, size, fromOffset: a copy between two buffers.
  Copy,
  /// buffer, offset, pattern, size, width: see Queue::fill.
  Fill,
  /// buffer, offset, host, size, pieces: one upload for the program's list of
  /// small ranges with that number. The bytes between them become zero.
  TransferHostToDevicePieces,
  /// buffer, offset, host, size, column: an upload of the program's column of
  /// that number, which has `size` bytes in all.
  TransferHostToDeviceColumn,
  /// buffer, offset, host, size, column: the download of one.
  TransferDeviceToHostColumn,
  /// buffer, groups: downloads the results of the loop's reductions.
  ReadResults,
  /// event: later instructions run after another interpreter's RECORD_EVENT.
  AddDependency,
  /// event
  RecordEvent,
  End,
};

struct Instruction {
  Opcode opcode = Opcode::End;
  std::array<std::uint64_t, 5> operands = {};
  bool operator==(const Instruction &) const = default;
};

/// Like KernelArgument, with a buffer's number in place of the buffer.
struct LaunchArgument {
  bool isPointer = false;
  abi::U32 buffer = abi::none;
  std::uint64_t bits = 0;
  unsigned size = 0;
  /// Which of the call's values gives the bits, if one does. For a pointer they
  /// are the token of some RelayedResults.
  abi::U32 value = abi::none;
};

struct KernelLaunch {
  const Kernel *kernel = nullptr;
  Geometry geometry;
  std::vector<LaunchArgument> arguments;
  /// If it fails, the host combines the work-groups' results instead.
  bool onlyCombines = false;
  /// Where a batch starts along each axis. The kernel has it as arguments.
  Size3 offset = {};
  /// It writes only scratch memory.
  bool onlyPrepares = false;
  /// That of which it is a part, if that is known.
  const abi::Schedule *schedule = nullptr;
};

/// Some host bytes, and where to keep what was uploaded of them, or null.
struct Piece {
  Range range;
  std::byte *copy;
};

/// Equal runs of host bytes at equal distances.
struct Column {
  std::uint64_t begin, width, stride, count;

  Range run(std::uint64_t number) const {
    return {begin + number * stride, begin + number * stride + width};
  }
  Range hull() const { return {begin, run(count - 1).end}; }
  /// The runs that lie wholly in a range, of which there must be one.
  Column within(Range range) const {
    const std::uint64_t first =
        (std::max(range.begin, begin) - begin + stride - 1) / stride;
    const std::uint64_t end =
        std::min(count, (range.end - width - begin) / stride + 1);
    return {run(first).begin, width, stride, end - first};
  }
  /// Where an address in a run lies when the runs are put together.
  std::uint64_t packedOffset(std::uint64_t address) const {
    return (address - begin) / stride * width + (address - begin) % stride;
  }
};

/// What an upload takes from a column's runs, or a download stores in them.
struct ColumnCopy {
  Column column;
  std::vector<Piece> pieces = {};
  std::vector<Selection> selections = {};
};

class Signal;

struct Program {
  const abi::Loop *loop = nullptr;
  std::vector<std::uint8_t> code;
  std::vector<KernelLaunch> launches;
  abi::U32 bufferCount = 0;
  /// Host memory that instructions refer to and the program owns.
  std::vector<std::shared_ptr<std::byte[]>> staging;
  std::vector<Selection> selections;
  std::vector<std::vector<Piece>> pieces;
  std::vector<ColumnCopy> columns;
  /// Copies that restore what the kernels changed in resident buffers.
  std::vector<Instruction> undo;
  std::vector<std::shared_ptr<Signal>> events;

  /// The first buffers outlive the program. Those that are null need an ALLOC.
  std::vector<std::unique_ptr<Buffer> *> resident;
  /// A kernel writes data of which the host has no current copy.
  bool changesOnlyCopy = false;
  abi::U64 *results = nullptr;
  /// READ_RESULTS may leave them on the device. See abi::Loop::mayRelay.
  bool mayRelay = false;
  /// If given, it is set once the program has begun to change host memory.
  std::atomic<bool> *hasStored = nullptr;

  void append(const Instruction &instruction);
  /// Appends END to a program that has only resident buffers, and verifies it.
  void seal();
};

/// Reads one instruction and advances `code`. Throws Error on malformed input.
Instruction decode(std::span<const std::uint8_t> &code);

std::string disassemble(const Instruction &instruction, const Program &program);

/// Throws Error, naming the instruction, unless each buffer is allocated before
/// use and freed once, copies stay in bounds, and END comes last.
void verify(const Program &program);

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_BYTECODE_H
