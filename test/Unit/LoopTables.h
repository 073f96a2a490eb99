#ifndef TORNADO_TEST_UNIT_LOOPTABLES_H
#define TORNADO_TEST_UNIT_LOOPTABLES_H

#include "Footprint/Footprint.h"

#include <deque>
#include <memory>

namespace tornado {

/// Builds what a stub would pass for a loop. Roots are made-up addresses,
/// which nothing reads. Every root is an array of 4-byte elements.
class LoopTables {
public:
  using Counts = std::vector<std::int64_t>;
  using Inspect = std::function<void(std::int64_t, abi::Inspection &)>;
  static constexpr std::int64_t width = 4;

  explicit LoopTables(const Counts &counts) {
    loop.name = "test";
    loop.location = "test.cpp:1";
    loop.dimensions = counts.size();
    // The inspector is a plain function, and finds the tables through this.
    value(hostAddress(this));
    for (const std::int64_t count : counts)
      countNodes.push_back(constant(count));
  }
  LoopTables(const LoopTables &) = delete;

  abi::U32 value(abi::U64 bits) {
    values.push_back(bits);
    return values.size() - 1;
  }

  abi::U32 node(abi::Op op, abi::U8 bits, abi::U32 a = 0, abi::U32 b = 0,
                abi::U32 c = 0) {
    nodes.push_back({op, bits, a, b, c});
    return nodes.size() - 1;
  }

  abi::U32 constant(std::int64_t number, abi::U8 bits = 64) {
    return node(abi::Op::Value, bits, value(number));
  }

  abi::U32 counter(abi::U32 number) {
    return node(abi::Op::Counter, 64, number);
  }

  abi::U32 compare(abi::U32 a, abi::Relation relation, abi::U32 b) {
    return node(abi::Op::Compare, 1, a, b, static_cast<abi::U32>(relation));
  }

  abi::U32 root(const char *name, std::uint64_t address,
                std::uint64_t size = 0) {
    roots.push_back({name, value(address), size ? value(size) : abi::none});
    return roots.size() - 1;
  }

  abi::LinearForm form(std::int64_t base, const Counts &strides) {
    std::vector<abi::Term> &made = terms.emplace_back();
    for (abi::U32 index = 0; index < strides.size(); ++index)
      if (strides[index])
        made.push_back({index, value(strides[index])});
    return {value(base), tableOf(made)};
  }

  /// An access at an index that depends on data. The result, like that of
  /// `access`, is valid until the next access is added.
  abi::Access &indirect(abi::Mode mode, abi::U32 root) {
    return accesses.emplace_back(
        abi::Access{.name = root == abi::none ? "a row" : roots[root].name,
                    .root = root,
                    .width = width,
                    .mode = mode,
                    .flags = abi::Inspected,
                    .guardNode = constant(-1, 1),
                    .offsetNode = node(abi::Op::Unknown, 64),
                    .variesWith = ~abi::U64{0}});
  }

  /// An access to root[first + sum of stride * counter].
  abi::Access &access(abi::Mode mode, abi::U32 root, std::int64_t first,
                      Counts strides) {
    abi::Access &made = indirect(mode, root);
    made.flags = abi::Linear;
    made.offsetNode = constant(first * width);
    for (abi::U32 index = 0; index < strides.size(); ++index) {
      strides[index] *= width;
      made.offsetNode = node(
          abi::Op::Add, 64, made.offsetNode,
          node(abi::Op::Mul, 64, counter(index), constant(strides[index])));
    }
    made.form = form(first * width, strides);
    return made;
  }

  /// Makes an access happen only if `counter 0 <relation> limit`.
  void guard(abi::Access &access, abi::Relation relation, std::int64_t limit) {
    access.guardNode = compare(counter(0), relation, constant(limit));
    access.flags |= abi::Inspected;
  }

  void cell(const char *name, std::uint64_t address, abi::Mode mode,
            abi::U32 commutesAs = 0) {
    cells.push_back({name, value(address), width, mode, commutesAs});
  }

  abi::U32 formula(abi::Op op, abi::U32 a, abi::U32 b = 0, abi::U32 c = 0,
                   abi::U8 bits = 64) {
    formulas.push_back({op, bits, a, b, c});
    return formulas.size() - 1;
  }

  abi::U32 number(abi::U64 value, abi::U8 bits = 64) {
    return formula(abi::Op::Constant, value & UINT32_MAX, value >> 32, 0, bits);
  }

