// The schedules in which each thread has iterations of its own.

#include "Selector.h"

#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {

static constexpr int cpuVector = 16;
/// With fewer, giving a thread several would leave the GPU part idle.
static constexpr std::int64_t minTiledIterationsPerUnit = 4096;
/// With fewer updates of each element, a histogram costs more than it saves.
static constexpr std::int64_t minUpdatesPerElement = 64;
/// Chunks for each CPU core, so that uneven iterations still balance, and for
/// each unit that scans.
static constexpr std::int64_t chunksPerUnit = 16;
/// On a GPU a short chunk keeps a warp's accesses within a few cache lines.
/// Long iterations gain more from threads.
static constexpr std::int64_t gpuChunk = 8, maxChunkGroups = 65535;

/// Whether some iterations may take far longer than others.
static bool isUneven(NestOp nest) {
  bool found = holds<scf::WhileOp>(nest);
  nest.walk([&](scf::ForOp loop) {
    found |= !isInvariant(loop.getUpperBound(), nest);
  });
  return found;
}

Offer &Selector::offerThreads(StringRef name, const Twine &description,
                              int width, int height) {
  Offer &made = offer(name, description, nest);
  Layout &layout = made.plan.layout;
  layout.tile = {width, height};
  layout.vector[0] = width;
  made.cost = forCpu ? model.onCpu(order[0]) : model.onThreads(order[0]);
  // PoCL gives each core a long stretch of work-groups.
  made.plan.scatters = forCpu && isUneven(nest) && !hasOrderedEffects(nest) &&
                       !holds<ScanOp>(nest) && histograms.empty();
  const Formula share =
      ceilDiv(model.iterations(),
              model.units() *
                  (made.plan.scatters ? 16 * chunksPerUnit : chunksPerUnit));
  if (holds<ScanOp>(nest)) {
    layout.threads[0] = groupSize;
    layout.tile[0] *= groupSize;
    made.plan.owner = static_cast<int>(Owner::Groups);
    made.factors = {
        (max(ceilDiv(share, layout.tile[0]), 1) * layout.tile[0]).get(host)};
    made.description += ", after a pass that sums each group's share";
  } else if (forCpu || (results.areOrdered && holds<ContributeOp>(nest))) {
    made.plan.owner = static_cast<int>(Owner::Chunks);
    made.factors = {
        max(forCpu ? ceilDiv(share, width)
                   : ceilDiv(model.iterations(), groupSize * maxChunkGroups),
            forCpu || holds<scf::ForOp, scf::WhileOp>(nest) ? 1 : gpuChunk)
            .get(host)};
  }
  return made;
}

static const char *describeShare(bool forCpu) {
  return forCpu ? "a run of iterations to a thread"
                : "one iteration to a thread";
}

void Selector::offerPlain() {
  // A CPU would test for overlaps and wrapping at the start of each row.
  if (effort == Effort::Special && forCpu && order.size() > 1)
    offerThreads("plain", describeShare(forCpu)).needsDisjoint = true;
  if (effort == Effort::Special ||
      (effort == Effort::Lean &&
       !llvm::all_of(offers, std::mem_fn(&Offer::isPartial))))
    return;
  if (effort != Effort::General) {
    Offer &plain = offerThreads("plain", describeShare(forCpu));
    plain.plan.vectorLoops = forCpu && isFree;
    nest.walk([&](scf::ForOp loop) {
      if (plain.plan.vectorLoops && countOf(loop) &&
          (loop.getNumResults() || holds<LibmOp>(loop)))
        requireShort(plain, loop);
    });
    return;
  }
  const auto updates =
      llvm::filter_to_vector(accessesIn(nest), [](Operation *op) {
        return op->hasAttr(updateAttrName) && !op->hasAttr(atomicAttrName);
      });
  Offer &plain = offerThreads("general", describeShare(forCpu));
  plain.takesGrid = !hasArraysInTemporary(nest);
  if (updates.empty())
    return;
  plain.isLegal = query(Query::Exclusive) >= 1;
  Offer &atomic = offerThreads("shared", Twine(describeShare(forCpu)) +
                                             ", with atomic updates");
  atomic.takesGrid = plain.takesGrid;
  atomic.cost = atomic.cost * 8;
  for (Operation *update : updates)
    mark(atomic, update, atomicAttrName, host.getUnitAttr());
}

