// Standard containers that stand in for a block, and write it back in the end.

#include <vector>

namespace fuzz {

template <class T>
struct Flat : std::vector<T> {
  Flat(T *block, i64 rows, i64 pitch)
      : std::vector<T>(block, block + rows * pitch), block(block) {}
  ~Flat() {
    for (const T value : *this)
      *block++ = value;
  }
  T *block;
};

template <class T>
struct Nested : std::vector<std::vector<T>> {
  Nested(T *block, i64 rows, i64 pitch) : block(block) {
    for (i64 row = 0; row < rows; ++row)
      this->emplace_back(block + row * pitch, block + (row + 1) * pitch);
  }
  ~Nested() {
    for (const std::vector<T> &row : *this)
      for (const T value : row)
        *block++ = value;
  }
  T *block;
};

} // namespace fuzz
