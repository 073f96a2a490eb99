#ifndef TORNADO_RUNTIME_ABI_FORMULAS_H
#define TORNADO_RUNTIME_ABI_FORMULAS_H

#include "tornado/Abi.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace tornado {

/// The values of a loop's formulas in one call. Each is computed when it is
/// first needed, since a query may be costly.
class Formulas {
public:
  using Answer = std::function<std::int64_t(abi::Query, abi::U32 index)>;

  Formulas(const abi::Loop &loop, const abi::U64 *values, Answer answer)
      : nodes(loop.formulas), values(values), answer(std::move(answer)),
        known(nodes.size) {}

  std::int64_t operator[](abi::U32 formula);

  /// `absent` stands for a formula that is `none`.
  std::int64_t valueOr(abi::U32 formula, std::int64_t absent) {
    return formula == abi::none ? absent : (*this)[formula];
  }
  bool holds(abi::U32 formula) { return valueOr(formula, 1) != 0; }

private:
  std::uint64_t evaluate(const abi::Node &node);

  abi::Table<abi::Node> nodes;
  const abi::U64 *values;
  Answer answer;
  std::vector<std::optional<std::int64_t>> known;
};

/// Whether some variant for a CPU can be chosen without asking that query.
bool runsOnCpuWithout(const abi::Loop &loop, abi::Query query);

/// Whether some formula asks which bytes are touched through a root.
bool asksExtentOf(const abi::Loop &loop, abi::U32 root);

} // namespace tornado

#endif // TORNADO_RUNTIME_ABI_FORMULAS_H
