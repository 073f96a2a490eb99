// Making and checking gigabytes on one thread would take far longer than the
// timed runs.

#ifndef TORNADO_BENCHMARKS_THREADS_H
#define TORNADO_BENCHMARKS_THREADS_H

#include <algorithm>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace tornado::bench {

/// Calls `work(begin, end)` on pieces that cover [0, count), each on a thread
/// of its own. Returns a future for each piece, in order.
template <typename Work>
auto startPieces(std::size_t count, const Work &work) {
  const std::size_t threads =
      std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  std::vector<std::future<decltype(work(count, count))>> pieces;
  pieces.reserve(threads);
  for (std::size_t piece = 0; piece < threads; ++piece)
    pieces.push_back(std::async(std::launch::async, work,
                                count * piece / threads,
                                count * (piece + 1) / threads));
  return pieces;
}

/// Calls `visit` with each index below `count`. Of the calls that throw, the
/// one with the least index is heard.
template <typename Visit>
void forEachIndex(std::size_t count, const Visit &visit) {
  for (auto &piece : startPieces(count, [&](std::size_t at, std::size_t end) {
         for (; at < end; ++at)
           visit(at);
       }))
    piece.get();
}

template <typename Term>
double sumOver(std::size_t count, const Term &term) {
  double total = 0;
  for (auto &piece : startPieces(count, [&](std::size_t at, std::size_t end) {
         double sum = 0;
         for (; at < end; ++at)
           sum += term(at);
         return sum;
       }))
    total += piece.get();
  return total;
}

template <typename T>
void setAll(std::vector<T> &array, const T &value) {
  forEachIndex(array.size(), [&](std::size_t at) { array[at] = value; });
}

template <typename T>
std::vector<T> zeros(std::size_t count) {
  std::vector<T> array;
  array.reserve(count);
  // Most of the time goes on page faults, which `resize` would take one by one.
  constexpr std::size_t page = 4096;
  auto *storage = reinterpret_cast<volatile char *>(array.data());
  forEachIndex(count * sizeof(T) / page,
               [&](std::size_t at) { storage[at * page] = 0; });
  array.resize(count);
  return array;
}

/// The array of `valueAt(0)`, `valueAt(1)`, and so on.
template <typename ValueAt>
auto tabulate(std::size_t count, const ValueAt &valueAt) {
  auto array = zeros<decltype(valueAt(count))>(count);
  forEachIndex(count, [&](std::size_t at) { array[at] = valueAt(at); });
  return array;
}

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_THREADS_H
