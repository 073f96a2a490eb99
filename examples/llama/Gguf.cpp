#include "Gguf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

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

  Gguf::Value readValue() {
    Type type = readType();
    const bool isArray = type == Type::Array;
    type = isArray ? readType() : type;
    auto readAll = [&](auto readOne) -> Gguf::Value {
      if (!isArray)
        return readOne();
      // It grows with what is really there, whatever the count claims.
      std::vector<decltype(readOne())> all;
      for (auto count = read<std::uint64_t>(); count; --count)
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
    fail("arrays of arrays in the header are not supported");
  }

  std::size_t position = 0;

private:
  const std::byte *take(std::uint64_t size) {
    if (size > file.size() - position)
      fail("the file is truncated or corrupt: its header goes on past its ",
           file.size(), " bytes");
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
};

struct Layout {
  Format format;
  std::size_t weights, bytes;
};

Layout layoutOf(std::uint32_t number, Gguf::Text tensor) {
  for (const Layout layout : {Layout{Format::F32, 1, sizeof(float)},
                              {Format::F16, 1, sizeof(_Float16)},
                              {Format::Q4, 32, sizeof(BlockQ4)},
                              {Format::Q8, 32, sizeof(BlockQ8)},
                              {Format::Q6, 256, sizeof(BlockQ6)}})
    if (number == static_cast<std::uint32_t>(layout.format))
      return layout;
  const std::map<std::uint32_t, std::string> others{
      {3, "Q4_1"},  {6, "Q5_0"},  {7, "Q5_1"},  {10, "Q2_K"},
      {11, "Q3_K"}, {12, "Q4_K"}, {13, "Q5_K"}, {30, "BF16"}};
  fail("tensor ", quoted(tensor), " has format ",
       others.contains(number) ? others.at(number) : std::to_string(number),
       ", which is not supported; use a file in F32, F16, Q8_0, Q6_K or Q4_0");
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
    fail("the file is corrupt: tensor ", quoted(entry.name), " has ", rank,
         " dimensions");
  Matrix &matrix = entry.matrix;
  matrix.columns = reader.read<std::uint64_t>();
  bool overflows = false;
  for (std::uint32_t axis = 1; axis < rank; ++axis)
    overflows |= __builtin_mul_overflow(
        matrix.rows, reader.read<std::uint64_t>(), &matrix.rows);
  const Layout layout = layoutOf(reader.read<std::uint32_t>(), entry.name);
  matrix.format = layout.format;
  entry.offset = reader.read<std::uint64_t>();
  if (overflows || matrix.columns % layout.weights ||
      __builtin_mul_overflow(matrix.columns / layout.weights, matrix.rows,
                             &entry.size) ||
      __builtin_mul_overflow(entry.size, layout.bytes, &entry.size))
    fail("the file is corrupt: tensor ", quoted(entry.name),
         " has an impossible shape");
  return entry;
}

} // namespace

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

Gguf::Gguf(std::span<const std::byte> file) {
  Reader reader(file);
  if (file.size() < 4 ||
      reader.read<std::array<char, 4>>() != std::array{'G', 'G', 'U', 'F'})
    fail("it is not a GGUF file; the manual's llama.md says how to make one");
  if (const auto version = reader.read<std::uint32_t>();
      version != 2 && version != 3)
    fail("GGUF version ", version,
         " is not supported; use a little-endian file of version 2 or 3");
  const auto tensorCount = reader.read<std::uint64_t>();
  for (auto count = reader.read<std::uint64_t>(); count; --count)
    if (const Text key = reader.readText();
        !values.emplace(key, reader.readValue()).second)
      fail("the file is corrupt: it has ", quoted(key), " twice");
  std::vector<Entry> entries;
  while (entries.size() < tensorCount)
    entries.push_back(readEntry(reader));

  const std::uint64_t alignment = get<Integer>("general.alignment", 32);
  if (alignment < 8 || alignment > 1 << 30 || !std::has_single_bit(alignment))
    fail("the file is corrupt: its alignment is ", alignment);
  const std::span data = file.subspan(std::min(
      file.size(), (reader.position + alignment - 1) / alignment * alignment));
  for (auto &[name, matrix, offset, size] : entries) {
    if (offset % alignment)
      fail("the file is corrupt: tensor ", quoted(name), " is not aligned");
    if (offset > data.size() || size > data.size() - offset)
      fail("the file is truncated: tensor ", quoted(name), " goes on past its ",
           file.size(), " bytes; fetch it again");
    matrix.bytes = data.subspan(offset, size);
    if (!tensors.emplace(name, matrix).second)
      fail("the file is corrupt: it has tensor ", quoted(name), " twice");
  }
}

} // namespace llama
