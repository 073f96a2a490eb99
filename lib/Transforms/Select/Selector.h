// Lists the schedules of one nest for one kind of device.

#ifndef TORNADO_LIB_TRANSFORMS_SELECT_SELECTOR_H
#define TORNADO_LIB_TRANSFORMS_SELECT_SELECTOR_H

#include "Cost.h"
#include "tornado/Analysis/Products.h"
#include "tornado/Analysis/Records.h"
#include "tornado/Analysis/Summary.h"

#include <deque>

namespace tornado {

/// Which schedules a nest is worth, given what the other variants offer.
enum class Effort : std::uint8_t {
  /// The plain one, in the source's order.
  General,
  /// All but the plain one, which the general variant has.
  Special,
  /// Only the best for large sizes.
  Lean,
  Full,
};

/// A schedule that is being put together.
struct Offer {
  llvm::StringRef name;
  std::string description;
  NestOp source;
  Plan plan;
  Formula isLegal, isWorthwhile, cost;
  llvm::SmallVector<std::pair<mlir::Operation *, mlir::NamedAttribute>> marks =
      {};
  llvm::SmallVector<mlir::Value, 2> factors = {};
  unsigned localBytes = 0;
  bool needsDisjoint = false;
  bool takesGrid = false;
  /// Among the schedules that have this, only the cheapest is worthwhile.
  bool competes = false;
  /// It suits only some of the large sizes, so even a lean stage needs another.
  bool isPartial = false;

  /// Moves a dimension forward in the plan's order.
  void placeAxis(int axis, int place) {
    auto *found = llvm::find(plan.axes, axis);
    std::rotate(plan.axes.begin() + place, found, found + 1);
  }
};

/// Of a product from packed operands.
struct TileShape {
  Layout layout;
  int depth, stages;
  /// Hundredths of an operation for each product.
  std::int64_t rate;
};

class Selector {
public:
  /// `boxed` is the nest with its reduction loop widened to a fixed count, or
  /// the nest itself. `order` has its dimensions from the fastest.
  Selector(NestOp nest, NestOp boxed, Pair order, Effort effort, bool forCpu);

  /// Adds the stage at the builder's position, unless it has no schedule.
  bool emit(Builder &builder);

private:
  /// The earlier of two schedules wins wherever it is legal and worthwhile.
  Offer &offer(llvm::StringRef name, const llvm::Twine &description,
               NestOp source);
  void mark(Offer &offer, mlir::Operation *op, llvm::StringRef name,
            mlir::Attribute value);
  Formula truth() { return {host, host.boolean(true)}; }
  Formula query(Query query, mlir::Value base = nullptr) {
    return {host, host.query(query, 0, base)};
  }
  void requireShort(Offer &offer, mlir::scf::ForOp loop);

  // Tiles.cpp
  Offer &offerTile(llvm::StringRef name, const llvm::Twine &description,
                   TileAxes axes, const Layout &layout);
  void promote(Offer &offer, mlir::Value value, const Box &box);
  void offerWindow(llvm::StringRef name, TileAxes axes);
  void offerHalo();
  void offerProductTiles();
  void offerStaged();
  Offer &offerInRounds(llvm::StringRef name, const llvm::Twine &description,
                       const Layout &layout, int depth, int stages);
  void markAdjacentStores(Offer &offer);
  void offerTransposed();
  void offerCpuSplit();
  void offerCpuTiles();
  unsigned carriedBytes() const;

  // Products.cpp
  void offerPacked();
  void offerPacked(llvm::StringRef name, const SumOfProducts &product,
                   std::array<Format, 2> formats, const TileShape &shape);
  void requireSpans(Offer &offer, const SumOfProducts &product);

  // Reductions.cpp
  void offerSplit();
  void offerCooperation();
  Offer &offerTeams(const Cooperation &team, llvm::StringRef name,
                    const llvm::Twine &description, Pair jam = {1, 1});
  void offerTeamTiles();
  void offerDeepTeams();
  void offerBalanced();
  void offerRecurrences();
  void offerSplitScans();
  /// The steps that a team shares at once.
  Formula lengthOf(const Cooperation &team);
  /// For each `jam` iterations, if the device is to be full.
  Formula threadsToFill(unsigned jam);
  Formula membersFor(const Cooperation &team, unsigned jam);

  // Threads.cpp
  Offer &offerThreads(llvm::StringRef name, const llvm::Twine &description,
                      int width = 1, int height = 1);
  void offerPlain();
  void offerVectors();
  void offerHistogram(llvm::ArrayRef<const Access *> streams, int width);
  void offerRowTables();
  void offerLookBack(llvm::ArrayRef<const Access *> streams, int width);
  void offerFlat();
  Formula fillsInTiles() const;
  bool offerStagedRecords(llvm::ArrayRef<Records> all);
  bool offerRecords();
  int chooseStreams(llvm::SmallVectorImpl<const Access *> &streams);
  bool isStreamed(const Access &access) const;
  void requireAligned(Offer &offer, llvm::ArrayRef<const Access *> accesses);
  Formula misfitOf(const Access &access, std::int64_t lead, std::int64_t bytes);

  // Stencils.cpp
  bool isStencil() const;
  void offerStencil();
  void offerVectorRows(int height);
  Offer &offerRows(llvm::StringRef name, const llvm::Twine &description,
                   int width, int height);
  void allowOverruns(Offer &offer);

  NestOp nest, boxed;
  const Pair order;
  const Effort effort;
  const bool forCpu;
  Builder host;
  AccessAnalysis analysis, boxedAnalysis;
  const Results results;
  const CostModel model, boxedModel;
  /// A group's tree of results must fit its memory.
  const int groupSize;
  /// Whether its iterations may be regrouped at will.
  const bool isFree;
  /// These three are of the boxed nest.
  std::optional<ReductionLoops> loops;
  std::optional<SlidingLoads> sliding;
  std::optional<SharedOperands> shared;
  std::optional<Cooperation> cooperation;
  /// One access of each array that takes only atomic updates of one kind.
  llvm::SmallVector<const Access *> histograms;
  std::deque<Offer> offers;
};

/// A larger body is bound by arithmetic, and copies of it only cost registers.
inline constexpr unsigned maxUnrolledOperations = 512;
/// Loops that threads run in step, or share, count in 32 bits.
inline constexpr std::int64_t maxShortCount = 1 << 30;

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_SELECT_SELECTOR_H
