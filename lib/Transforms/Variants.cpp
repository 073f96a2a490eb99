// Chooses the kernels of a nest. The runtime takes the first whose conditions
// hold, so each kind of device ends with one that has none.

#include "tornado/Transforms/KernelPlan.h"

#include "tornado/Analysis/Elements.h"

using namespace mlir;

namespace tornado {
namespace {

/// For the trees of reductions. The least that OpenCL devices have is 32 KiB.
constexpr unsigned treeBudget = 16 << 10;
/// For tiles. A device with less goes on to the next variant.
constexpr unsigned mostForTiles = 40 << 10;
/// NVIDIA's compilers reject a whole module if one kernel declares more than
/// 48 KiB. The rest is for alignment.
constexpr unsigned mostInAll = 47 << 10;
constexpr unsigned rowsPerItem = 4;
constexpr unsigned cpuLanes = 16;
/// A larger body is bound by arithmetic, and copies of it only cost registers.
constexpr unsigned maxUnrolledOperations = 512;
/// Inner loops of tuned kernels count in 32 bits.
constexpr std::int64_t maxInnerCount = 1 << 30;

class VariantChooser {
public:
  explicit VariantChooser(KernelPlan &plan)
      : plan(plan), function(plan.nest->getParentOfType<func::FuncOp>()),
        isOrdered(
            llvm::any_of(plan.accumulators,
                         [](AccumulatorOp one) { return one.getOrdered(); })),
        mayShare(llvm::any_of(plan.analysis.accesses,
                              [](const Access &access) {
                                return access.update &&
                                       !access.isAlwaysAtomic();
                              })),
        groupSize(std::clamp(
            llvm::bit_floor(treeBudget / std::max(8 * plan.resultSlots, 1U)),
            1U, gpuGroupSize)),
        tileBudget(std::min(mostForTiles,
                            mostInAll - 8 * plan.resultSlots * groupSize)) {}

  void run() {
    if (isTunable(plan.analysis))
      findShapes();
    if (groupSize == gpuGroupSize) {
      addWindow();
      addContraction(/*hasBothSides=*/true);
      addTeams();
      addContraction(/*hasBothSides=*/false);
      addTransposition();
    }
    addPlain();
    forCpu = true;
    addBlocks();
    addPlain();
  }

private:
  void findShapes() {
    plan.sweep = findSweep(plan.tuned);
    if (plan.sweep) {
      plan.window = findWindow(plan.tuned, *plan.sweep, plan.order);
      plan.contraction = findContraction(plan.tuned, *plan.sweep, plan.order);
    }
    plan.teamwork = findTeamwork(plan.tuned, plan.order[0]);
    plan.transposition = findTransposition(plan.tuned, plan.order);
  }

  VariantPlan &add(StringRef suffix, const Twine &description) {
    const std::string stem = function.getName().str() + (forCpu ? "_cpu" : "");
    VariantPlan &variant = plan.variants.emplace_back();
    variant.kernel = stem + suffix.str();
    variant.description = description.str();
    variant.finishKernel = plan.accumulators.empty() ? "" : stem + "_finish";
    variant.forCpu = forCpu;
    variant.shared = !mayShare;
    variant.schedule =
        forCpu || isOrdered ? abi::Schedule::Chunked : abi::Schedule::Grid;
    variant.maxGroupSize = forCpu ? 1 : groupSize;
    variant.axes = {plan.order[0],
                    plan.order.size() > 1 ? plan.order[1] : abi::none};
    variant.localBytes = forCpu ? 0 : 8 * plan.resultSlots * groupSize;
    variant.needsDisjoint = function->hasAttr(fusedAttrName);
    if (!plan.scans.empty()) {
      variant.firstKernel = variant.kernel + "_sums";
      variant.strategy = Strategy::Scan;
      // The launch check cannot tell where an appended element lands.
      variant.needsDisjoint =
          llvm::any_of(
              plan.scans,
              [](ScanOp scan) { return scan->hasAttr(disjointAttrName); }) ||
          llvm::any_of(plan.analysis.accesses, [](const Access &access) {
            return access.mode != abi::Mode::Read && !access.linear;
          });
      variant.schedule = abi::Schedule::Scan;
      variant.description += ", after a pass that sums each group's share";
    }
    return variant;
  }

