#include "Bytecode/Bytecode.h"

#include "Expectations.h"

namespace tornado {
namespace {

using Code = std::vector<std::uint8_t>;
using enum Opcode;

Instruction decodeFirst(const Code &code) {
  std::span<const std::uint8_t> rest = code;
  return decode(rest);
}

struct Sample {
  Instruction instruction;
  const char *text;
};

const Sample samples[] = {
    {{Alloc, {1, 4096}}, "ALLOC buffer=1 size=4096"},
    {{AllocShared, {1, 0xabc, 64, 1}},
     "ALLOC_SHARED buffer=1 host=0xabc size=64 writable=1"},
    {{TransferHostToDeviceAlways, {1, 16, 0xabc, 64}},
     "TRANSFER_HOST_TO_DEVICE_ALWAYS buffer=1 offset=16 host=0xabc size=64"},
    {{Launch, {7}}, "LAUNCH launch=7"},
    {{Barrier}, "BARRIER"},
    {{TransferDeviceToHostAlways, {1, 16, 0xabc, 64, 1}},
     "TRANSFER_DEVICE_TO_HOST_ALWAYS buffer=1 offset=16 host=0xabc size=64 "
     "staging=1"},
    {{TransferDeviceToHostChanges, {1, 16, 0xabc, 64}},
     "TRANSFER_DEVICE_TO_HOST_CHANGES buffer=1 offset=16 host=0xabc size=64"},
    {{StoreChanges, {0xabc, 0xdef, 64}},
     "STORE_CHANGES host=0xabc source=0xdef size=64"},
    {{Publish, {1}}, "PUBLISH buffer=1"},
    {{ReadLog, {1}}, "READ_LOG buffer=1"},
    {{Dealloc, {1}}, "DEALLOC buffer=1"},
    {{TransferHostToDeviceOnce, {1, 16, 0xabc, 64}},
     "TRANSFER_HOST_TO_DEVICE_ONCE buffer=1 offset=16 host=0xabc size=64"},
    {{Copy, {1, 16, 2, 64, 32}},
     "COPY buffer=1 offset=16 from=2 size=64 fromOffset=32"},
    {{Fill, {1, 16, 7, 64, 4}},
     "FILL buffer=1 offset=16 pattern=7 size=64 width=4"},
    {{TransferHostToDevicePieces, {1, 16, 0xabc, 64, 0}},
     "TRANSFER_HOST_TO_DEVICE_PIECES buffer=1 offset=16 host=0xabc size=64 "
     "pieces=0"},
    {{TransferHostToDeviceColumn, {1, 16, 0xabc, 64, 2}},
     "TRANSFER_HOST_TO_DEVICE_COLUMN buffer=1 offset=16 host=0xabc size=64 "
     "column=2"},
    {{TransferDeviceToHostColumn, {1, 16, 0xabc, 64, 2}},
     "TRANSFER_DEVICE_TO_HOST_COLUMN buffer=1 offset=16 host=0xabc size=64 "
     "column=2"},
    {{ReadResults, {1, 8}}, "READ_RESULTS buffer=1 groups=8"},
    {{AddDependency, {2}}, "ADD_DEPENDENCY event=2"},
    {{RecordEvent, {1}}, "RECORD_EVENT event=1"},
    {{End}, "END"}};

TEST(Encoding, OperandsAreLeb128) {
  Program program;
  program.append({Alloc, {127, 624485}});
  EXPECT_EQ(program.code, (Code{0, 0x7f, 0xe5, 0x8e, 0x26}));
}

TEST(Encoding, EveryOpcodeSurvivesARoundTrip) {
  EXPECT_EQ(std::size(samples), static_cast<std::size_t>(End) + 1);
  Program program;
  for (const Sample &sample : samples)
    program.append(sample.instruction);
  std::span<const std::uint8_t> code = program.code;
  for (const Sample &sample : samples)
    EXPECT_EQ(decode(code), sample.instruction) << sample.text;
  EXPECT_TRUE(code.empty());
}

TEST(Encoding, OperandsOfEveryLengthSurviveARoundTrip) {
  for (int bit = 0; bit < 64; ++bit) {
    const Instruction instruction{Alloc,
                                  {std::uint64_t{1} << bit, UINT64_MAX >> bit}};
    Program program;
    program.append(instruction);
    EXPECT_EQ(decodeFirst(program.code), instruction) << bit;
  }
}

TEST(Encoding, RejectsEveryTruncation) {
  Program program;
  program.append({Alloc, {300, UINT64_MAX}});
  for (Code code = program.code; !code.empty();) {
    code.pop_back();
    EXPECT_TRUE(throws<Error>("ends inside", [&] { decodeFirst(code); }));
  }
}

TEST(Encoding, RejectsAnUnknownOpcode) {
  EXPECT_TRUE(throws<Error>("unknown opcode", [] {
    decodeFirst({static_cast<std::uint8_t>(End) + 1});
  }));
}

TEST(Encoding, RejectsAnOperandOf65Bits) {
  Code code(11, 0x80);
  code.front() = static_cast<std::uint8_t>(Dealloc);
  code.back() = 2;
  EXPECT_TRUE(throws<Error>("more than 64 bits", [&] { decodeFirst(code); }));
}

TEST(Disassembler, NamesEveryOperand) {
  for (const Sample &sample : samples)
    EXPECT_EQ(disassemble(sample.instruction, {}), sample.text);
}

TEST(Disassembler, ShowsALaunchByItsKernel) {
  Kernel kernel;
  kernel.name = "saxpy";
  EXPECT_EQ(disassemble({Launch, {0}}, {.launches = {{&kernel}}}),
            "LAUNCH saxpy");
}

/// Its programs have two buffers, and one launch that uses buffer 1.
class Verifier : public testing::Test {
protected:
  void check(const std::vector<Instruction> &instructions) const {
    Program program{.launches = {{&kernel, {}, {{true, 1}, {false}}}},
                    .bufferCount = 2};
    for (const Instruction &instruction : instructions)
      program.append(instruction);
    verify(program);
  }

