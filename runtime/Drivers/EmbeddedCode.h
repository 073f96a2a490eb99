// Which back ends the program was built for.

#ifndef TORNADO_RUNTIME_DRIVERS_EMBEDDEDCODE_H
#define TORNADO_RUNTIME_DRIVERS_EMBEDDEDCODE_H

#include "tornado/Abi.h"

namespace tornado {

/// What both have. Of two PTX targets, the newer counts.
abi::Note commonCode(abi::Note a, abi::Note b);

struct ProgramCode {
  /// What every loop has, and what some loop has.
  abi::Note common, any;

  /// Of the loops that are loaded now. With none, both back ends.
  static ProgramCode find();
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_EMBEDDEDCODE_H
