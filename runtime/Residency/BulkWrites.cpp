#include "Residency/BulkWrites.h"

#include "Bytecode/Interpreter.h"
#include "Support/Failure.h"

namespace tornado {
namespace {

/// The stretch of one of a device copy's sets around the middle of a range.
std::pair<DeviceCopy *, Range> coreOf(const CopyTable &table, Range range,
                                      RangeSet DeviceCopy::*set) {
  const std::uint64_t middle = range.begin + range.size() / 2;
  DeviceCopy *deviceCopy = table.find({middle, middle + 1});
  return {deviceCopy, deviceCopy
                          ? (deviceCopy->*set).around(middle).intersect(range)
                          : Range{}};
}

/// The host has the rest to do, so a command that fails costs nothing more.
Range write(CopyTable &table, DeviceCopy &target, Range part,
            Program &program) {
  program.seal();
  try {
    Interpreter::of(table.device).run(program);
  } catch (const Failure &) {
    return {};
  }
  table.noteChange(target, part);
  table.epoch += target.valid.add(part);
  table.epoch += target.dirty.add(part);
  table.epoch += table.log.note({.overwritten = {part}});
  return part;
}

} // namespace

Range fillOnDevice(CopyTable &table, Range to, std::uint64_t pattern,
                   unsigned width) {
  const auto [target, alive] = coreOf(table, to, &DeviceCopy::alive);
  const Range part{roundUp(alive.begin, width), alive.end / width * width};
  if (to.begin % width || part.size() < to.size() / 2 ||
      !target->valid.overlaps(part))
    return {};
  Program program{.resident = {target->slot()}};
  program.append(
      {Opcode::Fill,
       {0, target->offsetOf(part.begin), pattern, part.size(), width}});
  return write(table, *target, part, program);
}

Range copyOnDevice(CopyTable &table, Range to, std::uint64_t from) {
  const std::uint64_t shift = to.begin - from;
  const auto [target, alive] = coreOf(table, to, &DeviceCopy::alive);
  const auto [source, valid] =
      coreOf(table, {from, from + to.size()}, &DeviceCopy::valid);
  if (valid.empty())
    return {};
  const Range part = alive.intersect({valid.begin + shift, valid.end + shift});
  const Range origin{part.begin - shift, part.end - shift};
  if (part.size() < to.size() / 2 ||
      !(source->dirty.overlaps(origin) || target->valid.overlaps(part)))
    return {};
  Program program{.resident = {target->slot(), source->slot()}};
  program.append({Opcode::Copy,
                  {0, target->offsetOf(part.begin), 1, part.size(),
                   source->offsetOf(origin.begin)}});
  return write(table, *target, part, program);
}

} // namespace tornado
