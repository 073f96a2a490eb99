#include "Residency/MpiCalls.h"

#include "Residency/MpiLibrary.h"

#include <unordered_map>

namespace tornado::mpi {

using abi::Touch;

/// Numbers are the positions of arguments, or negative if there is none.
struct Signature {
  struct Data {
    int pointer = -1, count = -1, type = -1;
    /// It holds `count` elements for each rank.
    bool isPerRank = false;
  };

  Data sent = {}, received = {};
  int communicator = -1;
  /// Only this rank has a buffer that is per rank.
  int root = -1;
  int operation = -1;
  int startedRequest = -1;
  int awaitedRequests = -1, awaitedCount = -1;
};

namespace {

const Signature *signatureOf(std::string_view function) {
  constexpr Signature send{.sent = {0, 1, 2}};
  constexpr Signature startSend{.sent = {0, 1, 2}, .startedRequest = 6};
  constexpr Signature receive{.received = {0, 1, 2}};
  constexpr Signature reduce{
      .sent = {0, 2, 3}, .received = {1, 2, 3}, .operation = 4};
  constexpr Signature waitOne{.awaitedRequests = 0};
  constexpr Signature waitMany{.awaitedRequests = 1, .awaitedCount = 0};
  static const auto &table =
      *new std::unordered_map<std::string_view, Signature>{
          {"MPI_Send", send},
          {"MPI_Ssend", send},
          {"MPI_Rsend", send},
          {"MPI_Isend", startSend},
          {"MPI_Issend", startSend},
          {"MPI_Irsend", startSend},
          {"MPI_Recv", receive},
          {"MPI_Irecv", {.received = {0, 1, 2}, .startedRequest = 6}},
          {"MPI_Sendrecv", {.sent = {0, 1, 2}, .received = {5, 6, 7}}},
          {"MPI_Sendrecv_replace", receive},
          {"MPI_Bcast", receive},
          {"MPI_Reduce", reduce},
          {"MPI_Allreduce", reduce},
          {"MPI_Scan", reduce},
          {"MPI_Exscan", reduce},
          {"MPI_Gather", {{0, 1, 2}, {3, 4, 5, true}, 7, 6}},
          {"MPI_Scatter", {{0, 1, 2, true}, {3, 4, 5}, 7, 6}},
          {"MPI_Allgather", {{0, 1, 2}, {3, 4, 5, true}, 6}},
          {"MPI_Alltoall", {{0, 1, 2, true}, {3, 4, 5, true}, 6}},
          {"MPI_Wait", waitOne},
          {"MPI_Test", waitOne},
          {"MPI_Waitall", waitMany},
          {"MPI_Waitany", waitMany},
          {"MPI_Waitsome", waitMany},
          {"MPI_Testsome", waitMany},
          {"MPI_Testall", waitMany},
          {"MPI_Testany", waitMany},
          {"MPI_Barrier", {}},
          {"MPI_Probe", {}},
          {"MPI_Iprobe", {}},
          {"MPI_Get_count", {}},
          {"MPI_Comm_rank", {}},
          {"MPI_Comm_size", {}},
          {"MPI_Cart_shift", {}}};
  const auto found = table.find(function);
  return found == table.end() ? nullptr : &found->second;
}

/// From the first byte of some elements to the last.
Range hullOf(const Signature::Data &data, std::span<const abi::U64> arguments,
             Wide ranks) {
  if (data.pointer < 0)
    return {};
  const auto pointer = static_cast<std::int64_t>(arguments[data.pointer]);
  const Wide count = static_cast<std::int64_t>(arguments[data.count]) * ranks;
  // MPI_IN_PLACE is 1 or -1, and the type beside it may be none.
  if (count <= 0 || pointer == 1 || pointer == -1)
    return {};
  const Library::Type type = Library::get()->describeType(arguments[data.type]);
  const Wide start = Wide{pointer} + type.first,
             last = start + (count - 1) * type.stride;
  auto address = [](Wide value) {
    return static_cast<std::uint64_t>(std::clamp<Wide>(value, 0, INT64_MAX));
  };
  return {address(std::min(start, last)),
          address(std::max(start, last) + type.span)};
}

} // namespace

Call::Call(std::string_view function, std::span<const abi::U64> arguments)
    : function(function), arguments(arguments),
      signature(Library::get() ? signatureOf(function) : nullptr) {}

std::optional<std::vector<Buffer>> Call::buffers() const {
  const Library *library = Library::get();
  if (!signature || (signature->operation >= 0 &&
                     !library->isPredefined(arguments[signature->operation])))
    return std::nullopt;
  Wide ranks = 1;
  if (signature->communicator >= 0) {
    const Library::Communicator group =
        library->describeCommunicator(arguments[signature->communicator]);
    if (group.joinsTwoGroups)
      return std::nullopt;
    const bool isRoot =
        signature->root < 0 ||
        group.rank == static_cast<int>(arguments[signature->root]);
    ranks = isRoot ? group.size : 0;
  }
  auto hull = [&](const Signature::Data &data) {
    return hullOf(data, arguments, data.isPerRank ? ranks : 1);
  };
  std::vector<Buffer> buffers{{hull(signature->sent), Touch::Read},
                              {hull(signature->received), Touch::Update}};
  // Any other argument may point to a number, or to a status for each request.
  constexpr std::uint64_t largestStatus = 32;
  const std::uint64_t size =
      largestStatus * std::max<std::size_t>(awaitedRequests().size(), 1);
  for (int at = 0; at < std::ssize(arguments); ++at)
    if (at != signature->sent.pointer && at != signature->received.pointer)
      buffers.push_back({{arguments[at], arguments[at] + size}, Touch::Update});
  return buffers;
}

std::vector<std::uint64_t> Call::awaitedRequests() const {
  std::vector<std::uint64_t> handles;
  if (!signature || signature->awaitedRequests < 0)
    return handles;
  const int count = signature->awaitedCount < 0
                        ? 1
                        : static_cast<int>(arguments[signature->awaitedCount]);
  const std::uint64_t array = arguments[signature->awaitedRequests];
  for (int index = 0; array && index < count; ++index)
    handles.push_back(Library::get()->handleAt(array, index));
  return handles;
}

std::optional<std::uint64_t> Call::startedRequest() const {
  if (!signature || signature->startedRequest < 0)
    return std::nullopt;
  return Library::get()->handleAt(arguments[signature->startedRequest]);
}

Range Call::incoming() const {
  return hullOf(signature->received, arguments, 1);
}

} // namespace tornado::mpi
