// What stubs and original loops call for --verify and --summary.

#include "Summary/Summary.h"
#include "Verify/Trial.h"

using namespace tornado;

void tornado_note_store(const char *name, abi::U64 address, abi::U32 width,
                        bool isFloat) noexcept {
  noteTrialStore(name, {address, address + width}, isFloat);
}

bool tornado_undo(const abi::Loop *loop) noexcept { return undoTrial(*loop); }

void tornado_compare(const abi::Loop *loop) noexcept {
  summary::runOnHost(nullptr);
  if (loop)
    endTrial(*loop);
}
