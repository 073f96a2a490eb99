#ifndef TORNADO_RUNTIME_PROFILE_LISTFILE_H
#define TORNADO_RUNTIME_PROFILE_LISTFILE_H

#include <string>

#include <sys/types.h>

namespace tornado {

/// A file that holds a growing JSON list. It is complete after each item, so it
/// is still valid if the program ends abruptly. It stays open until then.
class ListFile {
public:
  /// Throws Error, naming the `variable` that gave the path.
  ListFile(const char *variable, std::string name, const std::string &opening,
           const std::string &closing);

  /// Warns once if the file cannot be written, and keeps the earlier items.
  void append(const std::string &item);

private:
  bool writeAtEnd(const std::string &text);

  std::string path, closing;
  int file;
  off_t end = 0;
  bool isEmpty = true, hasFailed = false;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PROFILE_LISTFILE_H
