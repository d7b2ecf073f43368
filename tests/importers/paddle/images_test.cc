#include <cmath>
#include <random>

#include "tests/importers/paddle/paddle_kit.h"

namespace sluice::testing::paddle {
namespace {

struct Axis {
  explicit Axis(std::mt19937& random)
      : window(1 + random() % 3),
        stride(1 + random() % 3),
        dilation(1 + random() % 2),
        padding(random() % 3),
        image(5 + random() % 2) {
    const int room = image + 2 * padding - (window - 1) * dilation - 1;
    const int rounding = random() % 2 == 0 ? 0 : stride - 1;
    positions = (room + rounding) / stride + 1;
  }

  // -1 outside the image.
  int Pixel(int position, int tap) const {
    const int pixel = position * stride + tap * dilation - padding;
    return pixel >= 0 && pixel < image ? pixel : -1;
  }

  std::string Fields(const std::string& suffix) const {
    return absl::StrFormat(
        " filter_size%1$s: %2$d stride%1$s: %3$d dilation%1$s: %4$d padding%1$s: %5$d "
        "img_size%1$s: %6$d output%7$s: %8$d ",
        suffix, window, stride, dilation, padding, image, suffix.empty() ? "_x" : suffix,
        positions);
  }

  int window;
  int stride;
  int dilation;
  int padding;
  int image;
  int positions = 0;
};

// In two groups, between 4 channels of the image and 6 of the map.
struct PlainConvolution {
  int image_size() const { return 4 * y.image * x.image; }
  int map_size() const { return 6 * y.positions * x.positions; }
  int filter_size() const { return 6 * 2 * y.window * x.window; }

  void Apply(const float* input, const float* filters, float* output) const {
    for (int cell = 0; cell < map_size(); ++cell) {
      const int m = cell / (y.positions * x.positions);
      for (int tap = 0; tap < filter_size() / 6; ++tap) {
        const int c = m / 3 * 2 + tap / (y.window * x.window);
        const int row = y.Pixel(cell / x.positions % y.positions, tap / x.window % y.window);
        const int column = x.Pixel(cell % x.positions, tap % x.window);
        if (row < 0 || column < 0) continue;
        const int pixel = (c * y.image + row) * x.image + column;
        output[is_transposed ? pixel : cell] +=
            input[is_transposed ? cell : pixel] * filters[m * filter_size() / 6 + tap];
      }
    }
  }

