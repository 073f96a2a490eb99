// Far more iterations than elements: a sample finds most collisions, and the whole check finds the rest.
// RUN: tornado-cc -O1 %s -o %t
// RUN: %discrete env TORNADO_FALLBACK=warn %t 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t.err

#include <cstdio>
#include <vector>

constexpr int events = 1 << 18, slots = 1 << 10;

template <int Kind>
[[gnu::noinline]] static void record(const std::vector<int> &slotOf) {
  std::vector<int> last(slots);
  [[tornado::parallel]] for (int i = 0; i < events; ++i)
    if (slotOf[i] >= 0)
      last[slotOf[i]] = i + Kind;
  std::printf("%d %d\n", last[5], last[slots - 1]);
}

int main() {
  std::vector<int> slotOf(events, -1);
  for (int slot = 0; slot < slots; ++slot)
    slotOf[static_cast<std::size_t>(slot) * 256] = slot;
  // CHECK: 1280 261888
  record<0>(slotOf);

  // CHECK-NEXT: 100002 261889
  // WARN: warning: {{.*}} runs on the host
  slotOf[100001] = 5;
  record<1>(slotOf);

  // CHECK-NEXT: 261127 262145
  // WARN: warning: {{.*}} runs on the host
  for (int i = 0; i < events; ++i)
    slotOf[i] = i % slots;
  record<2>(slotOf);
}