  /// `most` bounds the counts of some loops, and `least` that of one.
  VariantPlan &addTuned(StringRef suffix, const Twine &description,
                        Strategy strategy, std::int64_t least = 1,
                        const SmallVector<scf::ForOp> &bounded = {},
                        std::int64_t most = 0) {
    VariantPlan &variant = add(suffix, description);
    variant.strategy = strategy;
    variant.isTuned = variant.needsDisjoint = true;
    if (strategy != Strategy::Plain)
      variant.schedule = strategy == Strategy::Teams ? abi::Schedule::Teams
                                                     : abi::Schedule::Tiles;
    variant.condition = [&plan = plan, least, bounded, most](Builder &builder) {
      Value holds = builder.boolean(true);
      for (const Linearizer::Counter &counter :
           plan.tuned.linearizer.counters) {
        if (counter.loop == plan.tunedNest ||
            !isInvariant(counter.count, plan.tunedNest))
          continue;
        const bool isSweep = plan.sweep && counter.loop == plan.sweep->inner();
        const std::int64_t low = isSweep ? least : 1,
                           high = llvm::is_contained(bounded, counter.loop)
                                      ? most
                                      : maxInnerCount;
        const auto constant = constantOf(counter.count);
        const Value count = constant ? builder.i64(*constant) : counter.count;
        holds = builder.bitAnd(builder.compare(Builder::Predicate::ule,
                                               builder.add(count, -low),
                                               builder.i64(high - low)),
                               holds);
      }
      return holds;
    };
    return variant;
  }

  static std::string tileOf(unsigned lanes, unsigned rows) {
    return "tiles of " + std::to_string(lanes) +
           (rows > 1 ? " x " + std::to_string(rows) : "");
  }

  static void setTile(VariantPlan &variant, TileAxes axes, unsigned lanes,
                      unsigned rows, unsigned depth, unsigned bytes) {
    variant.axes = axes;
    variant.lanes = lanes;
    variant.rows = rows;
    variant.depth = depth;
    variant.localBytes += bytes;
  }

  unsigned carriedBytes() const {
    unsigned bytes = 0;
    for (const Type type : plan.sweep->inner().getResultTypes())
      bytes += std::max(byteWidth(type), 4U);
    return bytes;
  }

  void addWindow() {
    if (!plan.window || carriedBytes() > 32 ||
        countOperations(plan.sweep->inner()) > 128)
      return;
    const Window &window = *plan.window;
    const bool isLine = window.axes.y == abi::none;
    const unsigned lanes = isLine ? 1024 : 64, rows = isLine ? 1 : 32;
    unsigned element = 0;
    for (const Window::Input &input : window.inputs)
      element += byteWidth(input.value.getType());
    auto bytes = [&](unsigned reach) {
      return (lanes + reach + 4) * (rows + (window.directionY ? reach : 0)) *
             element;
    };
    unsigned reach = isLine ? 2048 : window.directionY ? 40 : 128;
    while (reach > 4 && bytes(reach) > tileBudget)
      reach = reach / 8 * 4;
    if (bytes(reach) > tileBudget)
      return;
    const SmallVector<scf::ForOp> sliding(
        ArrayRef(plan.sweep->loops).take_back(window.directionY ? 2 : 1));
    setTile(
        addTuned("_window",
                 tileOf(lanes, rows) +
                     " with their halo in local memory, for windows of up to " +
                     Twine(reach + 1),
                 Strategy::Window, 2, sliding, reach + 1),
        window.axes, lanes, rows, reach, bytes(reach));
  }

