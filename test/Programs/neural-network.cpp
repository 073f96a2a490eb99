// Tensors behind shared pointers, scratch arrays, and work between the loops of
// a nest.
// RUN: %check %s --opt 0 --opt 2 --launches 4

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <memory>
#include <vector>

struct Tensor {
  Tensor(int rows, int columns)
      : shape{rows, columns},
        data(std::make_shared<std::vector<float>>(rows * columns)) {}
  float &at(int row, int column) const {
    assert(row < shape[0] && column < shape[1]);
    return (*data)[row * shape[1] + column];
  }
  std::vector<int> shape;
  std::shared_ptr<std::vector<float>> data;
};

struct Dense {
  Dense(int in, int out) : weights(out, in), gradient(out, in) {
    [[tornado::parallel]] for (int k = 0; k < in * out; ++k)
      weights.at(k / in, k % in) = static_cast<float>(k % 5 - 2);
  }

  void forward(const Tensor &x, Tensor &y, const float *bias) const {
    [[tornado::parallel]] for (int b = 0; b < x.shape[0]; ++b) {
      float peak = 0;
      [[tornado::parallel]] for (int o = 0; o < weights.shape[0]; ++o) {
        float sum = bias ? bias[o] : 0;
        for (int i = 0; i < weights.shape[1]; ++i)
          sum += weights.at(o, i) * x.at(b, i);
        y.at(b, o) = std::max(sum, 0.0F);
        peak = std::max(peak, y.at(b, o));
      }
      [[tornado::parallel]] for (int o = 0; o < weights.shape[0]; ++o)
        y.at(b, o) -= peak;
    }
  }

  void backward(const Tensor &x, const Tensor &y) {
    [[tornado::parallel]] for (int b = 0; b < x.shape[0]; ++b)
      for (int o = 0; o < weights.shape[0]; ++o) {
        loss += y.at(b, o);
        for (int i = 0; i < weights.shape[1]; ++i)
          gradient.at(o, i) += y.at(b, o) * x.at(b, i);
      }
  }

  Tensor weights, gradient;
  double loss = 0;
};

int main() {
  Dense layer(6, 4);
  Tensor x(33, 6), y(33, 4);
  for (int k = 0; k < 33 * 6; ++k)
    x.at(k / 6, k % 6) = static_cast<float>(k * k % 7);
  const float bias[] = {1, 2, 3, 4};
  for (const float *chosen : {bias, static_cast<const float *>(nullptr)}) {
    layer.forward(x, y, chosen);
    layer.backward(x, y);
    std::printf("%g %g %g\n", layer.loss, layer.gradient.at(0, 0),
                layer.gradient.at(3, 5));
  }
}