/// Whether an access is unconditional, and contiguous along x.
bool Selector::isStreamed(const Access &access) const {
  return access.op->getParentOp() == nest && !access.update &&
         access.hasUnitStride(order[0]) && !access.linear->mayWrap &&
         llvm::none_of(access.op->getUsers(), llvm::IsaPred<RowOp>);
}

/// The width of the vectors that are worthwhile, or 1.
int Selector::chooseStreams(SmallVectorImpl<const Access *> &streams) {
  auto scalarBecause = [&](StringRef cause) {
    nest->getParentOfType<func::FuncOp>()->setAttr(scalarAttrName,
                                                   host.getStringAttr(cause));
    return 1;
  };
  if (forCpu)
    return 1;
  if (hasOrderedEffects(nest) && !holds<ScanOp>(nest))
    return scalarBecause("a reduction depends on the order of iterations");
  if (holds<scf::ForOp, scf::WhileOp>(nest))
    return scalarBecause("the body has a loop");
  unsigned widest = 1, scattered = 0;
  for (const Access &access : analysis.accesses) {
    if (llvm::any_of(
            histograms,
            [&](const Access *one) { return one->buffer == access.buffer; }) ||
        (access.linear && access.linear->form.stride(order[0]) == 0 &&
         !access.isAtomic))
      continue;
    if (access.isAtomic)
      return scalarBecause("the body has an atomic update");
    if (!isStreamed(access) ||
        access.linear->form.base.constantTerm() % vectorBytes) {
      ++scattered;
      continue;
    }
    streams.push_back(&access);
    widest = std::max(widest, access.width());
  }
  // The accesses that stay scalar would no longer be adjacent across a warp.
  if (streams.size() <= 2 * std::size_t{scattered})
    return scalarBecause(
        "too few accesses are contiguous, aligned and unconditional");
  const unsigned width =
      std::min(llvm::bit_floor(maxUnrolledOperations / countOperations(nest)),
               vectorBytes / widest);
  return width > 1 ? static_cast<int>(width)
                   : scalarBecause(
                         "the body is large enough to be bound by arithmetic");
}

/// Zero if the place `lead` bytes before an access is aligned to `bytes` at the
/// start of every row. A device's copy of an array is aligned as the host's is.
Formula Selector::misfitOf(const Access &access, std::int64_t lead,
                           std::int64_t bytes) {
  Linearizer linearizer(nest);
  // That of the access would have strides from one row to the next.
  const LinearForm form = linearizer.linearize(access.offset)->form;
  Formula bits(host, linearizer.materialize(host, form.base - lead));
  if (access.root())
    bits = bits + Formula(host, access.root().getAddress());
  else if (access.buffer.getDefiningOp<RowOp>())
    bits = bits | query(Query::RowBits);
  for (const auto &[counter, stride] : form.strides)
    if (std::cmp_not_equal(counter, order[0]))
      bits =
          bits | (model.count(counter) >= 2)
                     .choose({host, linearizer.materialize(host, stride)}, 0);
  return bits & (bytes - 1);
}

void Selector::requireAligned(Offer &offer, ArrayRef<const Access *> accesses) {
  Formula misfit(host, host.i64(0));
  for (const Access *access : accesses) {
    const std::int64_t width = access->width(),
                       bytes = std::min<std::int64_t>(
                           width * offer.plan.layout.vector[0], vectorBytes);
    misfit = misfit | misfitOf(*access, offer.plan.skew * width, bytes);
    mark(offer, access->op, alignedAttrName, host.getI64IntegerAttr(bytes));
  }
  offer.isLegal = offer.isLegal & equal(misfit, 0);
}

/// Four points to a thread make a whole number of vectors for each.
bool Selector::offerStagedRecords(ArrayRef<Records> all) {
  constexpr int points = 4;
  const auto staged = llvm::filter_to_vector<0>(
      all, [](const Records &one) { return one.suitsStaging(); });
  std::int64_t bytes = 0;
  for (const Records &records : staged)
    bytes += records.stride * points * gpuGroupSize;
  if (staged.empty() || bytes > 32 << 10 || groupSize != gpuGroupSize ||
      results.slots ||
      countOperations(nest) * points > 2 * maxUnrolledOperations ||
      llvm::any_of(staged, [](const Records &one) { return one.stride % 4; }))
    return false;
  Offer &made = offerThreads("staged_records",
                             "a group moves its records through local memory");
  made.plan.layout = {{points * gpuGroupSize, 1}, {gpuGroupSize, 1}};
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.plan.records = 1;
  made.localBytes += bytes;
  made.needsDisjoint = true;
  made.isWorthwhile = model.count(order[0]) >= 16 * points * gpuGroupSize;
  for (const Records &records : staged)
    made.isLegal =
        made.isLegal &
        equal(misfitOf(*records.fields[0].access,
                       records.fields[0].offset - records.begin(), vectorBytes),
              0);
  return true;
}

