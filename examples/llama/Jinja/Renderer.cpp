#include "Renderer.h"

#include "Builtins.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace llama::jinja {
namespace {

enum class Flow { Next, Break, Continue };

void assign(Dict &dict, const std::string &name, Value value) {
  const auto found = std::ranges::find(dict, name, &Dict::value_type::first);
  if (found == dict.end())
    dict.emplace_back(name, std::move(value));
  else
    found->second = std::move(value);
}

/// What a loop's body knows as `loop`.
Dict loopState(const List &all, Integer index) {
  const Integer size = std::ssize(all);
  return {{"index", index + 1},
          {"index0", index},
          {"revindex", size - index},
          {"revindex0", size - index - 1},
          {"first", index == 0},
          {"last", index == size - 1},
          {"length", size},
          {"depth", Integer{1}},
          {"depth0", Integer{0}},
          {"previtem", index > 0 ? all[index - 1] : Value()},
          {"nextitem", index < size - 1 ? all[index + 1] : Value()}};
}

class Renderer {
public:
  Renderer(Dict variables, std::time_t now) : now(now) {
    for (const char *name :
         {"namespace", "raise_exception", "range", "strftime_now"})
      variables.emplace_back(name, Function());
    scopes.push_back(std::move(variables));
  }

  std::string capture(const Node &block, Dict variables = {}) {
    std::string text;
    std::string *outer = std::exchange(output, &text);
    if (runInScope(block, std::move(variables)) != Flow::Next)
      fail("'break' or 'continue' is misplaced");
    output = outer;
    return text;
  }

private:
  /// The template's variables are in the first scope, and its own top-level
  /// ones in the second.
  static constexpr std::size_t globalScopes = 2;

  void spend(std::size_t cost) {
    if (cost > budget)
      fail("it takes too long");
    budget -= cost;
  }

  Flow runInScope(const Node &block, Dict variables) {
    scopes.push_back(std::move(variables));
    const Flow flow = run(block);
    scopes.pop_back();
    return flow;
  }

  Flow run(const Node &node) {
    spend(stepCost);
    const std::vector<Node> &parts = node.children;
    if (node.kind == Kind::Block) {
      for (const Node &statement : parts)
        if (const Flow flow = run(statement); flow != Flow::Next)
          return flow;
    } else if (node.kind == Kind::If) {
      return run(parts[evaluate(parts[0]).isTrue() ? 1 : 2]);
    } else if (node.kind == Kind::For) {
      return runLoop(parts);
    } else if (node.kind == Kind::Print) {
      const std::string text = operand(parts[0]).printed();
      *output += text;
    } else if (node.kind == Kind::Set) {
      set(parts[0], evaluate(parts[1]));
    } else if (node.kind == Kind::Macro) {
      if (scopes.size() > globalScopes)
        fail("a macro inside a loop or a macro is not supported");
      assign(scopes.back(), node.name, Function{&node});
    } else {
      return node.kind == Kind::Break ? Flow::Break : Flow::Continue;
    }
    return Flow::Next;
  }

  void set(const Node &target, Value value) {
    if (target.kind == Kind::Variable)
      return assign(scopes.back(), target.name, std::move(value));
    const Value owner = evaluate(target.children[0]);
    if (!owner.as<Namespace>())
      fail("only a namespace's members can be set");
    assign(namespaces[owner.as<Namespace>()->index],
           target.children[1].constant.text(), std::move(value));
  }

  Dict bind(const std::vector<Node> &targets, const Value &element) {
    spend(stepCost * targets.size());
    const List values = targets.size() > 1 ? element.elements() : List{element};
    if (values.size() != targets.size())
      fail("a loop's elements do not have ", targets.size(), " parts");
    Dict variables;
    for (std::size_t at = 0; at < targets.size(); ++at)
      variables.emplace_back(targets[at].name, values[at]);
    return variables;
  }

  Flow runLoop(const std::vector<Node> &parts) {
    const std::vector<Node> &targets = parts[0].children;
    List chosen;
    for (const Value &element : operand(parts[1]).elements()) {
      scopes.push_back(bind(targets, element));
      if (evaluate(parts[2]).isTrue())
        chosen.push_back(element);
      scopes.pop_back();
    }
    for (Integer index = 0; index < std::ssize(chosen); ++index) {
      Dict variables = bind(targets, chosen[index]);
      variables.emplace_back("loop", loopState(chosen, index));
      spend(variables.back().second.weight());
      if (runInScope(parts[3], std::move(variables)) == Flow::Break)
        break;
    }
    return chosen.empty() ? runInScope(parts[4], {}) : Flow::Next;
  }

  /// A macro does not see the variables of its caller.
  Value variable(const std::string &name) {
    for (std::size_t scope = scopes.size(); scope-- > 0;) {
      spend(scopes[scope].size());
      if ((scope < globalScopes || scope >= macroScope) &&
          std::ranges::count(scopes[scope], name, &Dict::value_type::first))
        return lookUp(scopes[scope], name);
    }
    return {};
  }

  /// A value whose every part may be visited or copied.
  Value operand(const Node &node) {
    Value value = evaluate(node);
    spend(value.weight());
    return value;
  }

  List operands(std::span<const Node> nodes) {
    List values;
    for (const Node &node : nodes)
      values.push_back(operand(node));
    return values;
  }

