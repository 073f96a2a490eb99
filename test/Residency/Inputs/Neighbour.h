// Loops that write some bytes of an array, while another thread counts in the
// bytes beside them.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

struct Record {
  unsigned char written, counted;
};

constexpr int count = 1 << 16;
constexpr int passes = 40;

/// Calls `write(records, value)` until the other thread is done, and once more.
template <typename Write>
void writeBesideAThread(const char *name, Write write) {
  std::vector<Record> records(count);
  write(records, 1);
  std::atomic<bool> isDone = false;
  std::thread neighbour([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (Record &record : records)
        ++record.counted;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    isDone = true;
  });
  for (int round = 0; !isDone; ++round)
    write(records, 2 + round % 100);
  neighbour.join();
  write(records, 7);
  long written = 0, counted = 0;
  for (const Record &record : records) {
    written += record.written;
    counted += record.counted;
  }
  std::printf("%s %ld %ld\n", name, written, counted);
}

inline void writeEach(std::vector<Record> &records, int value) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    records[i].written = value;
}

/// Only the data shows which it writes.
inline void writeSome(std::vector<Record> &records, int value) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    if (records[i].written != 0 || (value == 1 && i % 3 == 0))
      records[i].written = value;
}
