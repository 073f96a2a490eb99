// The tables in which a launch stub describes its loop to the runtime.
//
// A stub describes its loop in constant tables, computes a flat array of 64-bit
// *values* (trip counts, addresses, strides, scalars) on each call, and passes
// both to tornado_launch. A table field whose name ends in `Value` is an index
// into that array; one that ends in `Node` is an index into the loop's nodes,
// and one that ends in `Formula` into its formulas.
//
// The runtime reads only its own version of these tables: a change here raises
// the number in Version.h.

#ifndef TORNADO_ABI_H
#define TORNADO_ABI_H

// The compiler has no include path for stubs, and puts that header first.
#ifndef TORNADO_VERSION_H
#include "tornado/Version.h"
#endif

namespace tornado::abi {

using U8 = __UINT8_TYPE__;
using U16 = __UINT16_TYPE__;
using U32 = __UINT32_TYPE__;
using U64 = __UINT64_TYPE__;
using I64 = __INT64_TYPE__;

/// Stands for an absent index.
inline constexpr U32 none = ~0U;

/// A constant array.
template <typename T>
struct Table {
  const T *data;
  U32 size;

  constexpr const T *begin() const { return data; }
  constexpr const T *end() const { return data + size; }
  constexpr const T &operator[](U64 index) const { return data[index]; }
};

/// What a node computes from its operands a, b and c, which are earlier nodes
/// unless stated. Integers are held sign-extended, so a true condition is -1.
enum class Op : U8 {
  Value,   ///< values[a]
  Counter, ///< loop counter a
  Unknown, ///< depends on data
  Add,
  Sub,
  Mul,
  DivSigned,
  DivUnsigned,
  RemSigned,
  RemUnsigned,
  ShiftLeft,
  ShiftRightSigned,
  ShiftRightUnsigned,
  And,
  Or,
  Xor,
  MinSigned,
  MaxSigned,
  MinUnsigned,
  MaxUnsigned,
  Resize,     ///< a, sign-extended or truncated
  ZeroExtend, ///< a, zero-extended
  Select,     ///< a ? b : c
  Compare,    ///< a against b, under the Relation c
  Assume,     ///< a, given that it stands in the Relation c to b
  Constant,   ///< in a formula: the bits of b and then of a
  Query,      ///< in a formula: the Query a, about the index b
};

/// What only the runtime knows of a launch. A truth is 1 or 0, of 64 bits.
enum class Query : U8 {
  First,       ///< the first iteration of a dimension; a batch runs only some
  Count,       ///< how many iterations of it to run
  InnerCount,  ///< an estimate of an inner counter's usual trip count
  LeastOffset, ///< of those that are touched through a base pointer
  SpanBytes,   ///< the bytes from there to the end of the greatest
  /// What is written through one base pointer is touched through no other.
  /// A read may be of the very elements of its `soleUse`. Rows count as one
  /// only if they have the same `view` and the same slot.
  Disjoint,
  Exclusive,    ///< no two iterations make a linear update of one element
  Trapless,     ///< no inspection has met a trap
  ComputeUnits, ///< of the device
  LocalMemory,  ///< the bytes that a work-group may have
  MaxGroupSize, ///< the most work-items along a group's first axis
  RowBits,      ///< the bitwise or of all pointers to rows
  Generation,   ///< the NN of a PTX device's sm_NN, and 0 for any other device
  VectorBytes,  ///< of a CPU's widest registers
  /// As Disjoint, if this root counts as the one other that has its address.
  InPlace,
  GlobalMemory, ///< in bytes
};

enum class Relation : U8 {
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Below,
  BelowOrEqual,
  Above,
  AboveOrEqual,
};

/// One step of an integer expression. The runtime bounds a loop's nodes over a
/// set of iterations. Its formulas have no counter, and are evaluated exactly;
/// a division by zero gives zero.
struct Node {
  Op op;
  U8 bits;
  U32 a, b, c;
};

struct Term {
  U32 counter;
  U32 strideValue;
};

/// base + sum of stride * counter.
struct LinearForm {
  U32 baseValue;
  Table<Term> terms;
};

/// A narrow integer that must not wrap for an access's linear form to hold.
struct NoWrap {
  LinearForm form;
  U8 bits;
  bool isSigned;
};

/// A pointer that is fixed while the loop runs.
struct Root {
  const char *name;
  U32 addressValue;
  /// The size of the object that starts at the address, or `none`.
  U32 sizeValue;
};

enum class Mode : U8 { Read, Write, Update };

enum AccessFlag : U32 {
  /// `form` gives the offset.
  Linear = 1,
  /// The inspector reports this access.
  Inspected = 2,
  /// The inspector reads through this access to find other addresses.
  Steers = 4,
  /// A write that the inspector skips, though it may precede a steering read.
  Unreplayed = 8,
  /// Done atomically in every variant.
  AlwaysAtomic = 16,
  /// Lies in an inner loop.
  Repeats = 32,
  /// A store at a place that a running total gives to one iteration alone.
  Appends = 64,
  /// A read that gives the same outcome whether or not it sees what other
  /// iterations write to its element.
  Tolerant = 128,
  /// The compiler has moved or repeated it, which is right only if no access
  /// through another pointer reaches its bytes.
  Isolated = 256,
  /// The same, but only in the variants that make this update atomic.
  IsolatedIfAtomic = 512,
  /// A read that the sequential loop may skip, so its address may be invalid.
  Speculative = 1024,
  /// Each iteration has its own copy of what it reaches.
  Private = 2048,
  /// A survey can enter it in the table of owners.
  Claims = 4096,
  /// A write that the inspector makes, and undoes.
  Replayed = 8192,
  /// Its iteration has stored its element before. It has that store's guard.
  FollowsStore = 16384,
  /// The wide extents depend on what it reads.
  SteersWide = 32768,
  /// No inspector can find it, since it follows from other iterations' work.
  /// The kernel tests it against all that the device has of its root: see
  /// Stray.
  Windowed = 65536,
};

/// One load, store or read-modify-write of host memory in the loop.
struct Access {
  const char *name;
  /// `none` for a pointer that the loop finds in data: a row of a table.
  U32 root;
  U32 width;
  Mode mode;
  U32 flags;
  /// Updates commute when their operators are equal and not zero. Stores that
  /// always give an element the same value likewise share a number.
  U32 commutesAs;
  U32 guardNode;
  U32 offsetNode;
  LinearForm form;
  Table<NoWrap> noWraps;
  /// Bit d is set when the stored value may depend on dimension d.
  U64 variesWith;
  /// For messages about a write: its place, and whether it stores a float.
  const char *location;
  bool isFloat;
  /// Equal for accesses whose offsets are computed alike. 0 is unlike any.
  U32 element;
  /// The offset is `phase` plus a multiple of `period`.
  U64 period = 1;
  I64 phase;
  /// For a row: equal for accesses whose pointers come from one table.
  U32 view;
  /// Where this value, unless `none`, is not zero, no iteration touches through
  /// the access's root or view what another writes through it. For a view that
  /// holds only if Query::Disjoint does.
  U32 apartValue = none;
  /// Which of a survey's extents holds it, if it is Inspected.
  U32 extent = none;
  /// Unless `none`, which holds what it would read if the branches around it
  /// were always taken.
  U32 wideExtent = none;
  /// For a read: the store, in the same step of the same loops, to which alone
  /// its value leads. No schedule can put that first.
  U32 soleUse = none;
};

/// A scalar that the stub reads before the loop or writes after it, in place of
/// the loop's own accesses.
struct Cell {
  const char *name;
  /// The address is null when the loop does not reach the cell.
  U32 addressValue;
  U32 width;
  Mode mode;
  U32 commutesAs;
  /// For an array of which each iteration has a copy: the root by which they
  /// fill that, and write it back.
  U32 root = none;
};

enum class Parameter : U8 {
  Root,      ///< the buffer of root `index`
  Scalar,    ///< the low `size` bytes of values[index]
  Formula,   ///< the low `size` bytes of formula `index`
  Temporary, ///< uninitialised, with as many bytes as formula `index` says
  Groups,    ///< the number of work-groups of the launch that `Contributes`
  Partials,  ///< 8-byte slots: the results, then each such group's share
  Log,       ///< see LogHeader
  Rows,      ///< the buffer that holds all rows
  /// Words of 8 bytes: a count, then pairs in order. A host pointer plus the
  /// second word of the last pair whose first is not above it is its offset in
  /// Rows. There are at least `nearRows` pairs, and spare ones start with all
  /// ones.
  RowTable,
  Survey,     ///< see SurveyHeader
  Owners,     ///< see Owner
  KnownRows,  ///< see KnownRow
  MissedRows, ///< see MissedRow
  /// For each work-group, with as many bytes as formula `index` says. PTX has
  /// no parameter for it, and finds it as dynamic shared memory.
  LocalMemory,
  Relayed, ///< the Partials of the loop that gave the token, if there is one
};

inline constexpr U32 nearRows = 4;

struct Argument {
  Parameter kind;
  U8 size;
  U32 index;
  /// The launches of one run share the temporaries that have one number.
  U32 temporary;
};

/// The code of some kernels, for the devices that can load it.
struct Image {
  /// ExactPtx is for one generation, and no later one can load it.
  enum class Format : U8 { OpenCL, Ptx, ExactPtx };
  Format format;
  /// For PTX: the NN of its sm_NN. The newest that a device can load is used.
  U32 target;
  const char *text;
};

enum LaunchFlag : U8 {
  /// It may write the program's memory, and not only temporaries.
  Changes = 1,
  /// Each work-group stores a record of Partials. One launch of a run does.
  Contributes = 2,
  /// It only combines those records, and comes last. The host can do that too.
  Combines = 4,
  /// Its work-groups must have exactly `groupSize` items, along the first axis.
  FixedGroup = 8,
};

/// A kernel is right for any number of work-groups from one on and, unless
/// FixedGroup, for groups of any shape up to `groupSize` items.
struct Launch {
  const char *kernel;
  Table<Image> images;
  Table<Argument> arguments;
  U8 flags;
  U32 groupSize;
  /// How many work-items have something to do, along each axis. An axis that
  /// the kernel does not use is `none`.
  U32 itemFormulas[3];
  /// The most work-groups that are worth launching, or `none`.
  U32 maxGroupsFormula;
  /// The loop's dimensions that lie on the first two axes, or `none`. The last
  /// axis in use takes the others. A user's grid is laid out by them.
  U32 dimensions[2];
  /// Unless 0, the most items that a group should have along those two axes.
  U32 groupLimits[2];
  /// Local memory that PTX does not declare, and that the launch must ask for.
  U32 localBytes;
};

/// One way to run a stage.
struct Schedule {
  /// One word, and how it shares out the work; both for people.
  const char *name;
  const char *description;
  /// It is right only where this is not zero.
  U32 conditionFormula;
  U32 costFormula;
  /// It may be used when the user gives a grid. That may set groups above
  /// `groupSize`, unless the launch Contributes, Combines or is FixedGroup.
  bool takesGrid;
  Table<Launch> launches;
};

struct Assumption {
  U32 holdsFormula;
  /// Completes "it is not known that".
  const char *text;
};

/// One compiled form of a loop, for one kind of device. A run takes the variant
/// whose assumptions hold and whose stages cost least in all, and runs the
/// cheapest schedule of each stage in turn. Ties go to the earlier one.
struct Variant {
  bool forCpu;
  Table<Assumption> assumptions;
  Table<Table<Schedule>> stages;
};

enum Need : U32 {
  Float64 = 1,
  Atomics64 = 2,
  Denormals = 4,
  RoundedDivide = 8,
  /// Of 64 bits. Only surveys need it.
  AtomicMaximum = 16,
};

/// What follows a trap. The first five end the program. The others take back
/// the launch.
enum class Ending : U8 {
  Error,
  Abort,
  Exit,
  QuickExit,
  ImmediateExit,
  Thrown,    ///< the host runs the loop, and throws
  Declined,  ///< the loop falls back
  Exhausted, ///< it runs again with more Question::Capacity
  Left,      ///< a search runs again, up to that iteration
};

/// What a stub asks before it works out its values.
enum class Question : U32 {
  /// How many calls deep an iteration may go, and so how much it may allocate.
  Capacity,
  /// The most iterations that this stretch of a search may run.
  Limit,
  /// Whether <cctype> and the rand48 family are as when a program starts.
  HasPlainLetters,
  HasPlainRandom,
  /// A thread-level task's grid. The sizes along y and z follow each.
  LocalSize,
  GlobalSize = LocalSize + 3,
};

/// Where the parts of a trap's report lie. The lowest report is the first.
enum TrapShift : U8 {
  StatusShift = 0,
  EndingShift = 8,
  SiteShift = 12,
  IterationShift = 28,
};

/// Starts the log buffer. Records of 8-byte words follow: the iteration, the
/// print site, the number of arguments, and the arguments.
struct LogHeader {
  /// The complement of the lowest report of a trap, or 0.
  U64 trap;
  U32 capacityWords;
  U32 usedWords;
  U32 overflowed;
};

/// If a loop has Windowed accesses, its log ends with one of these for each
/// access. It has the offsets that lay outside, coded as those of a Tally.
struct Stray {
  U64 least, greatest;
};

/// What an inspector reports to.
struct Inspection {
  /// The least and greatest offset seen, for each access with a root.
  I64 (*offsets)[2];
  /// `slot` is where the pointer was loaded from, or 0 if it was computed. The
  /// offsets are those of the ends of a run of accesses, in either order.
  void (*noteRow)(Inspection *, U32 access, U64 slot, U64 pointer, I64 first,
                  I64 last);
  /// Called before a store that later addresses depend on.
  void (*save)(Inspection *, U64 address, U32 width);
  /// Ends an iteration that may have saved, and undoes its stores.
  void (*restore)(Inspection *);
  /// Unless null, it is told of every access. Iterations count from 0 in a run.
  void (*visit)(Inspection *, U32 access, U64 address, U64 iteration);
  bool (*canRead)(Inspection *, U64 address, U32 width);
  /// Ask `canRead` before each load. An inspector sets it at a trap, since the
  /// sequential loop goes no further.
  bool doubts;
  /// Two bits for each inexact maths call in turn, and then again: 1 raises its
  /// result by as much as a device may differ, and 2 lowers it.
  U32 nudges;
};

/// A survey is the inspector as a kernel. Its buffer starts with this, goes on
/// with a Tally for its Finding and two for each extent, and ends with a
/// SurveyedAccess for each access.
struct SurveyHeader {
  /// Skip the iterations that the run before finished.
  U64 resumes;
  /// Leave for a later run the iterations whose numbers have any of these bits.
  U64 postponed;
  /// An earlier run has left the shares of the running totals. Without them,
  /// the accesses that depend on a total are passed over.
  U64 hasTotals;
  /// Use the table of owners. Each of its words stands for 2^pieceShift bytes.
  U64 claims;
  U64 pieceShift;
  /// One less than the sizes of the tables of rows, which are powers of two.
  U64 knownMask, missedMask;
};

/// A survey has two hash tables of rows, with linear probing. A key is the
/// complement of a row's pointer, and 0 marks a free place. The search starts
/// at the upper half of the key's product with this.
inline constexpr U64 rowHashFactor = 0x9e3779b97f4a7c15;

/// The device has the bytes from offset `first` to `end`, and the row starts
/// at `place` in Parameter::Rows.
struct KnownRow {
  U64 key;
  I64 first, end;
  U64 place;
};

/// Some offsets that were wanted and not known, coded as those of a Tally. A
/// row that finds no place is left to the next run.
struct MissedRow {
  U64 key, least, greatest;
};

/// The greatest of some unsigned numbers, of which threads spread their shares
/// over several words. An extent's first has the complement of its least
/// offset, and its second the end of its greatest, each with the sign flipped.
struct Tally {
  static constexpr U32 stripes = 32;
  U64 shares[stripes];
};

enum Finding : U64 {
  Complete,
  /// Some iteration ended at a load outside its window.
  Missed,
  Exhausted,
  Trapped,
  /// Plus the number of an access by which two iterations meet.
  Contested,
};

struct SurveyedAccess {
  /// Its window: it may load at less than `room` bytes after offset `first`.
  I64 first;
  U64 room;
  /// A Manner, and what to add to an offset to reach the table's bytes.
  U64 manner;
  I64 bias;
};

/// A word in the table of owners is 0, or else one more than an iteration, or
/// `Several`, above a Manner. Writes enter themselves, and reads only look.
enum Owner : U64 { MannerBits = 16, Several = (U64{1} << 48) - 1 };

/// Iterations may share a piece only if all write it in one commuting manner.
enum Manner : U16 { Unclaimed, Exclusive, Reading, FirstCommuting };

struct Loop {
  /// `&tornado_runtime`, so that a library of another version fails to load.
  const char *runtime;
  /// Zeroed storage that the runtime owns.
  void **state;
  /// The handle, for __cxa_atexit, of the program or library with the stub.
  void *library;
  const char *name;
  const char *location;
  /// The first `dimensions` counters are parallel; the rest are inner loops.
  U32 dimensions;
  Table<U32> countNodes;
  Table<Node> nodes;
  Table<Root> roots;
  Table<Access> accesses;
  Table<Cell> cells;
  Table<Node> formulas;
  Table<Variant> variants;
  U32 resultSlots;
  U32 needs;
  U64 privateBytes;
  /// Runs the loop's address arithmetic for begin[d] <= counter d < end[d].
  /// False if it met an address that cannot be read.
  bool (*inspect)(const U64 *values, const I64 *begin, const I64 *end,
                  Inspection *);
  /// How many inexact maths calls that makes.
  U32 inexactCalls;
  Table<const char *> traps;
  void (*print)(U32 site, const U64 *arguments);
  /// Folds one work-group's result slots into those of the groups before it.
  void (*combine)(U64 *earlier, const U64 *later);
  /// The values from the first index on are only the addresses of cells that
  /// are read, and from the second on only arguments of the kernels.
  U32 shapeValues, knownValues;
  /// `print` may read text through a pointer.
  bool printsText;
  /// The results of no iterations.
  Table<U64> identity;
  /// It stands for several loops, each of which has its own
  /// stub. It may run only if its iterations are proved apart, and is declined
  /// silently.
  bool isFused;
  /// It has a running total, so its inspector must start at the first iteration
  /// and it cannot run in batches.
  bool hasScan;
  /// `combine` is right only for shares that come in the iterations' order.
  bool combinesInOrder;
  /// Its iterations are taken to be independent where no formula says so.
  bool isTrusted;
  /// An estimate of the sequential loop's simple operations.
  U32 workValue = none;
  /// Where its work is written, if that is in a function that it calls.
  const char *bodyLocation;
  /// For a GPU and for a CPU, or none.
  Table<Launch> surveys;
  /// Bit d is set if dimension d only moves the inspector's offsets, in even
  /// steps, so that its first and last iterations show the extents.
  U32 evenDimensions;
  /// Its log may take back a launch.
  bool mayAbandon;
  /// It can be left early. A launch runs only iterations that do not leave.
  bool isSearch;
  /// Its outcome may depend on the order of its atomic operations.
  bool hasAtomics;
  /// Its file was built for a tool that sees only the host.
  bool isInstrumented;
  /// It is no loop, but one kernel that runs on a task's grid. Its accesses say
  /// only which roots are read and written.
  bool isThreadLevel;
  /// That kernel's threads work together, so their groups must be the user's.
  bool isCooperative;
  /// It is ordinary host code, which computes on a device what it would on the
  /// host. It runs there only because its data is there, and is declined
  /// silently.
  bool isFollower;
  /// Each iteration is long, and has one thread. Few of them suit cores better.
  bool isCoarse;
  /// Only the next loop uses its results, so they may stay on the device. The
  /// stub then gets `identity`, and in one more word a token that is not zero.
  bool mayRelay;
  /// Has the token from such a loop, or 0. A launch that succeeds ends it.
  U32 tokenValue = none;
};

/// Each stub leaves one in an ELF note of this name and of type
/// TORNADO_ABI_VERSION, so that the runtime knows a program's back ends before
/// any loop runs.
inline constexpr char noteName[] = "Tornado";
struct Note {
  U32 hasOpenCL;
  /// The NN of the PTX's sm_NN, or 0 if there is no PTX.
  U32 ptxTarget;
};

} // namespace tornado::abi

#endif // TORNADO_ABI_H
