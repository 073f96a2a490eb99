#include "Residency/MpiLibrary.h"

#include "Support/Range.h"

#include <cstring>
#include <string>

#include <dlfcn.h>

namespace tornado::mpi {

template <typename Pointer = void *>
static Pointer find(const std::string &name) {
  return reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name.c_str()));
}

Library::Library()
    : extent(find<GetExtent>("PMPI_Type_get_extent")),
      trueExtent(find<GetExtent>("PMPI_Type_get_true_extent")),
      rank(find<GetNumber>("PMPI_Comm_rank")),
      size(find<GetNumber>("PMPI_Comm_size")),
      testInter(find<GetNumber>("PMPI_Comm_test_inter")) {
  if (!extent || !trueExtent || !rank || !size || !testInter)
    return;
  if (find("ompi_mpi_int"))
    handleSize = sizeof(void *);
  else if (find("MPIR_Dup_fn"))
    handleSize = sizeof(int);
  for (const char *name : {"max", "min", "sum", "prod", "land", "band", "lor",
                           "bor", "lxor", "bxor", "maxloc", "minloc"})
    operations.push_back(hostAddress(find(std::string("ompi_mpi_op_") + name)));
}

const Library *Library::get() {
  // Never destroyed, since exit handlers may call MPI.
  static const Library &library = *new Library;
  return library.handleSize ? &library : nullptr;
}

Library::Type Library::describeType(Handle handle) const {
  Type type{};
  std::int64_t lowerBound = 0;
  extent(handle, &lowerBound, &type.stride);
  trueExtent(handle, &type.first, &type.span);
  return type;
}

Library::Communicator Library::describeCommunicator(Handle handle) const {
  Communicator communicator{};
  int isInter = 0;
  rank(handle, &communicator.rank);
  size(handle, &communicator.size);
  testInter(handle, &isInter);
  communicator.joinsTwoGroups = isInter;
  return communicator;
}

bool Library::isPredefined(Handle operation) const {
  constexpr Handle mpichPrefix = 0x580000;
  return handleSize == sizeof(int) ? operation >> 8 == mpichPrefix
                                   : std::ranges::count(operations, operation);
}

Handle Library::handleAt(std::uint64_t array, std::uint64_t index) const {
  Handle handle = 0;
  if (array)
    std::memcpy(&handle, hostPointer(array + index * handleSize), handleSize);
  return handle;
}

} // namespace tornado::mpi
