#include "tornado/Extract/Extract.h"

using namespace mlir;

namespace tornado {

Leniency::Leniency(LoopMark mark, Location loop)
    : handler(loop.getContext(), [this, mark, loop](Diagnostic &diagnostic) {
        if (mark == LoopMark::Attribute ||
            diagnostic.getSeverity() != DiagnosticSeverity::Error)
          return failure();
        if (std::exchange(hasRefused, true))
          return success();
        // The engine passes this very diagnostic on to the next handler.
        Diagnostic warning(loop, DiagnosticSeverity::Warning);
        warning << staysOnHost << Twine(diagnostic.str());
        if (diagnostic.getLocation() != loop)
          warning.attachNote(diagnostic.getLocation()) << "here";
        diagnostic = std::move(warning);
        return failure();
      }) {}

} // namespace tornado
