#include "Gguf.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace llama {
namespace {

enum class Type : std::uint8_t {
  U8,
  I8,
  U16,
  I16,
  U32,
  I32,
  F32,
  Bool,
  Text,
  Array,
  U64,
  I64,
  F64,
};

// The largest models need a fraction of each. Without them, a damaged count
// would have gigabytes of weights read as part of the header.
constexpr std::uint64_t maxHeaderBytes = 1 << 27, maxElements = 1 << 22,
                        maxEntries = 1 << 16;
constexpr int maxArrayDepth = 8;

class Reader {
public:
  explicit Reader(std::span<const std::byte> file) : file(file) {}

  template <typename T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value), sizeof value);
    return value;
  }

  Gguf::Text readText() {
    const auto size = read<std::uint64_t>();
    return {reinterpret_cast<const char *>(take(size)), size};
  }

  std::uint64_t readCount(const char *what) {
    const auto count = read<std::uint64_t>();
    if (count > maxEntries)
      fail("the file is corrupt: it claims ", count, " ", what,
           ", and the limit is ", maxEntries);
    return count;
  }

  Gguf::Value readValue() {
    const Type type = readType();
    return type == Type::Array ? readArray(/*depth=*/1)
                               : readElements(type, {});
  }

  std::size_t position = 0;

private:
  Gguf::Value readArray(int depth) {
    const Type type = readType();
    const auto count = read<std::uint64_t>();
    if (count > elementsLeft || depth > maxArrayDepth)
      fail("the file is corrupt: the array at byte ", position, " claims ",
           count, " elements, and the limit is ", maxElements, " in all, ",
           maxArrayDepth, " deep");
    elementsLeft -= count;
    if (type != Type::Array)
      return readElements(type, count);
    for (std::uint64_t inner = 0; inner < count; ++inner)
      readArray(depth + 1);
    return {};
  }

  /// With no count, a single value.
  Gguf::Value readElements(Type type, std::optional<std::uint64_t> count) {
    auto readAll = [&](auto readOne) -> Gguf::Value {
      if (!count)
        return readOne();
      std::vector<decltype(readOne())> all;
      all.reserve(*count);
      while (all.size() < *count)
        all.push_back(readOne());
      return all;
    };
    auto integers = [&]<typename T>(T) {
      return readAll([&] { return static_cast<Gguf::Integer>(read<T>()); });
    };
    switch (type) {
    case Type::U8:
    case Type::Bool:
      return integers(std::uint8_t{});
    case Type::I8:
      return integers(std::int8_t{});
    case Type::U16:
      return integers(std::uint16_t{});
    case Type::I16:
      return integers(std::int16_t{});
    case Type::U32:
      return integers(std::uint32_t{});
    case Type::I32:
      return integers(std::int32_t{});
    case Type::U64:
    case Type::I64:
      return integers(std::int64_t{});
    case Type::F32:
      return readAll([&]() -> double { return read<float>(); });
    case Type::F64:
      return readAll([&] { return read<double>(); });
    case Type::Text:
      return readAll([&] { return readText(); });
    case Type::Array:
      break;
    }
    return {};
  }

  const std::byte *take(std::uint64_t size) {
    if (size > file.size() - position)
      fail("the file is truncated or corrupt: its header goes on past its ",
           file.size(), " bytes");
    if (size > maxHeaderBytes - position)
      fail("the file is corrupt: its header goes on past the limit of ",
           maxHeaderBytes >> 20, " MiB");
    position += size;
    return file.data() + position - size;
  }

  Type readType() {
    const auto number = read<std::uint32_t>();
    if (number > static_cast<std::uint32_t>(Type::F64))
      fail("the file is corrupt: there is no type ", number, ", at byte ",
           position - sizeof number);
    return static_cast<Type>(number);
  }

  std::span<const std::byte> file;
  std::uint64_t elementsLeft = maxElements;
};

struct Layout {
  std::size_t weights = 0, bytes = 0;
};

/// Empty sizes stand for a format that is not supported.
Layout layoutOf(Format format) {
  Layout layout;
  Matrix{format}.withWeights([&]<typename Block>(const Block *) {
    layout = {weightsIn<Block>(), sizeof(Block)};
  });
  return layout;
}

Format formatOf(std::uint32_t number, Gguf::Text tensor) {
  static const std::map<std::uint32_t, std::string> names{
      {0, "F32"},      {1, "F16"},     {2, "Q4_0"},     {3, "Q4_1"},
      {6, "Q5_0"},     {7, "Q5_1"},    {8, "Q8_0"},     {9, "Q8_1"},
      {10, "Q2_K"},    {11, "Q3_K"},   {12, "Q4_K"},    {13, "Q5_K"},
      {14, "Q6_K"},    {15, "Q8_K"},   {16, "IQ2_XXS"}, {17, "IQ2_XS"},
      {18, "IQ3_XXS"}, {19, "IQ1_S"},  {20, "IQ4_NL"},  {21, "IQ3_S"},
      {22, "IQ2_S"},   {23, "IQ4_XS"}, {24, "I8"},      {25, "I16"},
      {26, "I32"},     {27, "I64"},    {28, "F64"},     {29, "IQ1_M"},
      {30, "BF16"},    {34, "TQ1_0"},  {35, "TQ2_0"},   {39, "MXFP4"},
      {40, "NVFP4"},   {41, "Q1_0"}};
  auto isSupported = [](std::uint32_t named) {
    return layoutOf(static_cast<Format>(named)).bytes > 0;
  };
  if (names.contains(number) && isSupported(number))
    return static_cast<Format>(number);
  std::string supported;
  for (const auto &[other, name] : names)
    if (isSupported(other))
      supported += (supported.empty() ? "" : ", ") + name;
  fail("tensor ", inQuotes(tensor), " has format ",
       names.contains(number) ? names.at(number) : std::to_string(number),
       ", which is not supported; those that are: ", supported);
}

