// The program's own MPI library. The runtime links none, and includes none of
// its headers. A handle is a pointer in Open MPI and an int in the MPICH
// family; either is passed in one register.

#ifndef TORNADO_RUNTIME_RESIDENCY_MPILIBRARY_H
#define TORNADO_RUNTIME_RESIDENCY_MPILIBRARY_H

#include <cstdint>
#include <vector>

namespace tornado::mpi {

using Handle = std::uint64_t;

class Library {
public:
  /// Null if the program has none of a kind that is known.
  static const Library *get();

  struct Type {
    /// From one element to the next.
    std::int64_t stride;
    /// Where an element's bytes start, and how far they reach from there.
    std::int64_t first, span;
  };
  struct Communicator {
    int rank, size;
    bool joinsTwoGroups;
  };

  Type describeType(Handle handle) const;
  Communicator describeCommunicator(Handle handle) const;
  /// Whether an operation of a reduction runs none of the user's code.
  bool isPredefined(Handle operation) const;
  /// An element of an array of handles.
  Handle handleAt(std::uint64_t array, std::uint64_t index = 0) const;

private:
  Library();

  using GetExtent = int (*)(Handle, std::int64_t *, std::int64_t *);
  using GetNumber = int (*)(Handle, int *);

  GetExtent extent, trueExtent;
  GetNumber rank, size, testInter;
  /// Zero for a library of neither kind.
  std::size_t handleSize = 0;
  /// Open MPI's.
  std::vector<Handle> operations;
};

} // namespace tornado::mpi

#endif // TORNADO_RUNTIME_RESIDENCY_MPILIBRARY_H
