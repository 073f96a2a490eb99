// Wide products, sieves, and loops whose length depends on the data.
// RUN: %check %s --opt 0 --opt 2 --launches 4

#include <bit>
#include <cinttypes>
#include <cstdio>
#include <numeric>
#include <utility>
#include <vector>

static std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const unsigned __int128 product = static_cast<unsigned __int128>(a) * b;
  return static_cast<std::uint64_t>(product) ^
         static_cast<std::uint64_t>(product >> 64);
}

static std::uint64_t power(std::uint64_t base, std::uint64_t exponent,
                           std::uint64_t modulus) {
  std::uint64_t result = 1;
  for (; exponent;
       exponent >>= 1, base = static_cast<__uint128_t>(base) * base % modulus)
    if (exponent & 1)
      result = static_cast<__uint128_t>(result) * base % modulus;
  return result;
}

int main() {
  const int limit = 3000;
  std::vector<char> composite(limit);
  [[tornado::parallel]] for (int p = 2; p < 55; ++p)
    for (int multiple = p * p; multiple < limit; multiple += p)
      composite[multiple] = 1;

  int primes = 0, lastPrime = 0;
  std::uint64_t digest = 0;
  [[tornado::parallel]] for (int n = 2; n < limit; ++n)
    if (!composite[n]) {
      primes++;
      lastPrime = n;
      digest ^= std::rotl(mix(n, 0x9e3779b97f4a7c15), n) +
                power(n, 1000, (1ULL << 61) - 1);
    }
  std::printf("%d %d %" PRIx64 "\n", primes, lastPrime, digest);

  std::pair<int, long> longest{0, 0};
  [[tornado::parallel]] for (long start = 1; start <= 999; start += 2) {
    int steps = 0;
    for (long n = start; n != 1; n = n % 2 ? 3 * n + 1 : n / 2)
      ++steps;
    if (steps > longest.first)
      longest = {steps, start};
  }
  unsigned coprime = 0;
  [[tornado::parallel]] for (unsigned a = 1; a < 60; ++a) [[tornado::parallel]]
    for (unsigned b = a + 1; b < 60; ++b)
      coprime += std::gcd(a, b) == 1;
  std::printf("%d %ld %u\n", longest.first, longest.second, coprime);
}