  abi::U32 query(abi::Query query, abi::U32 index = 0) {
    return formula(abi::Op::Query, static_cast<abi::U32>(query), index);
  }

  /// It lasts as long as the tables.
  template <typename T>
  abi::Table<T> keep(std::vector<T> items) {
    const auto owned = std::make_shared<std::vector<T>>(std::move(items));
    kept.push_back(owned);
    return tableOf(*owned);
  }

  /// One with a work-item for each iteration of the first dimension.
  abi::Launch launch(const char *kernel,
                     std::vector<abi::Argument> arguments = {},
                     abi::U8 flags = abi::Changes) {
    return {.kernel = kernel,
            .images = keep<abi::Image>({{.text = "source"}}),
            .arguments = keep(std::move(arguments)),
            .flags = flags,
            .groupSize = 256,
            .itemFormulas = {query(abi::Query::Count), abi::none, abi::none},
            .maxGroupsFormula = abi::none,
            .dimensions = {0, abi::none}};
  }

  /// By default it has one launch, whose kernel has its name.
  abi::Schedule schedule(const char *name, abi::U64 cost,
                         std::vector<abi::Launch> launches = {}) {
    if (launches.empty())
      launches.push_back(launch(name));
    return {name,         "a test's", number(1),
            number(cost), false,      keep(std::move(launches))};
  }

  /// Adds one for a GPU. The result is valid until the next is added.
  abi::Variant &variant(const std::vector<std::vector<abi::Schedule>> &stages,
                        std::vector<abi::Assumption> assumptions = {}) {
    std::vector<abi::Table<abi::Schedule>> made;
    made.reserve(stages.size());
    for (const std::vector<abi::Schedule> &stage : stages)
      made.push_back(keep(stage));
    return variants.emplace_back(
        abi::Variant{false, keep(std::move(assumptions)), keep(made)});
  }

  /// For `inspect`: reports that an access touches an element of its root.
  static void touch(abi::Inspection &seen, abi::U32 access,
                    std::int64_t element) {
    auto &[low, high] = seen.offsets[access];
    low = std::min(low, element * width);
    high = std::max(high, element * width);
  }

  /// Likewise, and also to the check of who owns the element.
  void visit(abi::Inspection &seen, abi::U32 access,
             std::int64_t element) const {
    touch(seen, access, element);
    if (seen.visit)
      seen.visit(&seen, access,
                 values[roots[accesses[access].root].addressValue] +
                     element * width,
                 iteration);
  }

  /// Valid until the tables change.
  LoopCall call() {
    loop.countNodes = tableOf(countNodes);
    loop.nodes = tableOf(nodes);
    loop.roots = tableOf(roots);
    loop.accesses = tableOf(accesses);
    loop.cells = tableOf(cells);
    loop.formulas = tableOf(formulas);
    loop.shapeValues = loop.knownValues = values.size();
    loop.variants = tableOf(variants);
    loop.inspect = [](const abi::U64 *values, const abi::I64 *begin,
                      const abi::I64 *end, abi::Inspection *seen) {
      auto &self = *hostPointer<LoopTables>(values[0]);
      for (abi::I64 i = begin[0]; i < end[0]; ++i, ++self.inspected) {
        self.iteration = i - begin[0];
        self.inspect(i, *seen);
      }
      seen->restore(seen);
      return true;
    };
    return {loop, values.data()};
  }

  abi::Loop loop{};
  /// Within the current run of the inspector.
  abi::U64 iteration = 0;
  std::vector<abi::U64> values;
  std::vector<abi::U32> countNodes;
  /// Replays one iteration of a loop with one dimension.
  Inspect inspect;
  std::int64_t inspected = 0;

private:
  template <typename T>
  static abi::Table<T> tableOf(const std::vector<T> &items) {
    return {items.data(), static_cast<abi::U32>(items.size())};
  }

  std::vector<abi::Node> nodes, formulas;
  std::vector<abi::Variant> variants;
  std::vector<std::shared_ptr<void>> kept;
  std::vector<abi::Root> roots;
  std::vector<abi::Access> accesses;
  std::vector<abi::Cell> cells;
  std::deque<std::vector<abi::Term>> terms;
};

} // namespace tornado

#endif // TORNADO_TEST_UNIT_LOOPTABLES_H
