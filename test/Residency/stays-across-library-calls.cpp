// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 600000

#include "Inputs/Field.h"

#include <cstdlib>
#include <cstring>

unsigned field[length];

int main() {
  FILE *file = tmpfile();
  char text[64], word[16];
  for (int step = 0; step < steps; ++step) {
    advance(field);
    int number = 0;
    snprintf(text, sizeof text, "step %d", step);
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    if (sscanf(text, "%15s %d", word, &number) != 2)
      return 1;
    printf("%s %zu %ld\n", word, strlen(text),
           strtol(text + 4, nullptr, 10) + number);
    // These do touch the field, but only a little of it.
    if (fseek(file, 0, SEEK_SET) || fwrite(field + step, 4, 3, file) != 3 ||
        fseek(file, 0, SEEK_SET) || fread(field + 900, 4, 3, file) != 3)
      return 1;
  }
  fclose(file);
  print(field);
}
