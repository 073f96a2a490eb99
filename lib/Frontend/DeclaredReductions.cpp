// Each iteration starts from the declared initial value and leaves its share in
// an array, which more loops then fold in halves. A `simd` loop of one
// iteration has Clang supply that value, and the declared operation.

#include "DeclaredReductions.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tornado::frontend {

DeclaredReductions::DeclaredReductions(const LoopDirective &directive)
    : reductions(llvm::make_filter_range(
          directive.reductions, [](const LoopDirective::Reduction &reduction) {
            return reduction.isDeclared() && !reduction.isSection;
          })) {}

std::string DeclaredReductions::forEach(const std::string &format) const {
  std::string text;
  for (const LoopDirective::Reduction &reduction : reductions)
    text += llvm::formatv(format.c_str(), reduction.variable);
  return text;
}

/// A type with a constant member cannot be assigned.
static std::string copy(const Twine &target, const Twine &source) {
  return ("__builtin_memcpy((void *)&" + target + ", &" + source + ", sizeof " +
          target + ")")
      .str();
}

void DeclaredReductions::addOnce(TokenWriter &writer,
                                 const LoopDirective::Reduction &reduction,
                                 const Twine &target,
                                 const Twine &statement) const {
  writer.addOpenMP("simd reduction(" + reduction.operation + " : " + target +
                   ")");
  writer.addText("for (int __once = 0; __once < 1; ++__once) " + statement +
                 ";");
}

void DeclaredReductions::addTree(TokenWriter &writer) const {
  writer.addText("for (; __count > 1; __count -= __count / 2) {"
                 "const long __half = __count / 2, __rest = __count - __half;" +
                 attributeFor({Model::OpenMP}) + "for");
  // Messages name the loop by this token.
  writer.output.back().setLocation(writer.place);
  writer.addText("(long __at = 0; __at < __half; ++__at) {" +
                 forEach("__type_{0} __total_{0} = __shares_{0}[__at];"));
  for (const LoopDirective::Reduction &reduction : reductions) {
    const std::string &name = reduction.variable;
    addOnce(writer, reduction, "__total_" + name,
            copy("__total_" + name, "__shares_" + name + "[__at + __rest]"));
  }
  writer.addText(forEach(copy("__shares_{0}[__at]", "__total_{0}") + ";") +
                 "} }");
}

/// Where there is no room for the shares, the loop runs in order.
void DeclaredReductions::write(TokenWriter &writer, Tokens header,
                               AddLoop addLoop) const {
  writer.addText("long __count = 0, __next = 0;");
  writer.add(header);
  writer.addText(
      "++__count;" +
      forEach("typedef __typeof__({0}) __type_{0};"
              "__type_{0} __unit_{0} = {0}, __spare_{0} = {0};"
              "__type_{0} *const __shares_{0} = (__type_{0} *)("
              "__alignof__(__type_{0}) > 16 || __count > (1L << 32) / "
              "(long)sizeof(__type_{0})"
              " ? 0 : __builtin_malloc(__count * sizeof(__type_{0})));") +
      "if (__count" +
      // A template's type is not known yet.
      (writer.compiler.getLangOpts().CPlusPlus
           ? forEach(" && __is_trivially_copyable(__type_{0})")
           : "") +
      forEach(" && __shares_{0}") + ") {");
  for (const LoopDirective::Reduction &reduction : reductions)
    addOnce(
        writer, reduction, "__spare_" + reduction.variable,
        copy("__unit_" + reduction.variable, "__spare_" + reduction.variable));
  writer.addText("{");
  addLoop(true, forEach("__type_{0} {0} = __unit_{0};") + "do",
          "while (0);" + forEach(copy("__shares_{0}[__next]", "{0}") + ";") +
              "++__next;");
  writer.addText("}");
  addTree(writer);
  for (const LoopDirective::Reduction &reduction : reductions)
    addOnce(writer, reduction, reduction.variable,
            copy(reduction.variable, "__shares_" + reduction.variable + "[0]"));
  writer.addText("} else {");
  addLoop(false, "", "");
  writer.addText("}" + forEach("__builtin_free(__shares_{0});"));
}

} // namespace tornado::frontend
