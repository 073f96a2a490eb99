// An iteration's own memory, and what the containers of libstdc++ do out of line.
// It follows TextLibrary.inc. Scratch.cpp answers the requests.

extern "C" {
// Each has 256 bytes for each unit of the capacity.
Byte *tornado_request_heap(), *tornado_request_arrays();
Size tornado_request_capacity();
// These start each iteration as zero.
Size *tornado_request_heap_top(), *tornado_request_live_blocks(),
    *tornado_request_listed_sizes(), *tornado_request_arrays_top();
Size *tornado_request_free_lists();
[[noreturn]] void tornado_trap_exhausted(), tornado_trap_declined(const char *);
}

static Size take(Size *top, Size bytes) {
  if (bytes > 256 * tornado_request_capacity() - *top)
    tornado_trap_exhausted();
  return (*top += bytes) - bytes;
}

// A block has 2^size bytes after its header. Those that are free form a list
// for each size.
struct Header {
  Size size, next;
};

EXPORT(void *, malloc)(Size bytes) {
  if (bytes >> 32)
    tornado_trap_declined("it allocates more than an iteration can have");
  const Size size = 64 - __builtin_clzl(bytes - (bytes != 0) | 15);
  Size &listed = *tornado_request_listed_sizes(), &first = tornado_request_free_lists()[size];
  const bool isReused = listed >> size & 1;
  const Size offset = isReused ? first : take(tornado_request_heap_top(), sizeof(Header) + (Size(1) << size));
  Header *header = (Header *)(tornado_request_heap() + offset);
  if (isReused && (first = header->next) == ~Size())
    listed ^= Size(1) << size;
  header->size = size;
  ++*tornado_request_live_blocks();
  return header + 1;
}

static Size offsetOf(void *block) {
  const Size offset = Size(block) - sizeof(Header) - Size(tornado_request_heap());
  if (offset >= *tornado_request_heap_top())
    tornado_trap_declined("it frees memory that its iteration did not allocate");
  return offset;
}

EXPORT(void, free)(void *block) {
  if (!block)
    return;
  const Size offset = offsetOf(block);
  Header *header = (Header *)(tornado_request_heap() + offset);
  Size &listed = *tornado_request_listed_sizes(), &first = tornado_request_free_lists()[header->size];
  header->next = listed >> header->size & 1 ? first : ~Size();
  first = offset;
  listed |= Size(1) << header->size;
  --*tornado_request_live_blocks();
}

EXPORT(void *, calloc)(Size count, Size each) {
  const Size bytes = (count | each) >> 32 ? ~Size() : count * each;
  return __builtin_memset(tornado_lib_malloc(bytes), 0, bytes);
}
EXPORT(void *, realloc)(void *block, Size bytes) {
  void *moved = block && !bytes ? nullptr : tornado_lib_malloc(bytes);
  if (block) {
    const Size *old = (Size *)(tornado_request_heap() + offsetOf(block));
    for (Size i = 0; i < Size(1) << old[0] >> 3 && 8 * i < bytes; ++i)
      ((Size *)moved)[i] = old[2 + i];
  }
  return tornado_lib_free(block), moved;
}
EXPORT(void *, aligned_alloc)(Size alignment, Size bytes) {
  if (alignment > sizeof(Header))
    tornado_trap_declined("it allocates memory that is aligned to more than 16 bytes");
  return tornado_lib_malloc(bytes);
}

#define NEW_AND_DELETE(make, drop)                                             \
  EXPORT(void *, make)(Size n) { return tornado_lib_malloc(n); }               \
  EXPORT(void *, make##RKSt9nothrow_t)(Size n, void *) { return tornado_lib_malloc(n); } \
  EXPORT(void *, make##St11align_val_t)(Size n, Size alignment) {              \
    return tornado_lib_aligned_alloc(alignment, n);                            \
  }                                                                            \
  EXPORT(void, drop)(void *p) { tornado_lib_free(p); }                         \
  EXPORT(void, drop##m)(void *p, Size) { tornado_lib_free(p); }                \
  EXPORT(void, drop##St11align_val_t)(void *p, Size) { tornado_lib_free(p); }  \
  EXPORT(void, drop##mSt11align_val_t)(void *p, Size, Size) { tornado_lib_free(p); }
NEW_AND_DELETE(_Znwm, _ZdlPv)
NEW_AND_DELETE(_Znam, _ZdaPv)

// Variable-length arrays form a stack.
EXPORT(void *, _tornado_push_array)(Size count, Size each) {
  if (count >> 32)
    tornado_trap_declined("it allocates more than an iteration can have");
  return tornado_request_arrays() + take(tornado_request_arrays_top(), count * each + 15 & -16);
}
EXPORT(void *, _tornado_save_arrays)() {
  return tornado_request_arrays() + *tornado_request_arrays_top();
}
EXPORT(void, _tornado_restore_arrays)(Byte *top) {
  *tornado_request_arrays_top() = top - tornado_request_arrays();
}

// std::hash of texts and floats, which is MurmurHash64A.
EXPORT(Size, _ZSt11_Hash_bytesPKvmm)(const Byte *bytes, Size n, Size seed) {
  constexpr Size factor = 0xc6a4a7935bd1e995;
  auto mix = [](Size word) { return word ^ word >> 47; };
  Size hash = seed ^ n * factor, word = 0;
  for (Size i = 0; i < n; ++i) {
    word |= Size(bytes[i]) << 8 * (i % 8);
    if (i % 8 == 7)
      hash = (hash ^ mix(word * factor) * factor) * factor, word = 0;
  }
  return mix(mix(n % 8 ? (hash ^ word) * factor : hash) * factor);
}

// A node of std::map. The tree's header is red, has the root as its parent and
// the two ends as its children, and is the root's parent.
struct Node {
  int isBlack;
  Node *parent, *children[2];
};

static Node *stepTo(Node *node, int side) {
  if (!side && !node->isBlack && node->parent->parent == node)
    return node->children[1];
  if (Node *next = node->children[side]) {
    while (Node *nearer = next->children[!side])
      next = nearer;
    return next;
  }
  Node *above = node->parent;
  while (above->children[side] == node)
    node = above, above = above->parent;
  return side && node->children[1] == above ? node : above;
}

EXPORT(Node *, _ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base)(Node *n) { return stepTo(n, 1); }
EXPORT(Node *, _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base)(Node *n) { return stepTo(n, 1); }
EXPORT(Node *, _ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base)(Node *n) { return stepTo(n, 0); }
EXPORT(Node *, _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base)(Node *n) { return stepTo(n, 0); }

// Such a tree dies with its iteration, so nothing needs it to be balanced.
EXPORT(void, _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_)
(bool isLeft, Node *node, Node *parent, Node *header) {
  node->isBlack = 1, node->parent = parent, node->children[0] = node->children[1] = nullptr;
  if (parent == header) {
    header->parent = header->children[0] = header->children[1] = node;
    return;
  }
  parent->children[!isLeft] = node;
  if (header->children[!isLeft] == parent)
    header->children[!isLeft] = node;
}
