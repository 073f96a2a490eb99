// An iteration's reads and writes keep their order when two arguments are one array and the element is computed.
// RUN: %check %s --modes reversed,cpu --fall-back must --launches 1
#include <cstdio>
#include <vector>

// Empties the listed shelves of one store, and adds a delivery to those of another. No shelf is listed twice.
__attribute__((noinline)) void
restock(int *to, int *emptied, const int *shelves, const int *delivery, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    const int shelf = shelves[i];
    const int stock = to[shelf] + delivery[i];
    emptied[shelf] = 0;
    to[shelf] = stock;
  }
}

static long weigh(const std::vector<int> &store) {
  long total = 0;
  for (std::size_t shelf = 0; shelf < store.size(); ++shelf)
    total += long(shelf % 89 + 1) * store[shelf];
  return total;
}

int main() {
  const int size = 4001, n = 2500;
  std::vector<int> north(size, 5), south(size, 9), shelves(n), delivery(n);
  for (int i = 0; i < n; ++i) {
    shelves[i] = i * 7 % size;
    delivery[i] = i % 13;
  }
  restock(north.data(), south.data(), shelves.data(), delivery.data(), n);
  std::printf("%ld %ld\n", weigh(north), weigh(south));
  restock(north.data(), north.data(), shelves.data(), delivery.data(), n);
  std::printf("%ld\n", weigh(north));
}
