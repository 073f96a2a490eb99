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
      fail("tensor ", inQuotes(left.begin()->first),
           " is not part of the Llama architecture, so this model is not "
           "supported");
  }

private:
  std::map<Gguf::Text, Matrix> left;
};

/// Older files have the second key. Zero stands for no scaling.
double stretchOf(const Gguf &file) {
  const double factor = file.get("llama.rope.scaling.factor",
                                 file.get("llama.rope.scale_linear", 0.0));
  return factor == 0 ? 1 : positive(factor, "the RoPE factor");
}

/// Llama 3.1 and later slow some frequencies down, by factors in a tensor.
std::vector<float> frequenciesOf(const Gguf &file, Tensors &tensors,
                                 std::size_t headWidth) {
  if (headWidth % 2 ||
      sizeOf(file, "rope.dimension_count", headWidth) != headWidth)
    fail("RoPE over a part of each head is not supported");
  const auto kind = file.get<Gguf::Text>("llama.rope.scaling.type", "linear");
  if (kind != "linear" && kind != "none")
    fail("RoPE scaling ", inQuotes(kind), " is not supported");
  const double base =
      positive(file.get("llama.rope.freq_base", 1e4), "the RoPE base");
  const double stretch = kind == "none" ? 1 : stretchOf(file);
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

/// Refuses each setting that the forward pass would not follow.
void checkSettings(const Gguf &file, const Model &model) {
  file.require<Integer>("llama.vocab_size", model.vocabulary);
  file.require<Integer>("llama.attention.value_length", model.headWidth);
  file.require<Integer>("llama.attention.causal", 1);
  for (const char *key : {"llama.expert_count", "llama.expert_used_count",
                          "llama.pooling_type", "llama.use_parallel_residual"})
    file.require<Integer>(key, 0);
  for (const char *key :
       {"llama.attention.clamp_kqv", "llama.attention.max_alibi_bias"})
    file.require(key, 0.0);
  // Both names stand for the usual order of the rows of queries and keys.
  if (const char *key = "llama.tensor_data_layout";
      file.get<Gguf::Text>(key, "") != "Meta AI original pth")
    file.require<Gguf::Text>(key, "reference");
  file.refuseUnknown(
      "llama.",
      {"attention.causal", "attention.clamp_kqv", "attention.head_count",
       "attention.head_count_kv", "attention.key_length",
       "attention.layer_norm_rms_epsilon", "attention.max_alibi_bias",
       "attention.sliding_window", "attention.value_length", "block_count",
       "context_length", "embedding_length", "expert_count",
       "expert_used_count", "feed_forward_length", "pooling_type",
       "rope.dimension_count", "rope.freq_base", "rope.scale_linear",
       "rope.scaling.attn_factor", "rope.scaling.factor", "rope.scaling.type",
       "tensor_data_layout", "use_parallel_residual", "vocab_size",
       // These only tell how the model was trained.
       "rope.scaling.finetuned", "rope.scaling.original_context_length"});
}

} // namespace

Model::Model(const Gguf &file) {
  if (const auto name = file.get<Gguf::Text>("general.architecture");
      name != "llama")
    fail("the architecture ", inQuotes(name),
         " is not supported; use a Llama 3 or SmolLM2 model");
  if (file.get<Integer>("split.count", 1) > 1)
    fail("a model in several files is not supported; merge them first");
  file.require<Gguf::Text>("general.type", "model");
  width = sizeOf(file, "embedding_length");
  hiddenWidth = sizeOf(file, "feed_forward_length");
  context = sizeOf(file, "context_length");
  // While the window holds every token, it makes no difference.
  if (file.get<Integer>("llama.attention.sliding_window", 0))
    context = std::min(context, sizeOf(file, "attention.sliding_window"));
  heads = sizeOf(file, "attention.head_count");
  keyHeads = sizeOf(file, "attention.head_count_kv", heads);
  headWidth = sizeOf(file, "attention.key_length", width / heads);
  if (heads % keyHeads)
    fail("the file is corrupt: ", heads, " heads cannot share ", keyHeads);
  epsilon = positive(file.get<double>("llama.attention.layer_norm_rms_epsilon"),
                     "the norm's epsilon");
  // RoPE lengthens both the query and the key by this factor.
  const double gain = positive(file.get("llama.rope.scaling.attn_factor", 1.0),
                               "RoPE's attention factor");
  attentionScale = gain * gain / std::sqrt(headWidth);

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
  checkSettings(file, *this);
}

} // namespace llama
