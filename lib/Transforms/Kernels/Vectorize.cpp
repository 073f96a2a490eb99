// Within straight-line code, sorts a thread's accesses into those whose offsets
// differ by constants. Each such set gets one base, loads no element twice, and
// moves what adjoins as vectors where their alignment is known: from the
// offsets in local memory, and from a mark that the launch has checked in
// global memory.

#include "Lowering.h"
#include "tornado/Analysis/Flow.h"
#include "tornado/Analysis/LinearForm.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Loops.h"
#include "tornado/Transforms/Utils/Vectors.h"

#include "mlir/IR/PatternMatch.h"

#include <numeric>

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_VECTORIZE
#include "tornado/Transforms/Passes.h.inc"

namespace {

Space spaceOf(Operation *access) {
  return cast<BufferType>(bufferOf(access).getType()).getSpace();
}

void storeIfAligned(Builder &builder, ArrayRef<Value> elements, Value buffer,
                    Value offset) {
  const std::int64_t width = byteWidth(elements[0].getType());
  builder.ifThen(
      isAligned(builder, buffer, offset, width * std::ssize(elements)),
      [&] { storeVector(builder, elements, buffer, offset); },
      [&] {
        for (const std::int64_t index : llvm::seq(std::ssize(elements)))
          builder.store(elements[index], buffer,
                        builder.add(offset, index * width));
      });
}

/// Accesses of one buffer and type, in order, each with its constant.
struct Cluster {
  Polynomial rest;
  SmallVector<std::pair<Operation *, std::int64_t>> members;
};

class Vectorizer {
public:
  /// Its scope holds nothing, so every value that it cannot take apart is a
  /// symbol.
  explicit Vectorizer(KernelOp kernel)
      : linearizer(
            kernel->getParentOfType<func::FuncOp>().front().getTerminator()) {}

  void run(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (isa<LoadOp, StoreOp>(op) && spaceOf(&op) == Space::Private)
        continue;
      if (isa<LoadOp>(op)) {
        joinStores();
        add(loads, &op);
      } else if (isa<StoreOp>(op)) {
        joinLoads();
        if (!stores.empty() &&
            bufferOf(stores[0].members[0].first) != bufferOf(&op))
          joinStores();
        add(stores, &op);
      } else if (!isMemoryEffectFree(&op) && !isa<AllocaOp>(op)) {
        joinStores();
        if (mayWriteShared(op))
          joinLoads();
      }
    }
    joinLoads();
    joinStores();
  }

  /// Points that take a row from the same slot share it, and so its elements.
  void shareRows(Block &block) {
    std::map<void *, Value> rows;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (isa<LoadOp>(op) && llvm::any_of(op.getUsers(), llvm::IsaPred<RowOp>))
        add(loads, &op);
      else if (mayWriteShared(op) || isa<StoreOp>(op))
        joinLoads();
    }
    joinLoads();
    for (RowOp row : block.getOps<RowOp>())
      if (const auto [known, isNew] =
              rows.try_emplace(row.getAddress().getAsOpaquePointer(), row);
          !isNew)
        row.replaceAllUsesWith(known->second);
  }

  /// A CPU's compiler joins accesses by itself, if it sees that they adjoin.
  void shareBases(Block &block) {
    SmallVector<Cluster, 0> clusters;
    for (Operation &op : block)
      if (isa<LoadOp, StoreOp>(op) && spaceOf(&op) != Space::Private)
        add(clusters, &op);
    for (const Cluster &cluster : clusters) {
      const auto [first, firstPlace] = cluster.members[0];
      for (const auto &[access, place] : llvm::drop_begin(cluster.members))
        access->getOpOperands().back().set(
            Builder(access).add(offsetOf(first), place - firstPlace));
    }
  }