  testing::AssertionResult
  rejects(std::string_view words,
          const std::vector<Instruction> &instructions) const {
    return throws<Error>(words, [&] { check(instructions); });
  }

  Kernel kernel;
};

TEST_F(Verifier, AcceptsAWholeLaunch) {
  EXPECT_NO_THROW(check({{AllocShared, {0, 0x1000, 8, 1}},
                         {Alloc, {1, 64}},
                         {TransferHostToDeviceAlways, {1, 0, 0x2000, 64}},
                         {Launch, {0}},
                         {Barrier},
                         {ReadLog, {1}},
                         {Publish, {0}},
                         {TransferDeviceToHostAlways, {1, 60, 0x2000, 4}},
                         {Dealloc, {0}},
                         {Dealloc, {1}},
                         {End}}));
}

TEST_F(Verifier, AcceptsANumberThatIsUsedAgain) {
  EXPECT_NO_THROW(
      check({{Alloc, {0, 8}}, {Dealloc}, {Alloc, {0, 8}}, {Dealloc}, {End}}));
}

TEST_F(Verifier, RejectsAMissingEnd) {
  EXPECT_TRUE(rejects("lacks END", {}));
  EXPECT_TRUE(rejects("lacks END", {{Barrier}}));
}

TEST_F(Verifier, RejectsAnUnknownEvent) {
  EXPECT_TRUE(rejects("names an unknown event", {{AddDependency, {0}}, {End}}));
}

TEST_F(Verifier, RejectsCodeAfterTheEnd) {
  EXPECT_TRUE(rejects("'END' is followed by more code", {{End}, {Barrier}}));
}

TEST_F(Verifier, RejectsAnUnknownBuffer) {
  EXPECT_TRUE(rejects("'ALLOC buffer=2 size=8' names an unknown buffer",
                      {{Alloc, {2, 8}}}));
}

TEST_F(Verifier, RejectsAUseBeforeAllocation) {
  for (const Opcode opcode :
       {TransferHostToDeviceAlways, Launch, TransferDeviceToHostAlways,
        TransferDeviceToHostChanges, Publish, ReadLog, Dealloc})
    EXPECT_TRUE(rejects("is not allocated", {{opcode}}));
}

TEST_F(Verifier, RejectsASecondRelease) {
  EXPECT_TRUE(
      rejects("is not allocated", {{Alloc, {0, 8}}, {Dealloc}, {Dealloc}}));
}

TEST_F(Verifier, RejectsASecondAllocation) {
  EXPECT_TRUE(rejects("allocates a buffer twice",
                      {{Alloc, {0, 8}}, {AllocShared, {0, 0x1000, 8}}}));
}

TEST_F(Verifier, RejectsAnEmptyBuffer) {
  EXPECT_TRUE(rejects("allocates nothing", {{Alloc, {0, 0}}}));
  EXPECT_TRUE(rejects("allocates nothing", {{AllocShared, {0, 0x1000, 0}}}));
}

TEST_F(Verifier, RejectsACopyOutOfBounds) {
  using Extent = std::pair<std::uint64_t, std::uint64_t>;
  for (const Opcode copy :
       {TransferHostToDeviceAlways, TransferDeviceToHostAlways,
        TransferDeviceToHostChanges})
    for (const auto &[offset, size] :
         {Extent(0, 9), {8, 1}, {UINT64_MAX, 2}, {2, UINT64_MAX}})
      EXPECT_TRUE(rejects("copies outside its buffer",
                          {{Alloc, {0, 8}}, {copy, {0, offset, 0x10, size}}}));
}

TEST_F(Verifier, RejectsAnUnknownLaunch) {
  EXPECT_TRUE(rejects("names an unknown launch", {{Launch, {1}}}));
}

TEST_F(Verifier, RejectsPublishingDeviceMemory) {
  EXPECT_TRUE(rejects("needs a shared buffer", {{Alloc, {0, 8}}, {Publish}}));
}

TEST_F(Verifier, RejectsALogWithNoRoomForItsHeader) {
  EXPECT_TRUE(rejects("holds a log",
                      {{Alloc, {0, sizeof(abi::LogHeader) - 1}}, {ReadLog}}));
}

TEST_F(Verifier, RejectsALeak) {
  EXPECT_TRUE(rejects("leaves a buffer allocated", {{Alloc, {1, 8}}, {End}}));
}

} // namespace
} // namespace tornado
