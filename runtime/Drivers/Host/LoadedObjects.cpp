#include "Drivers/Host/LoadedObjects.h"

#include "Support/Range.h"

#include <algorithm>
#include <array>

#include <dlfcn.h>
#include <execinfo.h>

namespace tornado {

bool LoadedObject::contains(std::uintptr_t address) const {
  return std::ranges::any_of(segments, [&](const Elf64_Phdr &segment) {
    return segment.p_type == PT_LOAD &&
           address - (base + segment.p_vaddr) < segment.p_memsz;
  });
}

std::uint64_t LoadedObject::dynamicValue(std::int64_t tag) const {
  for (const Elf64_Phdr &segment : segments)
    if (segment.p_type == PT_DYNAMIC)
      for (const auto *entry = hostPointer<Elf64_Dyn>(base + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry)
        if (entry->d_tag == tag)
          return entry->d_un.d_val;
  return 0;
}

std::uintptr_t LoadedObject::dynamicAddress(std::int64_t tag) const {
  // The dynamic linker adds the base to some entries only.
  const std::uint64_t value = dynamicValue(tag);
  return value && !contains(value) ? base + value : value;
}

void LoadedObject::forEachNote(
    std::string_view name, std::uint32_t type,
    const std::function<void(const void *)> &visit) const {
  for (const Elf64_Phdr &segment : segments) {
    if (segment.p_type != PT_NOTE)
      continue;
    const std::uint64_t alignment = std::max<std::uint64_t>(segment.p_align, 4);
    std::uintptr_t at = base + segment.p_vaddr;
    for (const std::uintptr_t end = at + segment.p_memsz;
         at + sizeof(Elf64_Nhdr) <= end;) {
      const auto &note = *hostPointer<Elf64_Nhdr>(at);
      const std::uintptr_t label = at + sizeof note,
                           contents = roundUp(label + note.n_namesz, alignment);
      at = roundUp(contents + note.n_descsz, alignment);
      if (at <= end && note.n_type == type &&
          note.n_namesz == name.size() + 1 &&
          std::string_view(hostPointer<char>(label), name.size()) == name)
        visit(hostPointer(contents));
    }
  }
}

void forEachLoadedObject(
    const std::function<void(const LoadedObject &)> &visit) {
  const auto *visitor = &visit;
  dl_iterate_phdr(
      [](dl_phdr_info *info, std::size_t, void *given) {
        (**static_cast<decltype(&visitor)>(given))(
            {info->dlpi_name,
             info->dlpi_addr,
             {info->dlpi_phdr, info->dlpi_phnum}});
        return 0;
      },
      static_cast<void *>(&visitor));
}

bool holdsDynamicLinker() {
  // The caller of __cxa_finalize has no unwind table, so dlclose may not show.
  constexpr std::string_view holders[] = {"dlopen", "dlmopen", "dlclose",
                                          "__cxa_finalize"};
  std::array<void *, 256> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  return std::ranges::any_of(std::span(frames).first(depth), [&](void *frame) {
    Dl_info info{};
    return dladdr(frame, &info) && info.dli_sname &&
           std::ranges::count(holders, info.dli_sname);
  });
}

} // namespace tornado