private:
  static bool mayWriteShared(Operation &op) {
    return op
        .walk([](Operation *part) {
          const bool isOwn =
              isa<StoreOp>(part) && spaceOf(part) == Space::Private;
          return hasOwnEffect(part) && !isOwn ? WalkResult::interrupt()
                                              : WalkResult::advance();
        })
        .wasInterrupted();
  }

  void add(SmallVectorImpl<Cluster> &clusters, Operation *access) {
    const Polynomial offset = linearizer.linearize(offsetOf(access))
                                  .value_or(LinearValue())
                                  .form.base;
    const Polynomial rest = offset - offset.constantTerm();
    Cluster *cluster = llvm::find_if(clusters, [&](const Cluster &one) {
      Operation *first = one.members[0].first;
      return bufferOf(first) == bufferOf(access) &&
             elementOf(first) == elementOf(access) && one.rest == rest;
    });
    if (cluster == clusters.end())
      cluster = &clusters.emplace_back(Cluster{rest});
    cluster->members.emplace_back(access, offset.constantTerm());
  }

  /// The bytes of each vector, by its start.
  static std::map<std::int64_t, std::int64_t>
  findVectors(const Cluster &cluster) {
    Operation *first = cluster.members[0].first;
    const std::int64_t width = byteWidth(elementOf(first));
    std::map<std::int64_t, std::int64_t> vectors;
    if (!elementOf(first).isIntOrFloat() || elementOf(first).isInteger(1))
      return vectors;
    for (const auto &[access, place] : cluster.members)
      if (auto bytes = dyn_cast_or_null<IntegerAttr>(
              access->removeAttr(alignedAttrName)))
        vectors[place] = bytes.getInt();
    if (spaceOf(first) != Space::Local || !isa<LoadOp>(first))
      return vectors;
    std::int64_t bytes = std::min<std::int64_t>(vectorBytes, 4 * width);
    for (const std::int64_t coefficient :
         llvm::make_second_range(cluster.rest.terms))
      bytes = std::gcd(bytes, coefficient);
    if (bytes > width && cluster.members.size() > 1)
      for (const auto &[access, place] : cluster.members)
        vectors[place - llvm::mod(place, bytes)] = bytes;
    return vectors;
  }

  void joinLoads() {
    for (const Cluster &cluster : std::exchange(loads, {})) {
      const std::map<std::int64_t, std::int64_t> vectors = findVectors(cluster);
      if (cluster.members.size() == 1)
        continue;
      const auto [first, firstPlace] = cluster.members[0];
      const Value base = offsetOf(first), buffer = bufferOf(first);
      const Type type = elementOf(first);
      const std::int64_t width = byteWidth(type);
      std::map<std::int64_t, Value> elements;
      for (const auto &[load, place] : cluster.members) {
        Builder builder(load);
        const auto after = vectors.upper_bound(place);
        const auto [start, bytes] =
            after == vectors.begin()
                ? std::pair<std::int64_t, std::int64_t>()
                : std::pair<std::int64_t, std::int64_t>(*std::prev(after));
        if (!elements.contains(place) && place < start + bytes &&
            place >= start && (place - start) % width == 0)
          for (auto [index, element] : llvm::enumerate(loadVector(
                   builder, type, buffer, builder.add(base, start - firstPlace),
                   bytes / width)))
            elements.try_emplace(
                start + static_cast<std::int64_t>(index) * width, element);
        const auto [known, isNew] =
            elements.try_emplace(place, load->getResult(0));
        if (isNew)
          load->setOperand(1, builder.add(base, place - firstPlace));
        else
          load->getResult(0).replaceAllUsesWith(known->second);
      }
    }
  }

  /// A vector's elements are stored one after another, by different points.
  void joinStores() {
    for (const Cluster &cluster : std::exchange(stores, {})) {
      const ArrayRef members = cluster.members;
      for (std::size_t index = 0; index < members.size(); ++index) {
        const auto [store, place] = members[index];
        auto bytes =
            dyn_cast_or_null<IntegerAttr>(store->removeAttr(alignedAttrName));
        const std::int64_t width = byteWidth(elementOf(store));
        if (!bytes || elementOf(store).isInteger(1))
          continue;
        const std::int64_t size = std::abs(bytes.getInt());
        SmallVector<Value> elements;
        for (const auto &[other, own] :
             members.drop_front(index).take_front(size / width))
          if (own == place + static_cast<std::int64_t>(elements.size()) * width)
            elements.push_back(other->getOperand(0));
        if (std::cmp_not_equal(elements.size() * width, size))
          continue;
        const auto parts = members.slice(index, elements.size());
        Builder builder(parts.back().first);
        if (bytes.getInt() > 0)
          storeVector(builder, elements, bufferOf(store), offsetOf(store));
        else
          storeIfAligned(builder, elements, bufferOf(store), offsetOf(store));
        for (const auto &part : parts)
          part.first->erase();
        index += parts.size() - 1;
      }
    }
  }

  Linearizer linearizer;
  SmallVector<Cluster, 0> loads, stores;
};

