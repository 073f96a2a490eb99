#include "Bytecode/Interpreter.h"

#include "Bytecode/DeviceLog.h"
#include "Expectations.h"
#include "FakeDevice.h"

#include <thread>

#include <sys/mman.h>
#include <unistd.h>

namespace tornado {
namespace {

using enum Opcode;
using Numbers = std::vector<int>;
using Arguments = std::span<const KernelArgument>;

/// The site and first argument of each printf that reached the host.
std::vector<std::pair<abi::U32, abi::U64>> printed;

const char *const traps[] = {"first trap", "second trap"};
const abi::Loop loop{.name = "work",
                     .location = "work.cpp:3",
                     .traps = {traps, 2},
                     .print = [](abi::U32 site, const abi::U64 *arguments) {
                       printed.emplace_back(site, arguments[0]);
                     }};

class InterpreterTest : public testing::Test {
protected:
  InterpreterTest() {
    printed.clear();
    kernel.body = [](Arguments arguments) {
      int *data = FakeDevice::pointer<int>(arguments[0]);
      data[0] += static_cast<int>(arguments[1].bits);
      data[2] += static_cast<int>(arguments[1].bits);
    };
  }

  /// Launch 0 passes buffer 0 and the number 10 to the kernel.
  void run(const std::vector<Instruction> &instructions) {
    Program program{.loop = &loop,
                    .launches = {{&kernel, {}, {{true, 0}, {.bits = 10}}}},
                    .bufferCount = 1};
    for (const Instruction &instruction : instructions)
      program.append(instruction);
    program.append({Dealloc});
    program.append({End});
    verify(program);
    const DeviceLock lock(device);
    Interpreter::of(device).run(program);
  }

  static Instruction copy(Opcode opcode, const Numbers &host) {
    return {opcode, {0, 0, hostAddress(host.data()), host.size() * 4}};
  }

  void update(Numbers &host, Opcode download = TransferDeviceToHostAlways) {
    run({{Alloc, {0, host.size() * 4}},
         copy(TransferHostToDeviceAlways, host),
         {Launch},
         {Barrier},
         copy(download, host)});
  }

  void updateInPlace(bool writable = true) {
    run({{AllocShared, {0, hostAddress(data.data()), 12, writable}},
         {Launch},
         {Publish},
         {Barrier}});
  }

  /// Runs a kernel that leaves this in its log, and then waits.
  void log(abi::LogHeader header, std::vector<abi::U64> words = {}) {
    header.usedWords = words.size();
    kernel.body = [&](Arguments arguments) {
      auto *start = FakeDevice::pointer<abi::LogHeader>(arguments[0]);
      *start = header;
      std::ranges::copy(words, reinterpret_cast<abi::U64 *>(start + 1));
    };
    run({{Alloc, {0, 1024}}, {Launch}, {ReadLog}, {Barrier}});
  }

  FakeDevice device;
  FakeDevice::HostKernel kernel;
  Numbers data{1, 2, 3};
};

TEST_F(InterpreterTest, CopiesInRunsAndCopiesOut) {
  update(data);
  EXPECT_EQ(data, (Numbers{11, 2, 13}));
}

TEST_F(InterpreterTest, CopiesAtAnOffset) {
  int middle = 0;
  run({{Alloc, {0, 32}},
       {TransferHostToDeviceAlways, {0, 16, hostAddress(data.data()), 12}},
       {TransferDeviceToHostAlways, {0, 20, hostAddress(&middle), 4}}});
  EXPECT_EQ(middle, 2);
}

TEST_F(InterpreterTest, ReturnsBuffersToThePool) {
  update(data);
  update(data);
  EXPECT_EQ(data, (Numbers{21, 2, 23}));
  EXPECT_EQ(device.calls["allocate"], 1);
}

TEST_F(InterpreterTest, SharedMemoryIsNeitherCopiedNorPooled) {
  updateInPlace();
  EXPECT_EQ(data, (Numbers{11, 2, 13}));
  EXPECT_EQ(device.calls["upload"] + device.calls["download"], 0);
  EXPECT_EQ(device.calls["publish"], 1);
  EXPECT_FALSE(BufferPool::of(device).trim());
}

TEST_F(InterpreterTest, DownloadsChangesLargerThanItsStaging) {
  Numbers large((4 << 20) / 4 + 100, 7);
  kernel.body = [&](Arguments arguments) {
    FakeDevice::pointer<int>(arguments[0])[large.size() - 2] = -1;
  };
  Numbers expected = large;
  expected[large.size() - 2] = -1;
  update(large, TransferDeviceToHostChanges);
  EXPECT_TRUE(large == expected);
  EXPECT_EQ(device.calls["download"], 2);
}

TEST_F(InterpreterTest, StoresNoUnchangedByte) {
  // The changed byte has a read-only page directly after it.
  const std::size_t page = sysconf(_SC_PAGESIZE);
  auto *pages =
      static_cast<char *>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_READ), 0);
  const char source[8] = {0, 0, 0, 42};
  run({{Alloc, {0, 8}},
       {StoreChanges,
        {hostAddress(pages + page - 4), hostAddress(source), 8}}});
  EXPECT_EQ(pages[page - 1], 42);
  munmap(pages, 2 * page);
}

