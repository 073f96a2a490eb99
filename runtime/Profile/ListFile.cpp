#include "Profile/ListFile.h"

#include "Support/Failure.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace tornado {

static std::string lastError() {
  return errno == ESPIPE ? "it is a pipe or a terminal"
                         : std::generic_category().message(errno);
}

ListFile::ListFile(const char *variable, std::string name,
                   const std::string &opening, const std::string &closing)
    : path(std::move(name)), closing("\n" + closing + "\n"),
      file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (file >= 0 && writeAtEnd(opening))
    return;
  const std::string cause = lastError();
  if (file >= 0)
    close(file);
  throw Error(concat(variable, " is '", path, "', which cannot be written (",
                     cause, "); name a file in a folder that exists"));
}

bool ListFile::writeAtEnd(const std::string &text) {
  const std::string all = text + closing;
  for (std::size_t done = 0; done < all.size();) {
    const ssize_t count =
        pwrite(file, all.data() + done, all.size() - done, end + done);
    if (count <= 0)
      return false;
    done += count;
  }
  end += text.size();
  return true;
}

void ListFile::append(const std::string &item) {
  if (hasFailed ||
      writeAtEnd((std::exchange(isEmpty, false) ? "\n" : ",\n") + item))
    return;
  hasFailed = true;
  printDiagnostic(concat("tornado: warning: '", path,
                         "' is incomplete: ", lastError(), "\n"));
  if (ftruncate(file, end) == 0)
    writeAtEnd("");
}

} // namespace tornado
