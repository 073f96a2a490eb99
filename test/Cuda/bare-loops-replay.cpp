// A time-step loop goes as graphs with no request, though a scalar changes, the
// host looks in between, and arrays are freed while launches are held back.
// RUN: %build && %t

#include "Inputs/Program.h"

int main() {
  Ints first(300), second(200);
  int sum = 0;
  for (int step = 0; step < 400; ++step) {
    addTo(first, step);
    addTo(second, 1);
    sum += step;
    if (step == 250)
      EXPECT(first[7] == sum);
  }
  {
    Ints brief(100);
    for (int step = 0; step < 50; ++step)
      addTo(brief, 1);
  }
  EXPECT(first[299] == sum && second[0] == 400);
  EXPECT(doubleCalls("cuLaunchKernel") < 200);
  EXPECT(doubleCalls("cuGraphLaunch") > 20);
  EXPECT(doubleCalls("cuGraphInstantiateWithFlags") == 1);
}
