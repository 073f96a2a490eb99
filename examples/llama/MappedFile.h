#ifndef TORNADO_EXAMPLES_LLAMA_MAPPEDFILE_H
#define TORNADO_EXAMPLES_LLAMA_MAPPEDFILE_H

#include <span>
#include <string>

namespace llama {

/// A whole file, mapped for reading.
class MappedFile {
public:
  explicit MappedFile(const std::string &path);
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return mapping; }

private:
  std::span<std::byte> mapping;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_MAPPEDFILE_H
