#include "Residency/Regions.h"

#include "Support/Bytes.h"

namespace tornado {

void Regions::add(const detail::NamedBuffer &array) {
  pins.push_back({&array, array});
}

void Regions::remove(const detail::NamedBuffer &array) {
  std::erase_if(pins, [&](const Pin &pin) { return pin.key == &array; });
}

void Regions::noteFreed(Range block) {
  for (Pin &pin : pins) {
    if (block.overlaps(rangeOf(pin.array.fixed)))
      pin.array.fixed = {};
    if (block.overlaps(rangeOf({pin.array.container, 1})))
      pin.array = {};
  }
}

/// The linker may have kept another compiler's copy of the code in which a
/// container reallocates. So memory counts only while some array still has it.
std::vector<Range> Regions::promised() const {
  std::vector<Range> atStart, now;
  for (const auto &[key, array] : pins) {
    atStart.push_back(rangeOf(array.fixed));
    now.push_back(
        rangeOf(array.locate ? array.locate(array.container) : array.fixed));
  }
  atStart = coalesce(std::move(atStart));
  return subtract(atStart, subtract(atStart, coalesce(std::move(now))));
}

} // namespace tornado