/// A thread takes as many iterations as make whole vectors of every array.
bool Selector::offerRecords() {
  constexpr std::int64_t maxBytes = 256;
  if (forCpu || !isFree ||
      holds<scf::ForOp, scf::WhileOp, TrapOp, AllocaOp>(nest))
    return false;
  const SmallVector<Records, 0> all = findRecords(analysis, order[0]);
  if (offerStagedRecords(all))
    return true;
  std::int64_t bytes = 0, wanted = 1;
  bool gains = false;
  for (const Records &records : all) {
    bytes += records.stride;
    wanted = std::max(wanted, vectorBytes / records.alignment(1));
    const std::int64_t width = records.fields[0].access->width();
    gains |= records.stride > width &&
             (records.stride <= 4 || records.end() - records.begin() > width);
  }
  // What remains to be stored singly would no longer be adjacent in a warp.
  if (!gains || llvm::any_of(analysis.accesses, [&](const Access &access) {
        return access.mode != abi::Mode::Read &&
               llvm::none_of(all, [&](const Records &records) {
                 return records.buffer == access.buffer &&
                        (records.stride > 8 ||
                         records.end() - records.begin() == records.stride);
               });
      }))
    return false;
  const int points =
      static_cast<int>(llvm::bit_floor(static_cast<std::uint64_t>(std::min(
          {wanted, maxBytes / bytes,
           2 * std::int64_t{maxUnrolledOperations} / countOperations(nest)}))));
  if (points == 0 || llvm::any_of(all, [&](const Records &records) {
        return records.alignment(points) < 4;
      }))
    return false;
  Offer &made = offerThreads(
      "records",
      Twine(points) +
          " iterations to a thread, which moves their records as vectors",
      points);
  made.plan.records = 1;
  made.needsDisjoint = true;
  made.isWorthwhile = model.count(order[0]) >= 8 * points;
  for (const Records &records : all)
    made.isLegal = made.isLegal & equal(misfitOf(*records.fields[0].access,
                                                 records.fields[0].offset,
                                                 records.alignment(points)),
                                        0);
  return true;
}

static std::string describeVectors(int width) {
  return std::to_string(width) +
         " iterations to a thread, with vector accesses";
}

void Selector::offerHistogram(ArrayRef<const Access *> streams, int width) {
  // The least that OpenCL devices have.
  constexpr unsigned localBytes = 32 << 10;
  const std::int64_t room = static_cast<std::int64_t>(llvm::bit_floor(
      (results.slots ? localBytes / 2 : localBytes) / histograms.size()));
  Offer &made = offerThreads(
      width > 1 ? "table_vector" : "table",
      (width > 1 ? describeVectors(width) : describeShare(forCpu)) +
          ", and updates collected in local memory",
      width);
  made.needsDisjoint = made.isPartial = true;
  made.cost = made.cost / 4;
  if (width > 1)
    requireAligned(made, streams);
  for (const Access *access : histograms) {
    const Formula bytes = query(Query::SpanBytes, access->buffer),
                  start = query(Query::LeastOffset, access->buffer) +
                          Formula(host, access->root().getAddress());
    made.isLegal = made.isLegal & (bytes <= room) &
                   equal((start | bytes) & (access->width() - 1), 0);
    made.isWorthwhile =
        made.isWorthwhile &
        (bytes / access->width() * minUpdatesPerElement <= model.iterations());
    made.localBytes += room;
    mark(made, access->op, histogramAttrName, host.getI64IntegerAttr(room));
  }
  if (forCpu)
    made.isLegal =
        made.isLegal & (query(Query::LocalMemory) >= made.localBytes);
}

