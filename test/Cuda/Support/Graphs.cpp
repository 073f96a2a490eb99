// Graphs of launches and events.

#include "Driver.h"

#include <algorithm>

namespace cu {
namespace {

/// A launch, or else the recording of an event.
struct Node {
  Handle handle = nullptr;
  std::vector<Handle> before;
  Work launch;
  Handle event = nullptr, function = nullptr;
};

struct Graph : Object {
  std::vector<Node> nodes;
  Footprint footprint;
};

struct Executable : Object {
  Handle graph = nullptr;
  std::vector<Node> nodes;
  Footprint footprint;
};

Handle addNode(Handle handle, const Handle *before, std::size_t count,
               Node node) {
  static std::uintptr_t last = 1;
  const auto graph = find<Graph>(handle);
  require(before || !count, "the dependencies must be given");
  node.before.assign(before, before + count);
  for (Handle other : node.before)
    require(std::ranges::count(graph->nodes, other, &Node::handle),
            "a dependency must be a node of the graph");
  node.handle = reinterpret_cast<Handle>(last += 2);
  return graph->nodes.emplace_back(std::move(node)).handle;
}

Node &nodeOf(Handle handle, Handle node, bool isLaunch) {
  const auto executable = find<Executable>(handle);
  // A node's handle dies with the graph that it was added to.
  find<Graph>(executable->graph);
  const auto found = std::ranges::find(executable->nodes, node, &Node::handle);
  require(found != executable->nodes.end() &&
              (found->launch != nullptr) == isLaunch,
          "the node must be the graph's, and of the same kind");
  return *found;
}

/// Of the nodes that are ready, the last that was added runs first.
std::vector<Node> inUnkindOrder(std::vector<Node> waiting) {
  std::vector<Node> order;
  while (!waiting.empty()) {
    const auto ready =
        std::find_if(waiting.rbegin(), waiting.rend(), [&](const Node &node) {
          return std::ranges::all_of(node.before, [&](Handle other) {
            return std::ranges::count(order, other, &Node::handle);
          });
        });
    order.push_back(std::move(*ready));
    waiting.erase(std::next(ready).base());
  }
  return order;
}

} // namespace

Result cuGraphCreate(Handle *graph, unsigned flags) {
  return call(__func__, Needs::Context, [&] {
    require(flags == 0, "the flags must be 0");
    *graph = add(std::make_shared<Graph>());
  });
}

Result cuGraphDestroy(Handle graph) {
  return undo(__func__, Needs::Context, [&] { destroy<Graph>(graph); });
}

Result cuGraphAddKernelNode(Handle *node, Handle graph, const Handle *before,
                            std::size_t count,
                            const KernelParameters *parameters) {
  return call(__func__, Needs::Context, [&] {
    *node = addNode(graph, before, count,
                    {.launch = prepareLaunch(*parameters),
                     .function = parameters->function});
  });
}

Result cuGraphAddDependencies_v2(Handle graph, const Handle *from,
                                 const Handle *to, const EdgeData *data,
                                 std::size_t count) {
  return call(__func__, Needs::Context, [&] {
    require(count == 1 && data->fromPort == 1 && data->type == 1,
            "the double has only the edge for an early start");
    std::vector<Node> &nodes = find<Graph>(graph)->nodes;
    const auto first = std::ranges::find(nodes, *from, &Node::handle),
               second = std::ranges::find(nodes, *to, &Node::handle);
    require(first != nodes.end() && second != nodes.end() && first->launch &&
                second->launch,
            "such an edge must join two kernels of the graph");
    requireOwnWait(second->function);
    second->before.push_back(*from);
  });
}

Result cuGraphAddEventRecordNode(Handle *node, Handle graph,
                                 const Handle *before, std::size_t count,
                                 Handle event) {
  return call(__func__, Needs::Context, [&] {
    find<Object>(event);
    *node = addNode(graph, before, count, {.event = event});
  });
}

Result cuGraphInstantiateWithFlags(Handle *executable, Handle graph,
                                   unsigned long long flags) {
  return call(__func__, Needs::NoCapture, [&] {
    require(flags == 0, "the double has no flags");
    const auto made = std::make_shared<Executable>();
    made->graph = graph;
    made->nodes = inUnkindOrder(find<Graph>(graph)->nodes);
    *executable = add(made);
  });
}

Result cuGraphExecDestroy(Handle executable) {
  return undo(__func__, Needs::Context,
              [&] { destroy<Executable>(executable); });
}

Result cuGraphExecKernelNodeSetParams(Handle executable, Handle node,
                                      const KernelParameters *parameters) {
  return call(__func__, Needs::Context, [&] {
    nodeOf(executable, node, /*isLaunch=*/true).launch =
        prepareLaunch(*parameters);
  });
}

Result cuGraphExecEventRecordNodeSetEvent(Handle executable, Handle node,
                                          Handle event) {
  return call(__func__, Needs::Context, [&] {
    find<Object>(event);
    nodeOf(executable, node, /*isLaunch=*/false).event = event;
  });
}

Result cuGraphLaunch(Handle executable, Handle stream) {
  return call(__func__, Needs::Context, [&] {
    const auto target = find<Stream>(stream);
    for (const Node &node : find<Executable>(executable)->nodes)
      if (node.launch)
        submitLaunch(*target, node.launch);
      else
        recordEvent(node.event, *target);
  });
}

} // namespace cu
