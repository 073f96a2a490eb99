#ifndef TORNADO_RUNTIME_PLAN_GRAPH_H
#define TORNADO_RUNTIME_PLAN_GRAPH_H

#include "Support/Bytes.h"
#include "tornado/TaskGraph.h"

#include <set>

namespace tornado::detail {

/// What a TaskGraph has been told.
struct Graph {
  enum class Move : std::uint8_t { None, ToDevice, ToHost };

  struct Directive {
    NamedBuffer buffer;
    Move move;
    DataTransferMode mode;
  };

  struct Step {
    std::string id;
    Task body;
    TaskKind kind;
  };

  std::string name;
  std::vector<Step> tasks = {};
  std::vector<Directive> directives = {};
  std::set<std::string> taskIds = {};
};

} // namespace tornado::detail

#endif // TORNADO_RUNTIME_PLAN_GRAPH_H
