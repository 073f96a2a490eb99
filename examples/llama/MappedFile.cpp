#include "MappedFile.h"

#include "Failure.h"

#include <cstring>
#include <filesystem>
#include <memory>

#include <sys/mman.h>

namespace llama {

MappedFile::MappedFile(const std::string &path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported)
    fail("cannot read it: it must be a regular file");
  if (error)
    fail("cannot read it: ", error.message());
  if (size == 0)
    return;
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(
      std::fopen(path.c_str(), "rb"), std::fclose);
  void *start =
      file ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0)
           : MAP_FAILED;
  if (start == MAP_FAILED)
    fail("cannot read it: ", std::strerror(errno));
  mapping = {static_cast<std::byte *>(start), size};
}

MappedFile::~MappedFile() {
  if (!mapping.empty())
    munmap(mapping.data(), mapping.size());
}

} // namespace llama
