#include "Files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <stdexcept>

namespace examples {

namespace fs = std::filesystem;

std::string readFile(const fs::path &path, int mostMebibytes) {
  const auto checkSize = [&](std::uintmax_t size) {
    if (size > std::uintmax_t{1} * mostMebibytes << 20)
      throw std::runtime_error("the file is larger than " +
                               std::to_string(mostMebibytes) + " MiB");
  };
  if (fs::is_regular_file(path))
    checkSize(fs::file_size(path));
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    checkSize(bytes.size() + file.gcount());
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof())
    throw std::runtime_error(std::strerror(errno));
  return bytes;
}

static void writeFile(const fs::path &path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file)
    throw std::runtime_error(std::strerror(errno));
}

void replaceFile(const fs::path &path, std::string_view bytes) {
  // A pipe or a device takes the bytes, and is not to be replaced.
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old))
    return writeFile(path, bytes);
  // Renaming would pass over a file's protection against writing.
  if (fs::exists(old) && !std::ofstream(path, std::ios::app))
    throw std::runtime_error(std::strerror(errno));
  const fs::path target = fs::weakly_canonical(path);
  const fs::path partial =
      target.parent_path() /
      ("." + std::to_string(std::random_device()()) + ".part");
  try {
    writeFile(partial, bytes);
    if (fs::exists(old))
      fs::permissions(partial, old.permissions());
    fs::rename(partial, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

} // namespace examples