  Value evaluate(const Node &node) {
    spend(stepCost);
    const std::vector<Node> &parts = node.children;
    switch (node.kind) {
    case Kind::Constant:
      return node.constant;
    case Kind::Variable:
      return variable(node.name);
    case Kind::List:
      return operands(parts);
    case Kind::Dict:
      return dictOf(operands(parts));
    case Kind::Member:
      return member(parts[0], parts[1]);
    case Kind::Slice: {
      const List values = operands(parts);
      return paid(values[0].slice(values[1], values[2], values[3]), values[0]);
    }
    case Kind::Not:
      return !evaluate(parts[0]).isTrue();
    case Kind::And:
    case Kind::Or: {
      const Value left = evaluate(parts[0]);
      return left.isTrue() == (node.kind == Kind::Or) ? left
                                                      : evaluate(parts[1]);
    }
    case Kind::Operator: {
      const List values = operands(parts);
      return applyOperator(node.name, values[0], values[1]);
    }
    case Kind::Test:
      return applyTest(node.name, operands(parts));
    case Kind::Filter: {
      const List values = operands(parts);
      return paid(applyFilter(node.name, values), values[0]);
    }
    case Kind::Method:
      return paid(applyMethod(node.name, operands(parts)));
    case Kind::Call:
      return paid(call(node));
    case Kind::If:
      return evaluate(parts[evaluate(parts[0]).isTrue() ? 1 : 2]);
    case Kind::Block:
      return capture(node);
    case Kind::Named:
    case Kind::Print:
    case Kind::Set:
    case Kind::For:
    case Kind::Break:
    case Kind::Continue:
    case Kind::Macro:
      break;
    }
    fail("the argument ", inQuotes(node.name), " is not supported");
  }

  /// Spends what a result holds, and what taking its subject apart can cost.
  Value paid(Value result, const Value &subject = {}) {
    spend(result.weight() +
          (subject.as<std::string>() ? 8 * subject.text().size() : 0));
    return result;
  }

  Dict dictOf(const List &keysAndValues) {
    Dict dict;
    for (std::size_t at = 0; at < keysAndValues.size(); at += 2) {
      spend(dict.size());
      assign(dict, keysAndValues[at].text(), keysAndValues[at + 1]);
    }
    return dict;
  }

  Value member(const Node &subject, const Node &key) {
    const Value owner = evaluate(subject), index = operand(key);
    if (owner.as<Namespace>())
      return lookUp(namespaces[owner.as<Namespace>()->index], index.text());
    return owner.as<std::string>() ? paid(owner.at(index), owner)
                                   : owner.at(index);
  }

  Value call(const Node &node) {
    const Value callee = variable(node.name);
    if (!callee.as<Function>())
      fail("the function ", inQuotes(node.name), " is not supported");
    List values;
    Dict named;
    for (const Node &argument : node.children)
      if (argument.kind == Kind::Named)
        named.emplace_back(argument.name, operand(argument.children[0]));
      else
        values.push_back(operand(argument));

    if (const Node *macro = callee.as<Function>()->macro)
      return callMacro(*macro, values, named);
    if (node.name == "namespace" && values.empty()) {
      namespaces.push_back(std::move(named));
      return Namespace{namespaces.size() - 1};
    }
    if (node.name == "range" && named.empty() && !values.empty() &&
        values.size() <= 3)
      return range(values);
    if (node.name == "strftime_now" && named.empty() && values.size() == 1)
      return formatNow(values[0].text());
    if (node.name == "raise_exception" && values.size() == 1)
      fail("it says ", inQuotes(values[0].printed()));
    fail("this use of the function ", inQuotes(node.name), " is not supported");
  }

  Value callMacro(const Node &macro, const List &values, const Dict &named) {
    constexpr std::size_t maxCalls = 8;
    if (++calls > maxCalls)
      fail("its macros are nested too deeply");
    const std::size_t callerScope = std::exchange(macroScope, scopes.size());
    scopes.emplace_back();
    std::size_t used = 0;
    for (const Node &parameter : macro.children[0].children) {
      const std::size_t at = scopes.back().size();
      const bool isNamed =
          std::ranges::count(named, parameter.name, &Dict::value_type::first);
      spend(stepCost + named.size());
      used += at < values.size() || isNamed;
      Value value = at < values.size() ? values[at]
                    : !isNamed && parameter.kind == Kind::Named
                        ? evaluate(parameter.children[0])
                        : lookUp(named, parameter.name);
      scopes.back().emplace_back(parameter.name, std::move(value));
    }
    if (used != values.size() + named.size())
      fail("the macro ", inQuotes(macro.name), " has other parameters");
    Value text = capture(macro.children[1]);
    scopes.pop_back();
    macroScope = callerScope;
    --calls;
    return text;
  }

  List range(const List &bounds) {
    const Value step = bounds.size() > 2 ? bounds[2] : Integer{1};
    const Value &stop = bounds[bounds.size() > 1];
    List numbers;
    for (Value at = bounds.size() > 1 ? bounds[0] : Integer{0};
         applyOperator(step.number() > 0 ? "<" : ">", at, stop).isTrue();
         at = applyOperator("+", at, step)) {
      spend(stepCost);
      numbers.push_back(at);
    }
    return numbers;
  }

  std::string formatNow(const std::string &format) const {
    std::tm parts{};
    localtime_r(&now, &parts);
    std::array<char, 1024> text{};
    if (!std::strftime(text.data(), text.size(), format.c_str(), &parts))
      fail("the date ", inQuotes(format), " is empty or too long");
    return text.data();
  }

  static constexpr std::size_t stepCost = 64;
  /// About how many more bytes may be handled.
  std::size_t budget = 1 << 27;
  std::time_t now;
  std::vector<Dict> scopes, namespaces;
  /// The first scope of the macro that runs, and how many are running.
  std::size_t macroScope = 0, calls = 0;
  std::string *output = nullptr;
};

} // namespace

std::string render(const Node &block, Dict variables, std::time_t now) {
  return Renderer(std::move(variables), now).capture(block);
}

} // namespace llama::jinja
