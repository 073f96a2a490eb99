#include "Plan/OpenLoans.h"

#include "Memory/Selection.h"

#include <cstring>

namespace tornado {

static std::unique_ptr<std::byte[]> roomFor(Range range) {
  return std::make_unique_for_overwrite<std::byte[]>(range.size());
}

void OpenLoans::lend(Range buffer, Range part, const Fetch &fetch) {
  auto loan = std::ranges::find(loans, buffer, &Loan::buffer);
  if (loan == loans.end())
    loan = loans.insert(loan, {buffer, {}, roomFor(buffer), roomFor(buffer)});
  for (const Range fresh : loan->parts.missing(part)) {
    const std::uint64_t at = fresh.begin - buffer.begin;
    std::memcpy(&loan->users[at], hostPointer(fresh.begin), fresh.size());
    std::memcpy(&loan->shown[at], &loan->users[at], fresh.size());
  }
  loan->parts.add(part);
  std::byte *shown = &loan->shown[part.begin - buffer.begin];
  const std::unique_ptr<std::byte[]> results = roomFor(part);
  std::memcpy(results.get(), shown, part.size());
  fetch(part, hostAddress(results.get()));
  storeDifferences(part, results.get(), shown);
  std::memcpy(shown, results.get(), part.size());
}

bool OpenLoans::overlaps(Range range) const {
  return std::ranges::any_of(
      loans, [&](const Loan &loan) { return loan.parts.overlaps(range); });
}

void OpenLoans::drop(Range range) {
  for (Loan &loan : loans)
    loan.parts.remove(range);
}

void OpenLoans::dropBuffers(Range range) {
  std::erase_if(loans,
                [&](const Loan &loan) { return loan.buffer.overlaps(range); });
}

std::vector<Range> OpenLoans::dropChanged(Range range) {
  std::vector<Range> changed;
  for (const Loan &loan : loans)
    if (loan.buffer.overlaps(range) &&
        std::ranges::any_of(loan.parts, [&](Range part) {
          return std::memcmp(hostPointer(part.begin),
                             &loan.shown[part.begin - loan.buffer.begin],
                             part.size()) != 0;
        }))
      changed.push_back(loan.buffer);
  for (const Range buffer : changed)
    dropBuffers(buffer);
  return changed;
}

void OpenLoans::takeBack(const std::function<void(Range)> &keep) {
  for (const Loan &loan : std::exchange(loans, {}))
    for (const Range part : loan.parts) {
      keep(part);
      const std::uint64_t at = part.begin - loan.buffer.begin;
      storeDifferences(part, &loan.users[at], &loan.shown[at]);
    }
}

} // namespace tornado
