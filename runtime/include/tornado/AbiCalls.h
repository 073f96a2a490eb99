// What stubs and instrumented host code call in the runtime, and what it looks
// for in them. A change here raises the number in Version.h.

#ifndef TORNADO_ABICALLS_H
#define TORNADO_ABICALLS_H

// The compiler has no include path for stubs, and puts that header first.
#ifndef TORNADO_ABI_H
#include "tornado/Abi.h"
#endif

namespace tornado::abi {

/// A GPU's memory and the host's never share a block of 2^blockShift addresses.
inline constexpr U32 blockShift = 21, knownBlocks = 64;

/// The bits of `tornado_watched`: what the thread will test when the call that
/// it is making returns, and a device would not set.
enum Watch : U32 { Errno = 1, FloatFlags = 2 };

/// What host code is about to do to a range.
enum class Touch : U32 {
  Read,
  /// Write some of it, and perhaps read.
  Update,
  /// Write all of it without reading.
  Overwrite,
  /// End the life of what is there.
  Free,
  /// A stub or an inspector does it on its loop's behalf.
  ReadForLoop,
  UpdateForLoop,
  /// Read it up to its first zero byte.
  ReadText,
};

/// What may stay on the device while unknown code runs.
enum Keep : U32 {
  /// The arrays of DataRegions.
  Regions = 1,
  /// The blocks of tornado_note_private.
  PrivateBlocks = 2,
};

/// The bits that describe a volatile or an atomic access.
enum Synchronization : U32 {
  Stores = 1,
  /// The file uses OpenMP, whose idle threads see nothing.
  ByOpenMP = 2,
};

/// Addresses that need no further check of the same kind until the next launch.
struct Gap {
  U64 begin, end;
};

/// The host fills or copies less than this as fast as a command is queued.
inline constexpr U64 leastBulkWrite = 16 << 10;

/// What instrumented host code calls while its thread holds data on a device.
/// `site` is the statement's place in the source, or null.
struct Hooks {
  Gap (*touch)(U64 begin, U64 end, Touch, const char *site);
  /// Makes host memory current, and leaves the thread holding only what `keep`
  /// names.
  void (*release)(U32 keep, const char *site);
  /// Before a call: releases, unless the callee is instrumented.
  void (*prepare)(const void *callee, U32 keep, const char *site);
  /// Before a clock is read.
  void (*wait)(const char *site);
  /// Before a block is passed to free().
  void (*free)(void *block, const char *site);
  /// Before a FILE is used: releases, unless that leads only to a plain file.
  void (*useStream)(void *stream, const char *site);
  /// Each does all of the work and returns 1, or returns 0 and leaves it to the
  /// caller. `fill` repeats the low `width` bytes of the pattern.
  U32 (*copy)(U64 to, U64 from, U64 size, const char *site);
  U32 (*fill)(U64 to, U64 size, U64 pattern, U32 width, const char *site);
  /// As `touch`, for a loop that uses only `width` bytes in each `stride`, from
  /// `begin` on and up to `end`. Its answer may leave those out.
  Gap (*touchRuns)(U64 begin, U64 end, U64 width, U64 stride, Touch,
                   const char *site);
  /// Before a volatile or an atomic access: releases, if that may tell anybody
  /// else to use the thread's data.
  void (*synchronize)(U32 kind, const char *site);
};

struct Thread {
  /// The thread may have data on a device, so host code must check. It is
  /// doubled during a call of the C library, where the hooks do nothing.
  U64 holds;
  /// The function that instrumented code is about to call. A function that does
  /// not find its own address here releases before it returns.
  const void *token;
  /// Set from the first time that `holds` is.
  const Hooks *hooks;
};

inline constexpr U64 entryMagic =
    0x6f64616e726f74 | U64{'0' + TORNADO_ABI_VERSION} << 56;

/// What a function leads to. Pointers follow: to each loop that it launches,
/// and then to each function that it calls or names and that may launch.
struct Reach {
  U64 loops, functions;
};

/// Lies just before an instrumented function, whose address is 16 modulo 32.
struct EntryPrefix {
  U64 magic;
  /// From the function to one that returns its `&tornado_thread`.
  __INT32_TYPE__ threadAccessor;
  /// From the function to its Reach. Zero if it has none.
  __INT32_TYPE__ reach;
};

} // namespace tornado::abi