  void addContraction(bool hasBothSides) {
    using Side = Contraction::Side;
    if (!plan.contraction || plan.window ||
        (plan.contraction->axes.y != abi::none) != hasBothSides)
      return;
    if (!hasBothSides && plan.teamwork && !plan.teamwork->interleaves)
      return;
    const Contraction &found = *plan.contraction;
    unsigned lanes = gpuGroupSize, rows = 1, depth = gpuGroupSize;
    if (hasBothSides) {
      if (carriedBytes() > 32 || found.work > 64)
        return;
      lanes = carriedBytes() <= 8 && found.work <= 8 ? 128 : 64;
      rows = carriedBytes() <= 4 && found.work <= 4 ? 128 : 64;
      depth = 8;
    }
    unsigned bytes = 0;
    for (const Contraction::Operand &operand : found.operands)
      bytes += 2 * depth * byteWidth(operand.value.getType()) *
               (operand.side == Side::Neither
                    ? 1
                    : 4 + (operand.side == Side::X ? lanes : rows));
    if (bytes <= tileBudget)
      setTile(
          addTuned(
              hasBothSides ? "_tiled" : "_staged",
              hasBothSides
                  ? tileOf(lanes, rows) + " in local memory and registers"
                  : "data that all iterations read is staged in local memory",
              Strategy::Contraction, hasBothSides ? 4 : 64),
          found.axes, lanes, rows, depth, bytes);
  }

  void addTeams() {
    if (!plan.teamwork || plan.window)
      return;
    auto addWith = [&](StringRef suffix, const Twine &text, unsigned lanes) {
      VariantPlan &variant = addTuned(suffix, text, Strategy::Teams);
      variant.lanes = lanes;
      for (const SpreadLoop &spread : plan.teamwork->loops)
        variant.localBytes +=
            16 * gpuGroupSize * lanes * spread.loop->getNumResults();
      if (variant.localBytes > mostForTiles)
        plan.variants.pop_back();
    };
    if (sharesOperand())
      addWith("_team_rows",
              "several threads share the inner loops of " + Twine(rowsPerItem) +
                  " iterations, which share their loads",
              rowsPerItem);
    addWith("_teams", "several threads share each iteration's inner loops", 1);
  }

  /// Whether the nest is like the product of a matrix and a vector.
  bool sharesOperand() const {
    const Teamwork &teamwork = *plan.teamwork;
    const SpreadLoop &spread = teamwork.loops[0];
    return plan.sweep && !teamwork.interleaves && teamwork.loops.size() == 1 &&
           spread.loop == plan.sweep->outer() &&
           countOperations(spread.loop) <= 64 &&
           llvm::any_of(spread.contiguous, [&](Operation *access) {
             return !plan.tuned.variesWith(offsetOf(access), plan.order[0]);
           });
  }

  void addTransposition() {
    if (!plan.transposition)
      return;
    unsigned element = 0;
    for (LoadOp load : plan.transposition->loads)
      element += byteWidth(load.getType());
    const unsigned side = element <= 8 ? 64 : 32,
                   bytes = side * (side + 1) * element;
    if (bytes <= tileBudget)
      setTile(addTuned("_transposed",
                       tileOf(side, side) + " turned in local memory",
                       Strategy::Transposition),
              plan.transposition->axes, side, side, 0, bytes);
  }

  /// A sweep that is contiguous by itself is better vectorised as it stands.
  void addBlocks() {
    const bool isProduct =
        plan.contraction && plan.contraction->axes.y != abi::none;
    const bool isAlongRows = plan.teamwork && !plan.teamwork->interleaves;
    if (plan.sweep && carriedBytes() <= 32 &&
        (isProduct || plan.window || !isAlongRows)) {
      const TileAxes axes = isProduct ? plan.contraction->axes
                                      : TileAxes{plan.order[0], abi::none};
      const unsigned lanes = isProduct ? 128 : 256,
                     rows = isProduct ? 128 / carriedBytes() : 1;
      setTile(addTuned("_blocks",
                       tileOf(lanes, rows) +
                           " that go through the inner loops in step",
                       Strategy::Blocks, 2),
              axes, lanes, rows, isProduct ? 8 : 1, 0);
    } else if (plan.transposition) {
      setTile(addTuned("_blocks", tileOf(32, 32), Strategy::Blocks),
              plan.transposition->axes, 32, 32, 0, 0);
    }
  }

