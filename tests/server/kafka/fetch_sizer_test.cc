#include "server/kafka/fetch_sizer.h"

#include <gtest/gtest.h>

namespace freshet {
namespace {

constexpr size_t kTarget = size_t{16} << 20;
constexpr std::chrono::steady_clock::time_point kStart{std::chrono::hours(1)};

TEST(FetchSizerTest, GrowsOnceWhenRecordsHardlyExpand) {
  FetchSizer sizer(kTarget);
  EXPECT_TRUE(sizer.Adjust(4 * sizer.fetch_bytes(), kStart));
  EXPECT_EQ(sizer.fetch_bytes(), FetchSizer::kMostBytes);
  EXPECT_FALSE(sizer.Adjust(4 * sizer.fetch_bytes(), kStart));
}

TEST(FetchSizerTest, ShrinksAtOnceAndGrowsBackOnlyLater) {
  FetchSizer sizer(kTarget);
  sizer.Adjust(sizer.fetch_bytes(), kStart);
  EXPECT_TRUE(sizer.Adjust(100 * sizer.fetch_bytes(), kStart));
  EXPECT_EQ(sizer.fetch_bytes(), kTarget / 100);
  EXPECT_FALSE(sizer.Adjust(sizer.fetch_bytes(), kStart + std::chrono::seconds(1)));
  EXPECT_TRUE(sizer.Adjust(sizer.fetch_bytes(), kStart + std::chrono::minutes(1)));
}

}  // namespace
}  // namespace freshet
