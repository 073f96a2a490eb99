// Whole files as bytes. Both functions throw std::runtime_error with the cause.

#ifndef TORNADO_EXAMPLES_COMMON_FILES_H
#define TORNADO_EXAMPLES_COMMON_FILES_H

#include <filesystem>
#include <string>
#include <string_view>

namespace examples {

/// Refuses a file of more than `mostMebibytes`.
std::string readFile(const std::filesystem::path &path, int mostMebibytes);

/// The file gets all of the bytes, or stays as it was.
void replaceFile(const std::filesystem::path &path, std::string_view bytes);

} // namespace examples

#endif // TORNADO_EXAMPLES_COMMON_FILES_H
