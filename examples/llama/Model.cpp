#include "Model.h"

#include "Gguf.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace llama {
namespace {

using Integer = Gguf::Integer;

/// The key of one of the architecture's own settings.
std::string keyOf(const Gguf &file, const std::string &name) {
  return std::string(file.get<Gguf::Text>("general.architecture")) + "." + name;
}

/// Products of two such sizes cannot overflow.
std::size_t sizeOf(const Gguf &file, const std::string &name,
                   std::size_t otherwise = 0) {
  const std::string key = keyOf(file, name);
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

  bool has(const std::string &name) const { return left.contains(name); }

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

  /// Adds a vector to a longer one, so many times.
  void append(std::vector<float> &whole, const std::string &name,
              std::size_t size, std::size_t times = 1) {
    const std::span part = vector(name, size);
    while (times--)
      whole.insert(whole.end(), part.begin(), part.end());
  }

  void checkAllUsed(Gguf::Text architecture) const {
    if (!left.empty())
      fail("tensor ", inQuotes(left.begin()->first),
           " is not part of the architecture '", architecture,
           "', so this model is not supported");
  }

private:
  std::map<Gguf::Text, Matrix> left;
};

/// Older files have the second key. Zero stands for no scaling.
double stretchOf(const Gguf &file) {
  const double factor =
      file.get(keyOf(file, "rope.scaling.factor"),
               file.get(keyOf(file, "rope.scale_linear"), 0.0));
  return factor == 0 ? 1 : positive(factor, "the RoPE factor");
}

/// Llama 3.1 and later slow some frequencies down, by factors in a tensor.
std::vector<float> frequenciesOf(const Gguf &file, Tensors &tensors,
                                 std::size_t headWidth) {
  if (headWidth % 2 ||
      sizeOf(file, "rope.dimension_count", headWidth) != headWidth)
    fail("RoPE over a part of each head is not supported");
  const auto kind =
      file.get<Gguf::Text>(keyOf(file, "rope.scaling.type"), "linear");
  if (kind != "linear" && kind != "none")
    fail("RoPE scaling ", inQuotes(kind), " is not supported");
  const double base =
      positive(file.get(keyOf(file, "rope.freq_base"), 1e4), "the RoPE base");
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
  file.require<Integer>(keyOf(file, "vocab_size"), model.vocabulary);
  file.require<Integer>(keyOf(file, "attention.value_length"), model.headWidth);
  file.require<Integer>(keyOf(file, "attention.causal"), 1);
  for (const char *key : {"expert_count", "expert_used_count", "pooling_type",
                          "use_parallel_residual"})
    file.require<Integer>(keyOf(file, key), 0);
  for (const char *key : {"attention.clamp_kqv", "attention.max_alibi_bias"})
    file.require(keyOf(file, key), 0.0);
  // Both names stand for the usual order of the rows of queries and keys.
  if (const std::string key = keyOf(file, "tensor_data_layout");
      file.get<Gguf::Text>(key, "") != "Meta AI original pth")
    file.require<Gguf::Text>(key, "reference");
  file.refuseUnknown(
      keyOf(file, ""),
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

std::vector<Matrix> Layer::matrices() const {
  std::vector<Matrix> all = projections;
  all.insert(all.end(), {output, gate, up, down});
  return all;
}

void Model::joinProjections() {
  for (Layer &layer : layers)
    layer.projections = join(layer.projections);
}

std::vector<Matrix> Model::join(std::span<const Matrix> matrices) {
  std::vector<Matrix> result;
  for (auto first = matrices.begin(); first != matrices.end();) {
    const auto end = std::find_if(first, matrices.end(), [&](Matrix next) {
      return next.format != first->format;
    });
    const std::span alike(std::exchange(first, end), end);
    Matrix &whole = result.emplace_back(alike[0]);
    if (alike.size() == 1)
      continue;
    whole.rows = 0;
    for (const Matrix &part : alike)
      whole.rows += part.rows;
    std::vector<std::byte> &bytes = joined.emplace_back();
    bytes.reserve(whole.bytes.size() / alike[0].rows * whole.rows);
    for (const Matrix &part : alike)
      bytes.insert(bytes.end(), part.bytes.begin(), part.bytes.end());
    whole.bytes = bytes;
  }
  return result;
}

Model::Model(const Gguf &file) {
  const auto architecture = file.get<Gguf::Text>("general.architecture");
  if (architecture != "llama" && architecture != "qwen2" &&
      architecture != "qwen3")
    fail("the architecture ", inQuotes(architecture),
         " is not supported; those that are: llama (Llama, Mistral and "
         "SmolLM2), qwen2, qwen3");
  turnsHalves = architecture != "llama";
  if (file.get<Integer>("split.count", 1) > 1)
    fail("a model in several files is not supported; merge them first");
  file.require<Gguf::Text>("general.type", "model");
  width = sizeOf(file, "embedding_length");
  hiddenWidth = sizeOf(file, "feed_forward_length");
  context = sizeOf(file, "context_length");
  // While the window holds every token, it makes no difference.
  if (file.get<Integer>(keyOf(file, "attention.sliding_window"), 0))
    context = std::min(context, sizeOf(file, "attention.sliding_window"));
  heads = sizeOf(file, "attention.head_count");
  keyHeads = sizeOf(file, "attention.head_count_kv", heads);
  headWidth = sizeOf(file, "attention.key_length", width / heads);
  if (heads % keyHeads)
    fail("the file is corrupt: ", heads, " heads cannot share ", keyHeads);
  epsilon = positive(
      file.get<double>(keyOf(file, "attention.layer_norm_rms_epsilon")),
      "the norm's epsilon");
  // RoPE lengthens both the query and the key by this factor.
  const double gain =
      positive(file.get(keyOf(file, "rope.scaling.attn_factor"), 1.0),
               "RoPE's attention factor");
  attentionScale = gain * gain / std::sqrt(headWidth);

  Tensors tensors(file);
  embedding = tensors.matrix("token_embd.weight", 0, width);
  vocabulary = embedding.rows;
  for (const std::size_t count = sizeOf(file, "block_count");
       layers.size() < count;) {
    const std::string prefix = "blk." + std::to_string(layers.size()) + ".";
    auto matrix = [&](const char *part, std::size_t rows, std::size_t columns) {
      return tensors.matrix(prefix + part + ".weight", rows, columns);
    };
    const std::size_t queries = heads * headWidth, keys = keyHeads * headWidth;
    Layer &layer = layers.emplace_back(Layer{
        .attentionNorm = tensors.vector(prefix + "attn_norm.weight", width),
        .feedForwardNorm = tensors.vector(prefix + "ffn_norm.weight", width),
        .projections = {matrix("attn_q", queries, width),
                        matrix("attn_k", keys, width),
                        matrix("attn_v", keys, width)},
        .output = matrix("attn_output", width, queries),
        .gate = matrix("ffn_gate", hiddenWidth, width),
        .up = matrix("ffn_up", hiddenWidth, width),
        .down = matrix("ffn_down", width, hiddenWidth)});
    if (architecture == "qwen2") {
      tensors.append(layer.biases, prefix + "attn_q.bias", queries);
      tensors.append(layer.biases, prefix + "attn_k.bias", keys);
      tensors.append(layer.biases, prefix + "attn_v.bias", keys);
    }
    if (architecture == "qwen3") {
      tensors.append(layer.headGains, prefix + "attn_q_norm.weight", headWidth,
                     heads);
      tensors.append(layer.headGains, prefix + "attn_k_norm.weight", headWidth,
                     keyHeads);
    }
  }
  finalNorm = tensors.vector("output_norm.weight", width);
  classifier = tensors.has("output.weight")
                   ? tensors.matrix("output.weight", vocabulary, width)
                   : embedding;
  frequencies = frequenciesOf(file, tensors, headWidth);
  tensors.checkAllUsed(architecture);
  checkSettings(file, *this);
}

} // namespace llama