struct Entry {
  Gguf::Text name;
  Matrix matrix;
  std::uint64_t offset = 0, size = 0;
};

Entry readEntry(Reader &reader) {
  Entry entry{reader.readText(), {.rows = 1}};
  const auto rank = reader.read<std::uint32_t>();
  if (rank < 1 || rank > 4)
    fail("the file is corrupt: tensor ", inQuotes(entry.name), " has ", rank,
         " dimensions");
  Matrix &matrix = entry.matrix;
  matrix.columns = reader.read<std::uint64_t>();
  bool overflows = false;
  for (std::uint32_t axis = 1; axis < rank; ++axis)
    overflows |= __builtin_mul_overflow(
        matrix.rows, reader.read<std::uint64_t>(), &matrix.rows);
  matrix.format = formatOf(reader.read<std::uint32_t>(), entry.name);
  const Layout layout = layoutOf(matrix.format);
  entry.offset = reader.read<std::uint64_t>();
  if (overflows || matrix.columns % layout.weights ||
      __builtin_mul_overflow(matrix.columns / layout.weights, matrix.rows,
                             &entry.size) ||
      __builtin_mul_overflow(entry.size, layout.bytes, &entry.size))
    fail("the file is corrupt: tensor ", inQuotes(entry.name),
         " has an impossible shape");
  return entry;
}

/// A damaged count, format or offset can leave a header that still reads, but
/// it also leaves bytes that no tensor has, or that two have.
void checkCoverage(std::span<const std::byte> rest,
                   const std::map<Gguf::Text, Matrix> &tensors) {
  std::vector<std::span<const std::byte>> parts{rest.last(0)};
  for (const auto &[name, matrix] : tensors)
    parts.push_back(matrix.bytes);
  std::ranges::sort(
      parts, {}, [](auto part) { return std::pair(part.data(), part.size()); });
  const std::byte *next = rest.data();
  for (const std::span part : parts) {
    if (part.data() < next)
      fail("the file is corrupt: two of its tensors overlap");
    if (std::any_of(next, part.data(),
                    [](std::byte byte) { return byte != std::byte(); }))
      fail("the file is corrupt: it has data that belongs to no tensor");
    next = part.data() + part.size();
  }
}

} // namespace

Gguf::Gguf(std::span<const std::byte> file) {
  Reader reader(file);
  if (file.size() < 4 ||
      reader.read<std::array<char, 4>>() != std::array{'G', 'G', 'U', 'F'})
    fail("it is not a GGUF file; the manual's llama.md says how to make one");
  if (const auto version = reader.read<std::uint32_t>();
      version != 2 && version != 3)
    fail("GGUF version ", version,
         " is not supported; use a little-endian file of version 2 or 3");
  const auto tensorCount = reader.readCount("tensors");
  for (auto count = reader.readCount("keys"); count; --count)
    if (const Text key = reader.readText();
        !values.emplace(key, reader.readValue()).second)
      fail("the file is corrupt: it has ", inQuotes(key), " twice");
  std::vector<Entry> entries;
  while (entries.size() < tensorCount)
    entries.push_back(readEntry(reader));

  const std::uint64_t alignment = get<Integer>("general.alignment", 32);
  if (alignment < 8 || alignment > 1 << 30 || alignment % 8)
    fail("the file is corrupt: its alignment is ", alignment);
  const std::span data = file.subspan(std::min(
      file.size(), (reader.position + alignment - 1) / alignment * alignment));
  for (auto &[name, matrix, offset, size] : entries) {
    if (offset % alignment)
      fail("the file is corrupt: tensor ", inQuotes(name), " is not aligned");
    if (offset > data.size() || size > data.size() - offset)
      fail("the file is truncated: tensor ", inQuotes(name),
           " goes on past its ", file.size(), " bytes; fetch it again");
    matrix.bytes = data.subspan(offset, size);
    if (!tensors.emplace(name, matrix).second)
      fail("the file is corrupt: it has tensor ", inQuotes(name), " twice");
    if (layoutOf(matrix.format).weights > 1)
      require<Integer>("general.quantization_version", 2);
  }
  checkCoverage(file.subspan(reader.position), tensors);
}

std::vector<Gguf::Text> Gguf::keysUnder(Text prefix) const {
  std::vector<Text> keys;
  for (const auto &[key, value] : values)
    if (key.starts_with(prefix))
      keys.push_back(key);
  return keys;
}

void Gguf::refuseUnknown(Text prefix, std::initializer_list<Text> known) const {
  for (const Text key : keysUnder(prefix))
    if (!std::ranges::count(known, key.substr(prefix.size())))
      fail(inQuotes(key),
           " may change the model's results, and is not supported");
}

} // namespace llama