  void addPlain() {
    const unsigned lanes = forCpu ? 1 : chooseLanes();
    auto addVector = [&](StringRef suffix, const Twine &more) -> VariantPlan & {
      VariantPlan &variant = add(
          suffix, Twine(lanes) +
                      " iterations to a thread, with vector accesses" + more);
      variant.lanes = lanes;
      variant.vectorized = plan.vectorized;
      return variant;
    };
    auto keepTables = [&](VariantPlan &variant) {
      variant.keepsTables = variant.needsDisjoint = true;
      variant.localBytes += plan.tableBytes * plan.tables.size();
    };
    const char *single = forCpu ? "a run of iterations to a thread"
                                : "one iteration to a thread";
    if (!plan.tables.empty()) {
      constexpr const char *tables = ", and updates collected in local memory";
      if (lanes > 1)
        keepTables(addVector("_table_vector", tables));
      keepTables(add("_table", Twine(single) + tables));
    } else if (lanes > 1 && !isStencil()) {
      addVector("_vector", "");
    }
    if (forCpu && isTunable(plan.analysis) &&
        countOperations(plan.nest) <= 128 &&
        !holds<scf::ForOp, scf::WhileOp>(plan.nest) &&
        llvm::any_of(plan.nest.getOps<LibmOp>(), hasVectorForm))
      add("_vector", Twine(single) + ", with maths functions on vectors")
          .lanes = cpuLanes;
    if (!forCpu && isStencil()) {
      addVectorRows();
      add("_rows",
          Twine(rowsPerItem) + " rows to a thread, which share their loads")
          .rows = rowsPerItem;
    }
    if (plan.tunedNest != plan.nest ||
        (forCpu && isTunable(plan.analysis) && holds<scf::ForOp>(plan.nest)))
      addTuned("_disjoint", Twine(single) + ", for arrays that do not overlap",
               Strategy::Plain);
    add("", single);
    if (mayShare)
      add("_shared", Twine(single) + ", with atomic updates").shared = true;
  }

  /// Whether an access is unconditional, and contiguous along x.
  bool isStreamed(const Access &access) const {
    return access.op->getParentOp() == plan.nest &&
           access.hasUnitStride(plan.order[0]) &&
           (!access.update ||
            access.update->stores[0]->getParentOp() == plan.nest);
  }

  static void insert(DenseSet<Operation *> &set, const Access &access) {
    set.insert(access.op);
    if (access.update)
      set.insert_range(access.update->stores);
  }

  unsigned chooseLanes() {
    bool isBusy = holds<scf::ForOp, scf::WhileOp, PrintOp>(plan.nest);
    SmallVector<const Access *> candidates;
    unsigned widest = 0, scattered = 0;
    for (const Access &access : plan.analysis.accesses) {
      if (llvm::any_of(plan.tables,
                       [&](const Access *table) {
                         return table->buffer == access.buffer;
                       }) ||
          (access.linear && access.linear->form.stride(plan.order[0]) == 0))
        continue;
      isBusy |= access.isAlwaysAtomic();
      if (!isStreamed(access) ||
          access.linear->form.base.constantTerm() % vectorBytes) {
        ++scattered;
        continue;
      }
      candidates.push_back(&access);
      widest = std::max(widest, access.width());
    }
    const unsigned lanes = std::min(
        vectorBytes / std::max(widest, 1U),
        llvm::bit_floor(maxUnrolledOperations / countOperations(plan.nest)));
    if (isOrdered)
      plan.scalarBecause = "a reduction depends on the order of iterations";
    else if (isBusy)
      plan.scalarBecause = "the body has a loop, an atomic update or a printf";
    // The accesses that stay scalar would no longer be adjacent across a warp.
    else if (candidates.size() <= 2 * std::size_t{scattered})
      plan.scalarBecause =
          "too few accesses are contiguous, aligned and unconditional";
    else if (lanes < 2)
      plan.scalarBecause = "the body is large enough to be bound by arithmetic";
    if (!plan.scalarBecause.empty())
      return 1;
    for (const Access *access : candidates)
      insert(plan.vectorized, *access);
    return lanes;
  }

