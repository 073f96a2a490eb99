// What the host code of a sequence works on. It follows Harness.h in each unit.

#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <string.h>
#include <time.h>

// The generator's own check, under sanitizers, has no runtime to link.
#if defined(PLAIN_UNIT) || __has_feature(address_sanitizer)
#define DATA_REGION(...)
#else
#include <tornado/DataRegion.h>
#define DATA_REGION(...) const tornado::DataRegion region(__VA_ARGS__)
#endif

namespace fuzz {

constexpr i32 longestArray = 40000, vectorCount = 4, rowCount = 4;

enum class Heap { Malloc, New, Pages };

/// Owns an array, and remembers how to give it back.
struct Vector {
  u32 *data = nullptr;
  i32 size = 0;
  Heap heap = Heap::Malloc;

  /// The elements are left undefined.
  void allocate(i32 count, Heap from) {
    size = count;
    heap = from;
    if (heap == Heap::Malloc)
      data = static_cast<u32 *>(malloc(bytes()));
    else if (heap == Heap::New)
      data = new u32[size];
    else
      data = static_cast<u32 *>(mmap(nullptr, bytes(), PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  }

  void release() {
    if (heap == Heap::Malloc)
      free(data);
    else if (heap == Heap::New)
      delete[] data;
    else
      munmap(data, bytes());
  }

  void resize(i32 count) {
    if (heap == Heap::Malloc) {
      size = count;
      data = static_cast<u32 *>(realloc(data, bytes()));
      return;
    }
    Vector old = *this;
    allocate(count, heap);
    memcpy(data, old.data, min(bytes(), old.bytes()));
    old.release();
  }

  u64 bytes() const { return size * sizeof(u32); }
};

template <class T>
void swap(T &a, T &b) {
  const T old = a;
  a = b;
  b = old;
}

struct View {
  const u32 *first;
  u64 count;
  const u32 *data() const { return first; }
  u64 size() const { return count; }
};

/// Lies over elements of an array, to copy them as a struct.
template <int Count>
struct [[gnu::may_alias]] Block {
  u32 items[Count];
};

template <int Count>
Block<Count> &blockAt(u32 *first) {
  return *reinterpret_cast<Block<Count> *>(first);
}

template <int Count>
[[gnu::noinline]] u32 digest(Block<Count> block) {
  u32 hash = 0;
  for (const u32 item : block.items)
    hash = hash * 31 + item;
  return hash;
}

inline int ascending(const void *a, const void *b) {
  const u32 left = *static_cast<const u32 *>(a);
  const u32 right = *static_cast<const u32 *>(b);
  return (left > right) - (left < right);
}

inline u32 global0[longestArray], global1[longestArray];

struct State {
  Vector vectors[vectorCount];
  /// Always a permutation. The next one is made in `spare`.
  Vector index, spare;
  u32 *rows[rowCount];
  /// Hides values from the optimiser. A volatile would bring all data back.
  i32 zero;
  /// The last value read.
  u32 last;
  /// For each numbered read in the source, a hash of its values.
  u32 *reads;

  void see(i32 read, u32 value) {
    reads[read] = reads[read] * 31 + value;
    last = value;
  }

  template <class T>
  T *hide(T *pointer) const {
    return reinterpret_cast<T *>(reinterpret_cast<u64>(pointer) + zero);
  }
};

struct Stop {};

template <class Action>
struct Finally {
  Action action;
  ~Finally() { action(); }
};

enum class Signal { Atomic, Semaphore };

/// A thread that is already waiting when it is handed the data, so that only
/// the signal orders its accesses.
template <class Action>
class Worker {
public:
  Worker(Signal signal, Action action) : signal(signal), action(action) {
    sem_init(&semaphore, 0, 0);
    pthread_create(&thread, nullptr, work, this);
  }

  void runAndJoin() {
    if (signal == Signal::Semaphore)
      sem_post(&semaphore);
    else
      __atomic_store_n(&mayStart, true, __ATOMIC_RELEASE);
    // A call here would bring the data back, and hide a signal that does not.
    while (!__atomic_load_n(&isDone, __ATOMIC_ACQUIRE)) {
    }
    pthread_join(thread, nullptr);
    sem_destroy(&semaphore);
  }

private:
  static void *work(void *worker) {
    Worker &self = *static_cast<Worker *>(worker);
    if (self.signal == Signal::Semaphore)
      sem_wait(&self.semaphore);
    else
      while (!__atomic_load_n(&self.mayStart, __ATOMIC_ACQUIRE))
        usleep(200);
    self.action();
    __atomic_store_n(&self.isDone, true, __ATOMIC_RELEASE);
    return nullptr;
  }

  Signal signal;
  Action action;
  pthread_t thread;
  sem_t semaphore;
  bool mayStart = false, isDone = false;
};

template <class Action>
void onThread(Action action) {
  pthread_t thread;
  auto work = [](void *erased) -> void * {
    (*static_cast<Action *>(erased))();
    return nullptr;
  };
  pthread_create(&thread, nullptr, work, &action);
  pthread_join(thread, nullptr);
}

/// Runs one twin on arrays of `length` elements, and observes what it leaves.
inline void runSequence(void (*sequence)(State &, i32), i32 length, i32 reads) {
  State state{};
  state.reads = static_cast<u32 *>(calloc(reads + 1, sizeof(u32)));
  for (Vector &vector : state.vectors) {
    vector.allocate(length, Heap(between(0, 2)));
    fill(vector.data, length);
  }
  fill(global0, length);
  fill(global1, length);
  state.index.allocate(length, Heap::Malloc);
  state.spare.allocate(length, Heap::Malloc);
  memcpy(state.index.data, permutation<u32>(length), state.index.bytes());

  hasIterations = true;
  sequence(state, 0);

  observeAll("read", state.reads, reads);
  observeAll("index", state.index.data, length);
  observeAll("global0", global0, length);
  observeAll("global1", global1, length);
  const char *const names[] = {"vector0", "vector1", "vector2", "vector3"};
  for (i32 which = 0; which < vectorCount; ++which) {
    observeAll(names[which], state.vectors[which].data, length);
    state.vectors[which].release();
  }
  state.index.release();
  state.spare.release();
  free(state.reads);
}

} // namespace fuzz
