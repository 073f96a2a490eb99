#include "Residency/AddressSpace.h"

#include <fstream>
#include <optional>
#include <string>

#include <fcntl.h>
#include <link.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace tornado {
namespace {

/// The argument of PROCMAP_QUERY, which older systems' headers lack.
struct Query {
  static constexpr std::uint64_t writable = 2, shared = 8, orNext = 16;

  std::uint64_t size = sizeof(Query), wanted = 0, address = 0;
  std::uint64_t begin = 0, end = 0, flags = 0, pageSize = 0, offset = 0,
                inode = 0;
  std::uint32_t major = 0, minor = 0, nameSize = 0, buildIdSize = 0;
  std::uint64_t name = 0, buildId = 0;

  /// Sets errno if it fails.
  bool send() {
    static const int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    return ioctl(file, _IOWR('f', 17, Query), this) == 0;
  }
};

/// Whether a page is the process's own. Nothing if the system does not say.
std::optional<bool> isAnonymous(std::uint64_t address) {
  static const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  static const std::uint64_t pageSize = sysconf(_SC_PAGESIZE);
  constexpr std::uint64_t present = 1ULL << 63, fileOrShared = 1ULL << 61;
  std::uint64_t entry = 0;
  if (pread(file, &entry, sizeof entry,
            static_cast<off_t>(address / pageSize * sizeof entry)) !=
      sizeof entry)
    return std::nullopt;
  return (entry & (present | fileOrShared)) == present;
}

/// Whether it is data of the program or of a library.
bool isInImage(Range range) {
  return dl_iterate_phdr(
      [](dl_phdr_info *image, std::size_t, void *wanted) -> int {
        return std::any_of(
            image->dlpi_phdr, image->dlpi_phdr + image->dlpi_phnum,
            [&](const ElfW(Phdr) & segment) {
              const std::uint64_t begin = image->dlpi_addr + segment.p_vaddr;
              return segment.p_type == PT_LOAD &&
                     Range{begin, begin + segment.p_memsz}.contains(
                         *static_cast<const Range *>(wanted));
            });
      },
      &range);
}

/// Spares most launches the list of all mappings.
bool isPlainlyPrivate(Range range) {
  return (isAnonymous(range.begin) == true &&
          isAnonymous(range.end - 1) == true) ||
         isInImage(range);
}

/// Linux has it from 6.11 on.
bool hasQuery() {
  static const bool answers = Query{.wanted = Query::orNext}.send();
  return answers;
}

} // namespace

void AddressSpace::query(Range range) {
  const std::uint64_t wanted =
      Query::orNext | (range == allAddresses ? Query::shared : 0);
  for (std::uint64_t at = range.begin; at < range.end;) {
    Query answer{.wanted = wanted, .address = at};
    if (!answer.send()) {
      // A program may close files that it did not open.
      if (errno != ENOENT)
        readAll();
      return;
    }
    const Range found{answer.begin, answer.end};
    if (examined.add(found) && answer.flags & Query::shared)
      shared.push_back(
          {found,
           {std::uint64_t{answer.major} << 32 | answer.minor, answer.inode},
           found.begin - answer.offset,
           (answer.flags & Query::writable) != 0});
    at = found.end;
  }
}

/// Where there is no list, any address may be shared.
void AddressSpace::readAll() {
  examined.add(allAddresses);
  shared.clear();
  std::ifstream list("/proc/self/maps");
  list.imbue(std::locale::classic());
  if (!list)
    shared.push_back({allAddresses, {}});
  Range range;
  std::uint64_t offset = 0, major = 0, minor = 0, inode = 0;
  char mark = 0;
  for (std::string access, name; list >> std::hex >> range.begin >> mark >>
                                     range.end >> access >> offset >> major >>
                                     mark >> minor >> std::dec >> inode &&
                                 std::getline(list, name);)
    if (access.ends_with('s'))
      shared.push_back({range,
                        {major << 32 | minor, inode},
                        range.begin - offset,
                        access[1] == 'w'});
}

const std::vector<Mapping> &AddressSpace::sharedAround(Range range) {
  if (examined.contains(range))
    return shared;
  if (hasQuery())
    query(range);
  else if (range == allAddresses || !isPlainlyPrivate(range))
    readAll();
  examined.add(range);
  return shared;
}

} // namespace tornado
