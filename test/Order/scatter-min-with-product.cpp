// A product over the iterations that improve a scatter-min depends on their order: the sequential answer, on either side, or a refusal.
// RUN: %check %s --modes reversed,cpu --fall-back must
#include <cstdio>
#include <vector>

int main() {
  const int shops = 150, days = 90, offers = shops * days, goods = 61;
  std::vector<int> good(offers), price(offers), cheapest(goods, 1 << 30);
  [[tornado::parallel]]
  for (int i = 0; i < offers; ++i) {
    good[i] = int(unsigned(i) * 2654435761u >> 12) % goods;
    price[i] = 2 * offers - i - int(unsigned(i) * 40503u % 97u);
  }

  unsigned signature = 1;
  [[tornado::parallel]]
  for (int shop = 0; shop < shops; ++shop) [[tornado::parallel]]
    for (int day = 0; day < days; ++day) {
      const int i = day * shops + shop;
      if (price[i] < cheapest[good[i]]) {
        cheapest[good[i]] = price[i];
        signature *= 2u * unsigned(i) + 3u;
      }
    }

  long total = 0;
  for (int g = 0; g < goods; ++g)
    total += long(g + 1) * cheapest[g];
  std::printf("%ld %u\n", total, signature);
}