#pragma GCC visibility push(default)
extern "C" {
extern const char tornado_runtime __asm__(TORNADO_SYMBOL(tornado_runtime));

extern thread_local tornado::abi::Thread
    tornado_thread __asm__(TORNADO_SYMBOL(tornado_thread));

/// Each object that uses it has a weak definition.
extern thread_local tornado::abi::U32
    tornado_watched __asm__(TORNADO_SYMBOL(tornado_watched));

/// Defined, weakly, by each object with a function that tests for a maths error
/// on behalf of its caller. Any call in another file may be one of that.
[[gnu::weak]] extern const char
    tornado_errno_helper __asm__(TORNADO_SYMBOL(tornado_errno_helper));

/// A stub leaves a loop with less work than this to the host, without asking.
extern __thread tornado::abi::U64
    tornado_small_work __asm__(TORNADO_SYMBOL(tornado_small_work));

/// Some blocks that are known to be the host's, each at its number modulo the
/// size of the table.
extern __thread tornado::abi::U64
    tornado_host_blocks[tornado::abi::knownBlocks] __asm__(
        TORNADO_SYMBOL(tornado_host_blocks));

/// Whether the address is in a GPU's own memory, which the host cannot reach.
bool tornado_is_on_device(tornado::abi::U64 address) noexcept
    __asm__(TORNADO_SYMBOL(tornado_is_on_device));

/// For a scalar of up to 8 bytes there.
tornado::abi::U64 tornado_device_load(const tornado::abi::Loop *loop,
                                      tornado::abi::U64 address,
                                      tornado::abi::U32 width) noexcept
    __asm__(TORNADO_SYMBOL(tornado_device_load));
void tornado_device_store(const tornado::abi::Loop *loop,
                          tornado::abi::U64 address, tornado::abi::U32 width,
                          tornado::abi::U64 bits) noexcept
    __asm__(TORNADO_SYMBOL(tornado_device_store));

/// Runs the loop and fills `results`. Returns false, with nothing changed, when
/// the caller must run the original loop. It takes the thread's token.
bool tornado_launch(const tornado::abi::Loop *loop,
                    const tornado::abi::U64 *values,
                    tornado::abi::U64 *results) noexcept
    __asm__(TORNADO_SYMBOL(tornado_launch));

tornado::abi::U64 tornado_ask(const tornado::abi::Loop *loop,
                              tornado::abi::Question question) noexcept
    __asm__(TORNADO_SYMBOL(tornado_ask));

/// Whether a stub whose launch has just failed should start again, since an
/// answer has changed.
bool tornado_retries() noexcept __asm__(TORNADO_SYMBOL(tornado_retries));

/// Called before a search's first stretch, and after each. Whether another is
/// to follow.
int tornado_extend_search(int starts) noexcept
    __asm__(TORNADO_SYMBOL(tornado_extend_search));

/// Whether the bytes can be read without a fault.
bool tornado_readable(tornado::abi::U64 address,
                      tornado::abi::U64 size) noexcept
    __asm__(TORNADO_SYMBOL(tornado_readable));

/// The address if the thread has what is there on a device, and otherwise 0.
tornado::abi::U64 tornado_resident(tornado::abi::U64 address) noexcept
    __asm__(TORNADO_SYMBOL(tornado_resident));

/// Waits for a word of the results that a token stands for. See Loop::mayRelay.
tornado::abi::U64 tornado_fetch_relayed(tornado::abi::U64 token,
                                        tornado::abi::U32 slot) noexcept
    __asm__(TORNADO_SYMBOL(tornado_fetch_relayed));
/// Ends a token that no launch has taken.
void tornado_drop_relayed(tornado::abi::U64 token) noexcept
    __asm__(TORNADO_SYMBOL(tornado_drop_relayed));

/// Whether the program has no thread of its own but this one.
bool tornado_is_alone() noexcept __asm__(TORNADO_SYMBOL(tornado_is_alone));

/// Reports that the stub itself found a reason to run the original loop, which
/// would use these pointers.
void tornado_decline(const tornado::abi::Loop *loop, const char *cause,
                     const tornado::abi::U64 *pointers,
                     tornado::abi::U32 count) noexcept
    __asm__(TORNADO_SYMBOL(tornado_decline));

/// Follows the launch of a loop that has traps, and ends the program as the
/// first that it reached would.
void tornado_end_if_trapped(const tornado::abi::Loop *loop) noexcept
    __asm__(TORNADO_SYMBOL(tornado_end_if_trapped));

/// Ends the program with an error.
[[noreturn]] void tornado_stop(const char *message) noexcept
    __asm__(TORNADO_SYMBOL(tornado_stop));

/// The stub is about to store a result of the launch.
void tornado_note_store(const char *name, tornado::abi::U64 address,
                        tornado::abi::U32 width, bool isFloat) noexcept
    __asm__(TORNADO_SYMBOL(tornado_note_store));

/// Ends a stub. True if the launch has been undone, so that the caller can run
/// the original loop and have the results compared.
bool tornado_undo(const tornado::abi::Loop *loop) noexcept
    __asm__(TORNADO_SYMBOL(tornado_undo));

/// Whether a loop whose stub has just declined may run on OpenMP's threads.
bool tornado_takes_threads(const tornado::abi::Loop *loop) noexcept
    __asm__(TORNADO_SYMBOL(tornado_takes_threads));

/// Whether one thread should run an OpenMP region, and offload its loops.
bool tornado_takes_region(bool isInstrumented) noexcept
    __asm__(TORNADO_SYMBOL(tornado_takes_region));

/// Makes the thread play a team. It goes on as member 0, and each of the others
/// will call `member`.
void tornado_begin_turns(int size, void (*member)(void *),
                         void *argument) noexcept
    __asm__(TORNADO_SYMBOL(tornado_begin_turns));

/// The member has reached a barrier or, for member 0, its end. It takes the
/// thread's token.
void tornado_pass_turn(bool isLast) noexcept
    __asm__(TORNADO_SYMBOL(tornado_pass_turn));

/// 0 and 1 while the thread plays no team.
int tornado_team_member() noexcept __asm__(TORNADO_SYMBOL(tornado_team_member));
int tornado_team_size() noexcept __asm__(TORNADO_SYMBOL(tornado_team_size));

/// The original loop has ended, or with null, OpenMP's threads. It need not say
/// so unless `tornado_small_work` is zero.
void tornado_compare(const tornado::abi::Loop *loop) noexcept
    __asm__(TORNADO_SYMBOL(tornado_compare));

/// Host code calls this before and after a function of MPI, in place of a
/// release. Each argument is a pointer or a sign-extended integer. An object
/// refers to it weakly, since one with no loop needs no runtime.
void tornado_message(const char *function, const tornado::abi::U64 *arguments,
                     tornado::abi::U32 count, bool hasReturned) noexcept
    __asm__(TORNADO_SYMBOL(tornado_message));
}
#pragma GCC visibility pop

#endif // TORNADO_ABICALLS_H
