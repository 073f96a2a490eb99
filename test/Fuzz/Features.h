// What the programs of features.py call.

#include <ctype.h>
#include <string.h>

namespace fuzz {

struct Node {
  u32 value;
  const Node *left, *right;
};

/// Some are deep enough to outgrow a device's first stack.
inline const Node *tree(i64 count) {
  Node *nodes = allocate<Node>(count);
  const i64 skew = between(0, 3) ? 2 : 1;
  for (i64 at = 0; at < count; ++at) {
    const i64 left = skew * at + 1, right = skew == 2 ? left + 1 : count;
    nodes[at] = {any<u32>(), left < count ? nodes + left : nullptr,
                 right < count ? nodes + right : nullptr};
  }
  return nodes;
}

inline const char *text(i64 length) {
  char *letters = arrayBetween<char>(length + 1, 1, 127);
  letters[length] = 0;
  return letters;
}

/// It grows as a std::vector does.
class Buffer {
public:
  Buffer() = default;
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { delete[] items; }

  void push(u32 item) {
    if (size == capacity) {
      u32 *larger = new u32[capacity = 2 * capacity + 1];
      for (u32 at = 0; at < size; ++at)
        larger[at] = items[at];
      delete[] items;
      items = larger;
    }
    items[size++] = item;
  }

  u32 *items = nullptr;
  u32 size = 0, capacity = 0;
};

} // namespace fuzz
