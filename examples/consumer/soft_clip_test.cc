#include "soft_clip.h"

#include <sluice/testing.h>

namespace sluice::testing {
namespace {

TEST(SoftClip, StaysWithinItsLimit) {
  soft_clip::Register();
  EXPECT_THAT(RunOp("SoftClip", {Tensor::Vector<float>({0, 99})}, {{"limit", 2.0}}),
              IsOkAndHolds(TensorNear<float>({2}, {0, 2})));
  EXPECT_TRUE(GradientIsCorrect("SoftClip", {Random<double>({2, 3})}, {{"limit", 2.0}}));
}

}  // namespace
}  // namespace sluice::testing