  Axis y;
  Axis x;
  bool is_transposed;
};

void ExpectConvolution(const PlainConvolution& c) {
  const std::string type = c.is_transposed ? "convt" : "conv";
  const int from = c.is_transposed ? c.map_size() : c.image_size();
  const int to = c.is_transposed ? c.image_size() : c.map_size();
  const std::string filters = c.is_transposed ? " num_filters: 4 " : " num_filters: 6 ";
  const std::string conf = absl::StrCat("conv_conf { groups: 2 channels: ", c.is_transposed ? 6 : 4,
                                        c.x.Fields(""), c.y.Fields("_y"), "}");
  const std::string config =
      Data("x", from) + Data("own", c.filter_size()) + Parameter("w", {c.filter_size()}) +
      Layer("layer", "ex" + type, to, In("x", "w", conf) + filters) +
      Layer("y", "mixed", to,
            In("x") + In("own") + In("x", "w", Projection(type, from, to, conf + filters)) +
                absl::StrFormat(
                    "operator_confs { type: '%s' input_indices: [0, 1] output_size: %d %s }", type,
                    to, conf + filters));
  SCOPED_TRACE(config);
  const Tensor x = Random<float>({2, from});
  const Tensor own = Random<float>({2, c.filter_size()});
  const Tensor w = Random<float>({c.filter_size()});
  const Feeds feeds = {{"x", x}, {"own", own}, {"w", w}};
  ASSERT_OK_AND_ASSIGN(const Session session, Open(config));
  std::vector<float> sum(2 * to);
  for (const int row : {0, 1}) {
    c.Apply(&x.values<float>()[row * from], w.values<float>().data(), &sum[row * to]);
  }
  EXPECT_THAT(Fetch(session, feeds, "layer"), GivesNear(Floats({2, to}, sum), {1e-5, 1e-5}));
  for (const int row : {0, 1}) {
    c.Apply(&x.values<float>()[row * from], &own.values<float>()[row * c.filter_size()],
            &sum[row * to]);
  }
  EXPECT_THAT(Fetch(session, feeds, "y"), GivesNear(Floats({2, to}, sum), {1e-5, 1e-5}));
  ExpectGradientOfFirstFeed(config, feeds);
}

TEST(PaddleImages, ConvolveAsPlainLoopsDo) {
  std::mt19937 random(3);
  for (int round = 0; round < 6; ++round) {
    ExpectConvolution({Axis(random), Axis(random), round % 2 == 1});
  }
}

TEST(PaddleImages, ShareABiasWithinAChannel) {
  EXPECT_THAT(Fetch(Data("x", 4) + Parameter("b", {2, 1}) +
                        Layer("y", "mixed", 4,
                              In("x", "", Projection("identity", 4, 4)) +
                                  "bias_parameter_name: 'b' shared_biases: true bias_size: 2"),
                    {{"x", Floats({1, 4}, {1, 2, 3, 4})}, {"b", Column({10, 20})}}),
              Gives(Floats({1, 4}, {11, 12, 23, 24})));
}

TEST(PaddleImages, PoolWindowsThatOverhang) {
  const auto pool = [](const std::string& rest) {
    const std::string conf = "pool_conf { channels: 1 size_x: 2 stride: 2 img_size: 3 output_x: 2 ";
    return Fetch(Data("x", 9) + Layer("y", "pool", 4, In("x", "", conf + rest + "}")),
                 {{"x", Floats({1, 9}, {-1, -2, -3, -4, -5, -6, -7, -8, -9})}});
  };
  EXPECT_THAT(pool("pool_type: 'max-projection'"), Gives(Floats({1, 4}, {-1, -3, -7, -9})));
  EXPECT_THAT(pool("pool_type: 'avg-projection'"), Gives(Floats({1, 4}, {-3, -4.5, -7.5, -9})));
  EXPECT_THAT(pool("pool_type: 'avg-projection' exclude_mode: false"),
              Gives(Floats({1, 4}, {-3, -2.25, -3.75, -2.25})));
  EXPECT_THAT(pool("pool_type: 'max-projection' output_y: 3"), FailsWith("not have 3 positions"));
}

TEST(PaddleImages, NormalizeOverAnEvenNumberOfChannels) {
  const std::string conf =
      "norm_conf { norm_type: 'cmrnorm-projection' channels: 3 size: 2 scale: 3 pow: 1 }";
  EXPECT_THAT(Fetch(Data("x", 3) + Layer("y", "norm", 3, In("x", "", conf)),
                    {{"x", Floats({1, 3}, {1, 2, 1})}}),
              GivesNear(Floats({1, 3}, {1.0 / 16, 2.0 / 16, 1.0 / 4})));
}

TEST(PaddleImages, NormalizeByTheBatchOrByStatisticsThatFollowIt) {
  const auto config = [](const std::string& rest) {
    return Data("x", 1) + Parameter("scale", {1}, "initial_mean: 2 initial_std: 0") +
           Parameter("mean", {1, 1}, "initial_std: 0") +
           Parameter("variance", {1, 1}, "initial_std: 0") +
           Layer("y", "batch_norm", 1,
                 In("x", "scale", "image_conf { channels: 1 }") + In("x", "mean") +
                     In("x", "variance") + "epsilon: 0 moving_average_fraction: 0.75 " + rest);
  };
  const Tensor x = Column({2, 6});
  const Feeds training = {{"x", x}, {"is_training", Tensor::Scalar(true)}};
  ASSERT_OK_AND_ASSIGN(const Session session, Open(config("")));
  ASSERT_THAT(session.Run({}, {}, {"init"}), IsOk());
  EXPECT_THAT(Fetch(session, training, "y"), GivesNear(Column({-2, 2})));
  // The batch has a mean and a variance of 4, so both statistics become 1. Inference leaves them.
  ASSERT_THAT(session.Run(training, {}, {"update_statistics"}), IsOk());
  ASSERT_THAT(session.Run({{"x", x}}, {}, {"update_statistics"}), IsOk());
  EXPECT_THAT(Fetch(session, {{"x", x}}, "y"), GivesNear(Column({2, 10})));
  EXPECT_THAT(Fetch(config("use_global_stats: false"), {{"x", x}, {"scale", Floats({1}, {1})}}),
              GivesNear(Column({-1, 1})));
}

}  // namespace
}  // namespace sluice::testing::paddle