  /// Where one row reads what the next one does, a work-item runs several: it
  /// loads shared elements once, and has more loads in flight.
  bool isStencil() const {
    const auto &accesses = plan.analysis.accesses;
    if (isOrdered || plan.order.size() < 2 ||
        holds<scf::ForOp, scf::WhileOp, PrintOp>(plan.nest) ||
        countOperations(plan.nest) * rowsPerItem > maxUnrolledOperations ||
        llvm::any_of(accesses, [](const Access &access) {
          return access.isAlwaysAtomic();
        }))
      return false;
    const unsigned y = plan.order[1];
    for (const Access &a : accesses)
      for (const Access &b : accesses)
        if (a.buffer == b.buffer && a.linear && b.linear &&
            a.linear->form.strides.contains(y) &&
            a.linear->form + LinearForm{a.linear->form.stride(y), {}} ==
                b.linear->form)
          return true;
    return false;
  }

  /// A stencil's interior starts off its rows' alignment, so threads start
  /// early by as much. Those at the border run their iterations one by one.
  void addVectorRows() {
    const auto *store =
        llvm::find_if(plan.analysis.accesses, [&](const Access &access) {
          return access.mode != abi::Mode::Read && isStreamed(access);
        });
    if (store == plan.analysis.accesses.end() || store->width() < 4)
      return;
    const std::int64_t width = store->width(), lanes = vectorBytes / width;
    const std::int64_t skew =
        llvm::mod(store->linear->form.base.constantTerm() / width, lanes);
    SmallVector<const Access *> aligned;
    for (const Access &access : plan.analysis.accesses)
      if (isStreamed(access) && access.width() == width &&
          !access.linear->mayWrap &&
          (access.linear->form.base.constantTerm() - skew * width) %
                  vectorBytes ==
              0)
        aligned.push_back(&access);
    if (aligned.size() < 2)
      return;
    VariantPlan &variant = add(
        "_vector_rows",
        Twine(lanes) + " x " + Twine(rowsPerItem) +
            " iterations to a thread, with vector accesses in the interior");
    variant.lanes = lanes;
    variant.rows = rowsPerItem;
    variant.skew = skew;
    variant.checksAlignment = true;
    for (const Access *access : aligned)
      insert(variant.vectorized, *access);
    variant.condition = [&plan = plan, aligned,
                         shift = skew * width](Builder &builder) {
      const Linearizer &linearizer = plan.analysis.linearizer;
      Value bits = builder.i64(0);
      for (const Access *access : aligned) {
        const LinearForm &form = access->linear->form;
        bits = builder.bitOr(
            builder.add(linearizer.materialize(builder, form.base - shift),
                        access->root().getAddress()),
            bits);
        for (const auto &[counter, stride] : form.strides)
          if (counter != plan.order[0])
            bits = builder.bitOr(linearizer.materialize(builder, stride), bits);
      }
      return builder.equal(builder.urem(bits, vectorBytes), builder.i64(0));
    };
  }

  KernelPlan &plan;
  func::FuncOp function;
  const bool isOrdered, mayShare;
  const unsigned groupSize, tileBudget;
  bool forCpu = false;
};

} // namespace

bool hasVectorForm(LibmOp libm) {
  return llvm::is_contained({"cos", "erf", "erfc", "exp", "exp2", "log", "log2",
                             "pow", "sin", "tanh"},
                            libm.getFunction());
}

void chooseVariants(KernelPlan &plan) { VariantChooser(plan).run(); }

} // namespace tornado
