#include "Drivers/Host/Threads.h"

#include "Drivers/Host/Process.h"
#include "Support/Failure.h"
#include "tornado/AbiCalls.h"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tornado {
namespace {

constexpr const char *threadsFolder = "/proc/self/task";

/// From a thread's `stat` file.
struct ThreadStatus {
  static constexpr unsigned exiting = 0x4, forkedWithoutExec = 0x40;

  explicit ThreadStatus(pid_t thread) {
    std::ifstream file(concat(threadsFolder, "/", thread, "/stat"));
    std::string text;
    std::getline(file, text, '\0');
    const std::size_t open = text.find('('), close = text.rfind(')');
    if (close == std::string::npos)
      return;
    name = text.substr(open + 1, close - open - 1);
    std::istringstream fields(text.substr(close + 1));
    fields.imbue(std::locale::classic());
    for (int skipped = 0; skipped < 6; ++skipped)
      fields >> text;
    fields >> flags;
  }

  std::string name;
  unsigned flags = exiting;
};

/// Zero if it is not known.
std::size_t countThreads() {
  struct stat folder{};
  return stat(threadsFolder, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

/// The threads that are known to run none of the program's code. Never
/// destroyed, since loops run until the process ends.
struct Bystanders {
  std::mutex mutex;
  std::set<pid_t> ids;
};

Bystanders &bystanders() {
  static auto *const all = new Bystanders;
  return *all;
}

/// How often a HelperThreadScope has begun, and ended. A thread of the program
/// bears the helpers' name while it is in one.
std::atomic<std::uint64_t> scopesBegun, scopesEnded;

/// Asks the workers of the OpenMP runtime, if there is one, who they are.
bool meetOpenMPWorkers() {
  using Parallel = void(void (*)(void *), void *, unsigned, unsigned);
  auto *parallel =
      reinterpret_cast<Parallel *>(dlsym(RTLD_DEFAULT, "GOMP_parallel"));
  if (!parallel) {
    dlerror();
    return false;
  }
  pid_t caller = gettid();
  parallel(
      [](void *caller) {
        const std::scoped_lock lock(bystanders().mutex);
        if (gettid() != *static_cast<pid_t *>(caller))
          bystanders().ids.insert(gettid());
      },
      &caller, 0, 0);
  return true;
}

} // namespace

HelperThreadScope::HelperThreadScope() {
  ++scopesBegun;
  prctl(PR_GET_NAME, name.data());
  prctl(PR_SET_NAME, helperName);
}

HelperThreadScope::~HelperThreadScope() {
  prctl(PR_SET_NAME, name.data());
  ++scopesEnded;
}

bool isOnlyProgramThread() {
  const std::size_t count = countThreads();
  if (count <= 1)
    return count;
  // In a forked child, the lock may belong to a thread that is not there.
  auto &[mutex, known] = bystanders();
  const std::unique_lock lock(mutex, std::try_to_lock);
  const pid_t process = getpid(), self = gettid();
  if (!lock || known.contains(self))
    return false;
  std::erase_if(known, [&](pid_t id) { return tgkill(process, id, 0) != 0; });
  if (count == known.size() + 1)
    return true;
  const std::uint64_t ended = scopesEnded;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(threadsFolder, error), end;
       !error && entry != end; entry.increment(error)) {
    const auto id = static_cast<pid_t>(std::stol(entry->path().filename()));
    if (id == self || known.contains(id))
      continue;
    const ThreadStatus status(id);
    // A thread is listed for a moment after it has been joined.
    if (status.flags & ThreadStatus::exiting)
      continue;
    // CUDA renames its threads.
    if ((status.name != helperName && !status.name.starts_with("cuda")) ||
        scopesBegun != ended)
      return false;
    known.insert(id);
  }
  return !error;
}

bool isProgramAlone() noexcept try {
  const HostStateGuard guard;
  return isOnlyProgramThread() ||
         (meetOpenMPWorkers() && isOnlyProgramThread());
} catch (const std::exception &) {
  return false;
}

static int (*findInParallel())() {
  auto *found =
      reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_in_parallel"));
  if (!found)
    dlerror();
  return found;
}

bool isInThreadTeam() {
  static int (*const inParallel)() = findInParallel();
  return inParallel && inParallel();
}

bool isLoneForkedThread() {
  return countThreads() == 1 &&
         (ThreadStatus(gettid()).flags & ThreadStatus::forkedWithoutExec);
}

} // namespace tornado
