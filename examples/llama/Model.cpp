#include "Model.h"

#include "Gguf.h"

#include <cmath>

namespace llama {
namespace {

using Integer = Gguf::Integer;

/// Products of two such sizes cannot overflow.
std::size_t sizeOf(const Gguf &file, const std::string &name,
                   std::size_t otherwise = 0) {
  const std::string key = "llama." + name;
  const Integer size =
      otherwise ? file.get<Integer>(key, otherwise) : file.get<Integer>(key);
  if (size < 1 || size > 1 << 28)
    fail("the file is corrupt: '", key, "' is ", size);
  return size;
}

double positive(double value, const char *what) {
  if (!std::isfinite(value) || value <= 0)
    fail("the file is corrupt: ", what, " is ", value);
  return value;
}

/// Hands out each tensor once, so that those left over can be reported.
class Tensors {
public:
  explicit Tensors(const Gguf &file) : left(file.tensors) {}

  bool has(const char *name) const { return left.contains(name); }

  /// Zero rows stand for any number.
  Matrix matrix(const std::string &name, std::size_t rows,
                std::size_t columns) {
    const auto found = left.extract(name);
    if (!found)
      fail("the file lacks tensor '", name, "'");
    const Matrix &matrix = found.mapped();
    if (matrix.columns != columns ||
        (rows ? matrix.rows != rows : !matrix.rows))
      fail("the file is corrupt: tensor '", name, "' is ", matrix.rows, " x ",
           matrix.columns, ", which the model's sizes contradict");
    return matrix;
  }

  std::span<const float> vector(const std::string &name, std::size_t size) {
    const Matrix found = matrix(name, 1, size);
    if (found.format != Format::F32)
      fail("tensor '", name, "' is supported only in F32");
    return {reinterpret_cast<const float *>(found.bytes.data()), size};
  }

  void checkAllUsed() const {
    if (!left.empty())
      fail("tensor ", quoted(left.begin()->first),
           " is not part of the Llama architecture, so this model is not "
           "supported");
  }

private:
  std::map<Gguf::Text, Matrix> left;
};

/// Llama 3.1 and later slow some frequencies down, by factors in a tensor.
std::vector<float> frequenciesOf(const Gguf &file, Tensors &tensors,
                                 std::size_t headWidth) {
  if (headWidth % 2 ||
      sizeOf(file, "rope.dimension_count", headWidth) != headWidth)
    fail("RoPE over a part of each head is not supported");
  const auto kind = file.get<Gguf::Text>("llama.rope.scaling.type", "linear");
  if (kind != "linear" && kind != "none")
    fail("RoPE scaling ", quoted(kind), " is not supported");
  const double base =
      positive(file.get("llama.rope.freq_base", 1e4), "the RoPE base");
  const double stretch =
      kind == "none" ? 1 : file.get("llama.rope.scaling.factor", 1.0);
  std::span<const float> factors;
  if (tensors.has("rope_freqs.weight"))
    factors = tensors.vector("rope_freqs.weight", headWidth / 2);
  std::vector<float> frequencies(headWidth / 2);
  for (std::size_t pair = 0; pair < frequencies.size(); ++pair)
    frequencies[pair] =
        std::pow(base, -2.0 * pair / headWidth) /
        positive(stretch * (factors.empty() ? 1 : factors[pair]),
                 "a RoPE factor");
  return frequencies;
}

} // namespace

Model::Model(const Gguf &file) {
  if (const auto name = file.get<Gguf::Text>("general.architecture");
      name != "llama")
    fail("the architecture ", quoted(name),
         " is not supported; use a Llama 3 or SmolLM2 model");
  if (file.get<Integer>("split.count", 1) > 1)
    fail("a model in several files is not supported; merge them first");
  width = sizeOf(file, "embedding_length");
  hiddenWidth = sizeOf(file, "feed_forward_length");
  context = sizeOf(file, "context_length");
  heads = sizeOf(file, "attention.head_count");
  keyHeads = sizeOf(file, "attention.head_count_kv", heads);
  headWidth = sizeOf(file, "attention.key_length", width / heads);
  if (heads % keyHeads)
    fail("the file is corrupt: ", heads, " heads cannot share ", keyHeads);
  epsilon = positive(file.get<double>("llama.attention.layer_norm_rms_epsilon"),
                     "the norm's epsilon");

  Tensors tensors(file);
  embedding = tensors.matrix("token_embd.weight", 0, width);
  vocabulary = embedding.rows;
  for (const std::size_t count = sizeOf(file, "block_count");
       layers.size() < count;) {
    auto name = [&](const char *part) {
      return "blk." + std::to_string(layers.size()) + "." + part + ".weight";
    };
    layers.push_back(
        {tensors.vector(name("attn_norm"), width),
         tensors.vector(name("ffn_norm"), width),
         tensors.matrix(name("attn_q"), heads * headWidth, width),
         tensors.matrix(name("attn_k"), keyHeads * headWidth, width),
         tensors.matrix(name("attn_v"), keyHeads * headWidth, width),
         tensors.matrix(name("attn_output"), width, heads * headWidth),
         tensors.matrix(name("ffn_gate"), hiddenWidth, width),
         tensors.matrix(name("ffn_up"), hiddenWidth, width),
         tensors.matrix(name("ffn_down"), width, hiddenWidth)});
  }
  finalNorm = tensors.vector("output_norm.weight", width);
  classifier = tensors.has("output.weight")
                   ? tensors.matrix("output.weight", vocabulary, width)
                   : embedding;
  frequencies = frequenciesOf(file, tensors, headWidth);
  tensors.checkAllUsed();
}

} // namespace llama
