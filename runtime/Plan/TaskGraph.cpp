#include "Plan/Graph.h"
#include "Plan/Prebuilt.h"
#include "Support/Failure.h"

namespace tornado {

using detail::Graph;

TaskGraph::TaskGraph(const std::string &name) : graph(new Graph{name}) {
  if (name.empty())
    throw Error("a task graph's name is ''; use one that is not empty");
}

TaskGraph::TaskGraph(const TaskGraph &other) : graph(new Graph(*other.graph)) {}
TaskGraph::~TaskGraph() = default;

TaskGraph &TaskGraph::operator=(const TaskGraph &other) {
  if (this != &other)
    *graph = *other.graph;
  return *this;
}

TaskGraph &TaskGraph::addTask(const std::string &id, detail::Task task,
                              detail::TaskKind kind) {
  if (id.empty())
    throw Error(concat("a task of graph '", graph->name,
                       "' has the id ''; use one that is not empty"));
  if (graph->taskIds.contains(id))
    throw Error(concat("graph '", graph->name, "' already has a task '", id,
                       "'; use an id other than ",
                       listOf(graph->tasks, [](const auto &entry) {
                         return "'" + entry.id + "'";
                       })));
  if (!task.run)
    throw Error(concat("task '", graph->name, ".", id,
                       "' is a null pointer; pass a function"));
  graph->tasks.push_back({id, std::move(task), kind});
  graph->taskIds.insert(id);
  return *this;
}

TaskGraph &
TaskGraph::addPrebuilt(const std::string &id, const std::string &entry,
                       const std::string &file,
                       std::vector<detail::PrebuiltArgument> arguments) {
  return addTask(id, makePrebuiltTask(entry, file, std::move(arguments)),
                 detail::TaskKind::Prebuilt);
}

static void add(Graph &graph, Graph::Move move, DataTransferMode mode,
                std::initializer_list<detail::NamedBuffer> buffers) {
  for (const detail::NamedBuffer &buffer : buffers)
    if (!buffer.locate && !buffer.fixed.data && buffer.fixed.size)
      throw Error(concat("graph '", graph.name, "' names ", buffer.fixed.size,
                         " bytes at a null pointer; name memory that exists"));
  for (const detail::NamedBuffer &buffer : buffers)
    graph.directives.push_back({buffer, move, mode});
}

TaskGraph &TaskGraph::addUploads(DataTransferMode mode, Named buffers) {
  if (mode >= DataTransferMode::UnderDemand)
    throw Error(concat("transferToDevice has no mode '",
                       mode == DataTransferMode::UnderDemand
                           ? "UnderDemand"
                           : concat(static_cast<int>(mode)),
                       "'; use FirstExecution or EveryExecution"));
  add(*graph, Graph::Move::ToDevice, mode, buffers);
  return *this;
}

TaskGraph &TaskGraph::addDownloads(DataTransferMode mode, Named buffers) {
  if (mode > DataTransferMode::UnderDemand)
    throw Error(concat("transferToHost has no mode '", static_cast<int>(mode),
                       "'; use FirstExecution, EveryExecution or UnderDemand"));
  add(*graph, Graph::Move::ToHost, mode, buffers);
  return *this;
}

TaskGraph &TaskGraph::addResidents(Named buffers) {
  add(*graph, Graph::Move::None, DataTransferMode::UnderDemand, buffers);
  return *this;
}

ImmutableTaskGraph TaskGraph::snapshot() const {
  return ImmutableTaskGraph(std::make_shared<const Graph>(*graph));
}

} // namespace tornado
