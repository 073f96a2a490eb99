// The annotated loops of every sequence. They keep their file name and lines,
// so a driver builds each kernel once and then finds it in its cache.
//
// A function's head takes one line, from which its declaration is made.

void generate(u32 *out, i32 count, u32 key) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    out[i] = key + i * 2654435761U;
}

void map(u32 *data, i32 count, u32 key) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    data[i] = data[i] * 5 + key + i;
}

void copy(u32 *out, const u32 *in, i32 count) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    out[i] = in[i];
}

void stencil(u32 *out, const u32 *in, i32 count) {
  [[tornado::parallel]]
  for (i32 i = 1; i < count - 1; ++i)
    out[i] = in[i - 1] + 3 * in[i] + (in[i + 1] >> 1);
}

void strided(u32 *out, i32 count, i32 stride, u32 key) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; i += stride)
    out[i] = key ^ i;
}

void conditional(u32 *out, const u32 *in, i32 count) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    if (in[i] % 3 == 0)
      out[i] = in[i] + i;
}

void gather(u32 *out, const u32 *in, const u32 *index, i32 count) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    out[i] = in[index[i]];
}

void scatter(u32 *out, const u32 *in, const u32 *index, i32 count) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    out[index[i]] = in[i] + 1;
}

u32 sum(const u32 *in, i32 count) {
  u32 total = 0;
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    total += in[i] ^ i;
  return total;
}

void sumInto(u32 *total, const u32 *in, i32 count) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i)
    *total += in[i];
}

u32 addAndMax(u32 *out, const u32 *in, i32 count) {
  u32 most = 0;
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i) {
    out[i] += in[i];
    most = out[i] > most ? out[i] : most;
  }
  return most;
}

void asserting(u32 *data, const u32 *index, i32 count, u32 limit) {
  [[tornado::parallel]]
  for (i32 i = 0; i < count; ++i) {
    assert(index[i] < limit);
    data[i] += index[i];
  }
}

void mapRows(u32 *const *rows, i32 count, i32 width) {
  [[tornado::parallel]]
  for (i32 row = 0; row < count; ++row)
    for (i32 column = 0; column < width; ++column)
      rows[row][column] = rows[row][column] * 3 + row;
}
