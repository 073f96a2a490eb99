#include "tornado/Extract/OpenMP.h"

using namespace mlir;

namespace tornado {

Leniency::Leniency(LoopMark mark, Location loop)
    : handler(loop.getContext(), [this, mark, loop](Diagnostic &diagnostic) {
        const bool isError =
            diagnostic.getSeverity() == DiagnosticSeverity::Error;
        if (mark.model == Model::Follower) {
          hasRefused |= isError;
          return success();
        }
        if (mark.model == Model::Attribute || !isError)
          return failure();
        if (std::exchange(hasRefused, true))
          return success();
        // The engine passes this very diagnostic on to the next handler.
        Diagnostic warning(loop, DiagnosticSeverity::Warning);
        std::string cause = diagnostic.str();
        if (cause.find("'__kmpc_") != std::string::npos)
          cause = "it holds an OpenMP construct that has no form on a device";
        warning << staysOnHost(mark.model) << Twine(cause);
        if (diagnostic.getLocation() != loop)
          warning.attachNote(diagnostic.getLocation()) << "here";
        diagnostic = std::move(warning);
        return failure();
      }) {}

} // namespace tornado
