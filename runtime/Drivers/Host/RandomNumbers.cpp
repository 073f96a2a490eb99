#include "Drivers/Host/RandomNumbers.h"

#include "Support/Range.h"

#include <random>

#include <sys/mman.h>
#include <unistd.h>

namespace tornado {
namespace {

/// Drivers name temporary files with these, so each thread starts elsewhere.
std::minstd_rand &generator() {
  thread_local std::minstd_rand own(gettid());
  return own;
}

int drawInt() { return static_cast<int>(generator()()); }
long drawLong() { return static_cast<long>(generator()()); }
double drawFraction() { return std::uniform_real_distribution()(generator()); }
void seedWithInt(unsigned seed) { generator().seed(seed); }
void seedWithLong(long seed) { generator().seed(seed); }

std::uintptr_t replacementFor(std::string_view name) {
  auto addressOf = [](auto *function) {
    return reinterpret_cast<std::uintptr_t>(function);
  };
  if (name == "rand")
    return addressOf(drawInt);
  if (name == "random" || name == "lrand48" || name == "mrand48")
    return addressOf(drawLong);
  if (name == "drand48")
    return addressOf(drawFraction);
  if (name == "srand" || name == "srandom")
    return addressOf(seedWithInt);
  return name == "srand48" ? addressOf(seedWithLong) : 0;
}

void rebind(const LoadedObject &library, std::uintptr_t slot,
            std::uintptr_t function) {
  const std::uintptr_t pageSize = getpagesize();
  auto pageOf = [&](std::uintptr_t address) { return address & -pageSize; };
  // The dynamic linker protects the whole pages of this segment.
  bool isProtected = false;
  for (const Elf64_Phdr &segment : library.segments)
    if (const std::uintptr_t start = library.base + segment.p_vaddr;
        segment.p_type == PT_GNU_RELRO)
      isProtected =
          pageOf(start) <= slot && slot < pageOf(start + segment.p_memsz);
  void *page = hostPointer(pageOf(slot));
  if (mprotect(page, pageSize, PROT_READ | PROT_WRITE) != 0)
    return;
  *hostPointer<std::uintptr_t>(slot) = function;
  if (isProtected)
    mprotect(page, pageSize, PROT_READ);
}

} // namespace

void givePrivateRandomNumbers(const LoadedObject &library) {
  const auto *symbols =
      hostPointer<const Elf64_Sym>(library.dynamicAddress(DT_SYMTAB));
  const auto *names =
      hostPointer<const char>(library.dynamicAddress(DT_STRTAB));
  auto table = [&](std::int64_t start, std::int64_t size) {
    return std::span(
        hostPointer<const Elf64_Rela>(library.dynamicAddress(start)),
        library.dynamicValue(size) / sizeof(Elf64_Rela));
  };
  // Those that name no symbol come first, and are megabytes.
  for (const auto relocations :
       {table(DT_RELA, DT_RELASZ).subspan(library.dynamicValue(DT_RELACOUNT)),
        table(DT_JMPREL, DT_PLTRELSZ)})
    for (const Elf64_Rela &relocation : relocations)
      if (const Elf64_Sym &symbol = symbols[ELF64_R_SYM(relocation.r_info)];
          symbol.st_shndx == SHN_UNDEF)
        if (const std::uintptr_t own = replacementFor(names + symbol.st_name))
          rebind(library, library.base + relocation.r_offset, own);
}

} // namespace tornado