/// A vector that one step of a loop loads from local memory, and the next needs
/// again, stays in registers.
void carryVectors(scf::ForOp loop) {
  const auto loads =
      llvm::filter_to_vector(loop.getOps<LoadOp>(), [](LoadOp load) {
        return isa<VectorType>(load.getType()) && spaceOf(load) == Space::Local;
      });
  if (loads.size() < 2 || !countOf(loop) || holds<BarrierOp>(loop) ||
      llvm::any_of(accessesIn(loop), [](Operation *access) {
        return isa<StoreOp>(access) && spaceOf(access) == Space::Local;
      }))
    return;
  for (Operation &op :
       llvm::make_early_inc_range(loop.getBody()->without_terminator()))
    if (isHarmless(&op) && llvm::all_of(op.getOperands(), [&](Value operand) {
          return loop.isDefinedOutsideOfLoop(operand);
        }))
      op.moveBefore(loop);
  Linearizer linearizer(loop);
  SmallVector<std::pair<LoadOp, LoadOp>> pairs;
  for (LoadOp kept : loads)
    for (LoadOp ahead : loads) {
      const auto own = linearizer.linearize(kept.getOffset()),
                 other = linearizer.linearize(ahead.getOffset());
      if (own && other && !own->mayWrap && kept != ahead &&
          kept.getBuffer() == ahead.getBuffer() &&
          kept.getType() == ahead.getType() &&
          own->form + LinearForm{own->form.stride(0), {}} == other->form) {
        pairs.emplace_back(kept, ahead);
        break;
      }
    }
  IRMapping start;
  start.map(loop.getInductionVar(), loop.getLowerBound());
  SmallVector<Variable> variables;
  Builder before(loop), last(loop.getBody()->getTerminator());
  for (auto [kept, ahead] : pairs) {
    const Value first = evaluate(before, kept, start, loop);
    const std::int64_t count =
        cast<VectorType>(kept.getType()).getNumElements();
    for (const std::int64_t index : llvm::seq(count)) {
      variables.emplace_back(
          before, before.make<vector::ExtractOp>(first, index), "near");
      variables.back().set(last, last.make<vector::ExtractOp>(ahead, index));
    }
  }
  Builder top = Builder::atStartOf(loop);
  ArrayRef<Variable> rest = variables;
  for (auto [kept, ahead] : pairs) {
    SmallVector<Value> elements;
    while (std::cmp_less(elements.size(),
                         cast<VectorType>(kept.getType()).getNumElements()))
      elements.push_back(rest.consume_front().get(top));
    for (Operation *user : kept->getUsers()) {
      auto extract = cast<vector::ExtractOp>(user);
      extract.replaceAllUsesWith(elements[extract.getStaticPosition()[0]]);
    }
  }
}

/// A CPU's thread runs along a row, and need find it only once.
void hoistRows(scf::ForOp loop, KernelOp kernel) {
  if (loop.getOps<RowOp>().empty())
    return;
  DenseSet<Array> written;
  kernel.walk([&](Operation *op) {
    if (hasOwnEffect(op))
      for (const Value operand : op->getOperands())
        if (isa<BufferType>(operand.getType()))
          written.insert(arrayOf(operand));
  });
  putUnderBranch(
      loop, Builder(loop).less(loop.getLowerBound(), loop.getUpperBound()));
  for (Operation &op :
       llvm::make_early_inc_range(loop.getBody()->without_terminator())) {
    // What follows may be safe only where an assertion holds.
    if (holds<LeaveOp>(&op))
      return;
    const bool isFixed = isa<LoadOp>(op) && spaceOf(&op) == Space::Global &&
                         !written.contains(arrayOf(bufferOf(&op)));
    if ((isFixed || isa<RowOp>(op) || isHarmless(&op)) &&
        op.getNumRegions() == 0 &&
        llvm::all_of(op.getOperands(), [&](Value operand) {
          return loop.isDefinedOutsideOfLoop(operand);
        }))
      op.moveBefore(loop);
  }
}

struct Vectorize : impl::VectorizeBase<Vectorize> {
  void runOnOperation() override {
    getOperation().walk([](KernelOp kernel) {
      simplify(kernel);
      // A survey may load only what it has found to be in a window.
      if (!isForCpu(kernel) &&
          kernel->getParentOfType<VariantOp>().getName() != surveyName) {
        kernel.walk([&](Block *block) {
          if (llvm::hasNItemsOrMore(block->getOps<RowOp>(), 2))
            Vectorizer(kernel).shareRows(*block);
          if (llvm::hasNItemsOrMore(block->getOps<LoadOp>(), 2) ||
              llvm::hasNItemsOrMore(block->getOps<StoreOp>(), 2))
            Vectorizer(kernel).run(*block);
        });
        simplify(kernel);
        kernel.walk(carryVectors);
      }
      if (isForCpu(kernel))
        kernel.walk([&](Block *block) {
          if (!block->getOps<vector::FromElementsOp>().empty())
            Vectorizer(kernel).shareBases(*block);
        });
      if (isForCpu(kernel) && kernel->getParentOp()->hasAttr(disjointAttrName))
        kernel.walk([&](scf::ForOp loop) { hoistRows(loop, kernel); });
      lowerRows(kernel);
    });
  }
};

} // namespace
} // namespace tornado