/// The threads of a row would otherwise take turns at a few lines of the cache.
void Selector::offerRowTables() {
  constexpr std::int64_t room = 8 << 10, stretch = 16 << 10, leastCount = 2048;
  auto hasRows = [&](const Access *access) {
    return !access->linear && analysis.variesWith(access->offset, order[0]) &&
           llvm::any_of(llvm::drop_begin(order), [&](int dimension) {
             return analysis.variesWith(access->offset, dimension);
           });
  };
  if (forCpu || results.slots || groupSize != gpuGroupSize ||
      histograms.size() > 3 || hasOrderedEffects(nest) ||
      holds<scf::ForOp, scf::WhileOp, TrapOp, AllocaOp>(nest) ||
      !llvm::all_of(histograms, hasRows))
    return;
  Offer &made =
      offerThreads("row_tables", "a stretch of a row to a group, which "
                                 "collects its updates in local memory");
  made.plan.rowTables = 1;
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.factors = {host.i64(stretch)};
  made.needsDisjoint = made.isPartial = true;
  made.cost = made.cost / 2;
  made.isWorthwhile = model.count(order[0]) >= leastCount;
  for (const Access *access : histograms) {
    made.localBytes += room;
    mark(made, access->op, histogramAttrName, host.getI64IntegerAttr(room));
  }
}

/// With one element in flight for each thread, memory would be half idle. And
/// short rows would leave part of each warp so.
void Selector::offerFlat() {
  constexpr int points = 4;
  constexpr unsigned maxOperations = 96;
  if (forCpu || !isFree || countOperations(nest) > maxOperations ||
      holds<scf::ForOp, scf::WhileOp, TrapOp, AllocaOp>(nest))
    return;
  Offer &made = offerThreads(
      "flat", Twine(points) + " iterations to a thread, from any rows");
  made.plan.layout = {{points * gpuGroupSize, 1}, {gpuGroupSize, 1}};
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.plan.flat = 1;
  if (order.size() > 1)
    made.isLegal = model.iterations() <= INT32_MAX;
  if (effort != Effort::Lean)
    made.isWorthwhile = fillsInTiles();
}

Formula Selector::fillsInTiles() const {
  return model.iterations() >= model.units() * minTiledIterationsPerUnit;
}

/// OpenCL does not say in which order groups start. Each group must have just
/// one stretch, since an earlier group may need its place to run.
void Selector::offerLookBack(ArrayRef<const Access *> streams, int width) {
  constexpr std::int64_t maxGroups = 1 << 23;
  const int rounds = 32 / width;
  const std::int64_t length = std::int64_t{groupSize} * width * rounds;
  if (forCpu || groupSize != gpuGroupSize || !holds<ScanOp>(nest) ||
      countOperations(nest) > 64 || holds<scf::ForOp, scf::WhileOp>(nest))
    return;
  Offer &made = offerThreads("look_back", "", width);
  made.description =
      "one pass, in which each group waits for the sums of those before it";
  made.plan.lookBack = std::max(rounds, 1);
  made.plan.occupancy = 4;
  made.factors = {
      host.i64(std::int64_t{made.plan.layout.tile[0]} * made.plan.lookBack)};
  made.needsDisjoint = true;
  made.isLegal = model.iterations() <= maxGroups * length;
  made.isWorthwhile = query(Query::Generation) >= 70;
  if (width > 1)
    requireAligned(made, streams);
}

void Selector::offerVectors() {
  if (effort == Effort::General)
    return;
  if (effort == Effort::Lean && histograms.empty()) {
    if (order.size() > 1)
      offerFlat();
    return;
  }
  SmallVector<const Access *> streams;
  const int width = chooseStreams(streams);
  offerLookBack(streams, width);
  if (!histograms.empty()) {
    if (width > 1)
      offerHistogram(streams, width);
    offerHistogram({}, 1);
    offerRowTables();
  } else if (isStencil()) {
    offerStencil();
  } else if (!forCpu) {
    const bool hasRecords = offerRecords();
    if (!hasRecords && width > 1)
      requireAligned(offerThreads("vector", describeVectors(width), width),
                     streams);
    // A single row is nearly always aligned.
    if (order.size() > 1 || (!hasRecords && width == 1))
      offerFlat();
  } else if (isFree && countOperations(nest) <= 128 &&
             !holds<scf::ForOp, scf::WhileOp, TrapOp, AllocaOp>(nest) &&
             llvm::any_of(nest.getOps<LibmOp>(), hasVectorForm)) {
    Offer &made = offerThreads("vector",
                               Twine(describeShare(forCpu)) +
                                   ", with maths functions on vectors",
                               cpuVector);
    made.cost = made.cost / 2;
  }
}

} // namespace tornado
