#include "Verify/Format.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

using namespace tornado;

static bool agree(float a, float b, std::int64_t terms = 1, double scale = 0) {
  return Format{4, true}.agree(std::bit_cast<std::uint32_t>(a),
                               std::bit_cast<std::uint32_t>(b), terms, scale);
}

TEST(Format, RoundingIsNoDifference) {
  EXPECT_TRUE(agree(1, 1.00001f));
  EXPECT_FALSE(agree(1, 1.001f));
  EXPECT_TRUE(agree(1e-6f, -1e-6f, 1, /*scale=*/1));
  EXPECT_TRUE(agree(NAN, -NAN));
  EXPECT_FALSE(agree(INFINITY, 1e38f));
}

TEST(Format, ALongSumDoesNotExcuseEverything) {
  EXPECT_TRUE(agree(1, 1.001f, 1 << 20));
  EXPECT_FALSE(agree(8388545, 16777153, 1 << 24));
}

TEST(Format, ShowsAnIntegerWithAndWithoutItsSign) {
  EXPECT_EQ((Format{1, false}.contrast(200, 7)),
            " is -56 (or 200, unsigned) on the device but 7 in the sequential "
            "loop");
}

TEST(Format, ReadsHalves) {
  EXPECT_EQ((Format{2, true}.valueOf(0xc100)), -2.5);
  EXPECT_EQ((Format{2, true}.valueOf(1)), 0x1p-24);
}
