// The program and the shared libraries that are in the process.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_LOADEDOBJECTS_H
#define TORNADO_RUNTIME_DRIVERS_HOST_LOADEDOBJECTS_H

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include <link.h>

namespace tornado {

/// A view of one, valid while it stays loaded.
struct LoadedObject {
  /// Empty for the program.
  std::string_view path;
  std::uintptr_t base = 0;
  std::span<const Elf64_Phdr> segments;

  bool contains(std::uintptr_t address) const;
  /// The value of an entry of the dynamic section, or 0.
  std::uint64_t dynamicValue(std::int64_t tag) const;
  /// Likewise for an entry that holds an address.
  std::uintptr_t dynamicAddress(std::int64_t tag) const;
  /// Passes the contents of each ELF note of that name and type.
  void forEachNote(std::string_view name, std::uint32_t type,
                   const std::function<void(const void *)> &visit) const;
};

/// In the order of loading. `visit` must not call the dynamic linker.
void forEachLoadedObject(
    const std::function<void(const LoadedObject &)> &visit);

/// Whether this thread is in a library's constructor or destructor under dlopen
/// or dlclose, so that no other thread can load one. It is slow.
bool holdsDynamicLinker();

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_LOADEDOBJECTS_H
