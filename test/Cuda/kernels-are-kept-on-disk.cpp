// RUN: %build && rm -rf %t.dir && mkdir %t.dir
// DEFINE: %{run} = env TORNADO_CACHE= XDG_CACHE_HOME="%t.dir/é caches" %t
// RUN: %{run} 1 && %{run} 0
// RUN: stat -c %%a "%t.dir/é caches/tornado" | grep -x 700

// A damaged file is replaced.
// RUN: sed -i s/entry/entre/ "%t.dir/é caches"/tornado/* && %{run} 1 && %{run} 0

// A folder that cannot be made is no error, and none is made when it is off.
// RUN: env TORNADO_CACHE=%t/below-a-file %t 0
// RUN: env TORNADO_CACHE=off XDG_CACHE_HOME=%t.dir/unused %t 0
// RUN: test ! -e %t.dir/unused

// Likewise with OpenCL, where two processes start at once.
// DEFINE: %{opencl} = env TORNADO_BACKEND=opencl TORNADO_CACHE=%t.dir/named %t 0
// RUN: sh -c '%{opencl} & %{opencl} && wait $!' && %{opencl}
// RUN: ls %t.dir/named | wc -l | grep -x 1
// RUN: truncate -s 1000 %t.dir/named/* && %{opencl}
// RUN: find %t.dir/named -type f -size +4k | grep tornado-kernel

#include "Inputs/Program.h"

int main(int, char **words) {
  Ints numbers(100, 1);
  addTo(numbers, 2);
  EXPECT(numbers == Ints(100, 3));
  EXPECT(doubleCalls("cuLinkComplete") == words[1][0] - '0');
}