TEST_F(InterpreterTest, AnEarlyFailureLeavesTheDataAloneAndTheDeviceUsable) {
  for (const char *call :
       {"enter", "allocate", "upload", "launch", "wait", "download"}) {
    data = {1, 2, 3};
    BufferPool::of(device).trim();
    device.failNext(call);
    EXPECT_TRUE(throws<Failure>(concat(call, " failed"), [&] {
      update(data, TransferDeviceToHostChanges);
    }));
    EXPECT_EQ(data, (Numbers{1, 2, 3})) << call;
    update(data);
    EXPECT_EQ(data, (Numbers{11, 2, 13})) << call;
  }
}

TEST_F(InterpreterTest, AFailedDownloadToStagingCanFallBack) {
  device.failNext("download");
  EXPECT_TRUE(throws<Failure>("download failed", [&] {
    run({{Alloc, {0, 12}},
         {TransferDeviceToHostAlways,
          {0, 0, hostAddress(data.data()), 12, 1}}});
  }));
}

TEST_F(InterpreterTest, AKernelThatOnlyReadsSharedMemoryCanFallBack) {
  kernel.body = [](Arguments) {};
  device.failNext("wait");
  EXPECT_TRUE(throws<Failure>("wait failed", [&] { updateInPlace(false); }));
}

TEST_F(InterpreterTest, AFailedDownloadOverUserDataLosesIt) {
  device.failNext("download");
  EXPECT_TRUE(throws<DataLost>(
      "the loop in work at work.cpp:3 had changed some of its data "
      "when download failed",
      [&] { update(data); }));
}

TEST_F(InterpreterTest, AFailureAfterAnUpdateInPlaceLosesData) {
  device.failNext("wait");
  EXPECT_TRUE(throws<DataLost>("had changed some", [&] { updateInPlace(); }));
}

TEST_F(InterpreterTest, PrintsInTheOrderOfIterations) {
  // Each record is an iteration, a site, a number of arguments, and those.
  log({}, {5, 1, 1, 50, /**/ 2, 7, 2, 20, 21, /**/ 5, 0, 1, 51});
  EXPECT_EQ(printed, (decltype(printed){{7, 20}, {1, 50}, {0, 51}}));
}

TEST_F(InterpreterTest, PrintsNothingFromALogThatOverflowed) {
  EXPECT_THROW(log({.overflowed = 1}, {0, 0, 1, 9}), LogOverflow);
  EXPECT_TRUE(printed.empty());
}

TEST_F(InterpreterTest, AFailureAfterPrintingCannotFallBack) {
  device.failNext("wait");
  EXPECT_TRUE(
      throws<DataLost>("had changed some", [&] { log({}, {0, 0, 1, 9}); }));
}

TEST_F(InterpreterTest, ATimerSumsOnlyItsOwnThreadsLaunches) {
  update(data);
  KernelTimer timer;
  update(data);
  std::thread([&] { update(data); }).join();
  update(data);
  EXPECT_EQ(timer.elapsed, 2 * FakeDevice::timePerLaunch);
}

TEST_F(InterpreterTest, ThreadsShareADevice) {
  std::vector<Numbers> arrays(8, data);
  std::vector<std::thread> threads;
  threads.reserve(arrays.size());
  for (Numbers &array : arrays)
    threads.emplace_back([&] {
      for (int round = 0; round < 100; ++round)
        update(array);
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(arrays, std::vector<Numbers>(8, {1001, 2, 1003}));
  EXPECT_EQ(device.calls["enter"], 800);
  EXPECT_EQ(device.calls["leave"], 800);
  EXPECT_EQ(device.calls["allocate"], 1);
}

} // namespace
} // namespace tornado
