// Registers [[tornado::parallel]], and marks the loops that pass the checks.

#include "Frontend.h"
#include "tornado/Support/LoopMark.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace tornado::frontend {
namespace {

class ParallelAttribute : public ParsedAttrInfo {
public:
  ParallelAttribute() {
    static constexpr Spelling spellings[] = {
        {ParsedAttr::AS_CXX11, "tornado::parallel"},
        {ParsedAttr::AS_C23, "tornado::parallel"},
        // Clang looks up a plugin's attributes with no scope, for
        // __has_cpp_attribute and before it reads arguments.
        {ParsedAttr::AS_CXX11, "directive"},
        {ParsedAttr::AS_C23, "directive"},
        {ParsedAttr::AS_CXX11, "parallel"},
        {ParsedAttr::AS_C23, "parallel"},
        {ParsedAttr::AS_CXX11, "tornado::directive"},
        {ParsedAttr::AS_C23, "tornado::directive"}};
    Spellings = spellings;
    // The handler counts them, so that its message can say what is allowed.
    OptArgs = 15;
  }

  AttrHandling handleDeclAttribute(Sema &sema, Decl *,
                                   const ParsedAttr &attribute) const override {
    if (!attribute.hasScope())
      return ignore(sema, attribute);
    pendingFaults().push_back(
        {attribute.getLoc(),
         "[[tornado::parallel]] applies only to a 'for' loop",
         {},
         "put it directly before the loop"});
    return AttributeApplied;
  }

  AttrHandling handleStmtAttribute(Sema &sema, Stmt *statement,
                                   const ParsedAttr &attribute,
                                   class Attr *&result) const override {
    if (!attribute.hasScope())
      return ignore(sema, attribute);
    LoopMark mark{.claim = Claim::Checked};
    std::vector<Fault> faults = checkLoop(*statement);
    if (attribute.getAttrName()->isStr("directive"))
      mark = markOf(sema, attribute, *statement);
    else if (attribute.getNumArgs() == 1 && attribute.isArgIdent(0) &&
             attribute.getArgAsIdent(0)->getIdentifierInfo()->isStr(
                 "unchecked"))
      mark.claim = Claim::Unchecked;
    else if (attribute.getNumArgs())
      faults.push_back(
          {attribute.getLoc(),
           "[[tornado::parallel]] takes only the argument 'unchecked'",
           {},
           "write [[tornado::parallel]] or [[tornado::parallel(unchecked)]]"});
    for (Fault &fault : faults)
      fault.model = fault.loop.isValid() ? mark.model : Model::Attribute;
    llvm::append_range(pendingFaults(), faults);
    if (!faults.empty())
      return AttributeApplied;
    ASTContext &context = sema.getASTContext();
    result = LoopHintAttr::CreateImplicit(
        context, LoopHintAttr::PipelineInitiationInterval,
        LoopHintAttr::Numeric,
        IntegerLiteral::Create(context, llvm::APInt(32, mark.encode()),
                               context.IntTy, attribute.getLoc()),
        attribute.getRange());
    return AttributeApplied;
  }

private:
  /// Only the compiler's own text has this spelling.
  static LoopMark markOf(Sema &sema, const ParsedAttr &attribute,
                         const Stmt &loop) {
    const auto bits = attribute.getNumArgs() == 1 && attribute.isArgExpr(0)
                          ? attribute.getArgAsExpr(0)->getIntegerConstantExpr(
                                sema.getASTContext())
                          : std::nullopt;
    LoopMark mark = LoopMark::decode(bits ? bits->getLimitedValue() : 0)
                        .value_or(LoopMark{Model::Algorithm});
    if (mark.model == Model::OpenMP && excludesThreads(loop))
      mark.claim = Claim::Exclusive;
    return mark;
  }

  static AttrHandling ignore(Sema &sema, const ParsedAttr &attribute) {
    sema.Diag(attribute.getLoc(), diag::warn_unknown_attribute_ignored)
        << attribute.getAttrName();
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<ParallelAttribute>
    registration("tornado-parallel", "runs a loop on a device");

} // namespace

std::vector<Fault> &pendingFaults() {
  thread_local std::vector<Fault> faults;
  return faults;
}

} // namespace tornado::frontend
