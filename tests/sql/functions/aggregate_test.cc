#include "sql/functions/aggregate.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>

#include "sql/types/value.h"
#include "tests/sql/functions/literals.h"

namespace freshet {
namespace {

using enum AggregateKind;
using enum TypeId;

// One group of an accumulator.
class Group {
 public:
  Group(AggregateKind kind, Type type) : type_(type), accumulator_(MakeAccumulator(kind, type)) {
    accumulator_->Resize(2);
  }

  void AddColumn(const Column& values, int64_t weight = 1) {
    accumulator_->Update(std::vector<uint32_t>(values.size(), kGroup[0]), values,
                         std::vector<int64_t>(values.size(), weight));
  }
  void Add(const std::vector<std::string>& texts, int64_t weight = 1) {
    AddColumn(ColumnFromTexts(type_, texts), weight);
  }

  Column Result() const { return accumulator_->Results(kGroup, nullptr); }

  // An error is "!" and its SQLSTATE.
  std::string Outcome() const {
    RowErrors errors;
    const Column result = accumulator_->Results(kGroup, &errors);
    return errors.empty() ? TextsOfColumn(result)[0] : "!" + SqlStateCode(errors[0].error.state());
  }

  std::string Save() const {
    std::string saved;
    accumulator_->Save(kGroup, {&saved, 1});
    return saved;
  }

  void Load(const std::string& saved) {
    const char* in = saved.data();
    accumulator_->Load(kGroup, {&in, 1});
    EXPECT_EQ(in, saved.data() + saved.size());
  }

  size_t bytes() const { return accumulator_->bytes(); }

 private:
  static constexpr std::array<uint32_t, 1> kGroup = {1};

  Type type_;
  std::unique_ptr<Accumulator> accumulator_;
};

struct AggregateCase {
  AggregateKind kind;
  TypeId type;
  std::vector<std::string> values;
  std::string expected;
};

std::vector<AggregateCase> Cases() {
  const std::string huge = "1" + std::string(60, '0');
  return {
      {kCountRows, kText, {"a", "NULL"}, "2"},
      {kCount, kText, {"a", "NULL"}, "1"},
      {kSum, kInt16, {"NULL"}, "NULL"},
      {kSum, kInt32, {"2147483647", "1"}, "2147483648"},
      {kSum, kInt64, {"-9223372036854775808", "-9223372036854775808"}, "-18446744073709551616"},
      {kAvg, kInt32, {"1", "2", "NULL"}, "1.5000000000000000"},
      {kSum, kNumeric, {"1.5", "2.250", "-3"}, "0.750"},
      {kSum, kNumeric, {"-" + huge, "1"}, "-" + std::string(60, '9')},
      {kSum, kNumeric, {huge + ".00", "-" + huge + ".00"}, "0.00"},
      {kSum, kNumeric, {"Infinity", "1"}, "Infinity"},
      {kAvg, kNumeric, {"Infinity", "-Infinity"}, "NaN"},
      {kSum, kFloat64, {"1e300", "5e-324", "-1e300"}, "5e-324"},
      {kSum, kFloat64, {"9007199254740992", "1", "1e-300"}, "9.007199254740994e+15"},
      {kSum, kFloat64, {"1e308", "1e308"}, "!22003"},
      {kSum, kFloat64, {"Infinity", "-Infinity"}, "NaN"},
      {kSum, kFloat64, {"-0"}, "-0"},
      {kSum, kFloat32, {"0.1", "0.2", "0"}, "0.3"},
      {kAvg, kFloat32, {"3e38", "3e38"}, "3.0000000054977558e+38"},
      {kAvg, kInterval, {"1 mon", "1 day"}, "15 days 12:00:00"},
      {kSum, kInterval, {"2147483647 days", "1 day"}, "!22008"},
      {kMin, kVarchar, {"b", "NULL", "a"}, "a"},
      {kMax, kNumeric, {"1", huge}, huge},
      {kMax, kFloat64, {"NaN", "Infinity"}, "NaN"},
      {kMin, kDate, {"2024-01-01", "1999-01-01"}, "1999-01-01"},
      {kMax, kInterval, {"1 mon", "31 days"}, "31 days"},
      {kBitAnd, kInt16, {"-1", "NULL", "-6"}, "-6"},
      {kBitOr, kInt32, {"1", "4"}, "5"},
      {kBitXor, kInt64, {"-9223372036854775808", "3", "1"}, "-9223372036854775806"},
      {kExists, kBool, {"NULL"}, "f"},
      {kCollect, kText, {"b", "NULL", "a"}, "{b,NULL,a}"},
  };
}

TEST(AccumulatorTest, GivesResultsThatSurviveSaving) {
  for (const AggregateCase& test : Cases()) {
    SCOPED_TRACE(testing::PrintToString(test.values));
    Group group(test.kind, test.type);
    group.Add(test.values);
    EXPECT_EQ(group.Outcome(), test.expected);

    Group loaded(test.kind, test.type);
    loaded.Add({test.values[0]}, 3);
    loaded.Load(group.Save());
    EXPECT_EQ(loaded.Outcome(), test.expected);
  }
}

TEST(AccumulatorTest, RetractionLeavesNoTrace) {
  for (const AggregateCase& test : Cases()) {
    if (!IsLinear(test.kind)) continue;
    SCOPED_TRACE(testing::PrintToString(test.values));
    Group group(test.kind, test.type);
    const std::string empty = group.Save();
    group.Add(test.values, -2);
    group.Add(test.values, 3);
    EXPECT_EQ(group.Outcome(), test.expected);
    group.Add(test.values, -1);
    EXPECT_EQ(group.Save(), empty);
  }
}

TEST(AccumulatorTest, ScaleFollowsTheRowsThatRemain) {
  Group group(kSum, kNumeric);
  group.Add({"1.5", "0.000", "NaN"});
  group.Add({"NaN"}, -1);
  EXPECT_EQ(group.Outcome(), "1.500");
  group.Add({"0.000"}, -1);
  EXPECT_EQ(group.Outcome(), "1.5");
}

// The values are whole multiples of one power of two, so an Int128 holds their exact sum.
TEST(AccumulatorTest, FloatSumIsTheExactSumRoundedOnce) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 200; ++round) {
    const int unit_exponent = static_cast<int>(random() % 1900) - 1074;
    Group group(kSum, kFloat64);
    Int128 exact = 0;
    for (int i = 0; i < 8; ++i) {
      const int64_t mantissa = static_cast<int64_t>(random()) >> 11;
      const int shift = static_cast<int>(random() % 60);
      const auto weight = static_cast<int64_t>(1 + random() % 5);
      const double value = std::ldexp(static_cast<double>(mantissa), unit_exponent + shift);
      group.AddColumn(Value::Of(kFloat64, value).column(), weight);
      exact += (Int128{mantissa} << shift) * weight;
      ASSERT_EQ(group.Result().values<double>()[0],
                std::ldexp(static_cast<double>(exact), unit_exponent));
    }
  }
}

TEST(AccumulatorTest, ReplacedStringsDoNotPileUp) {
  Group group(kMax, kText);
  const std::string tail(1000, 'x');
  for (int i = 1000; i < 3000; ++i) group.Add({std::to_string(i) + tail});
  EXPECT_EQ(group.Outcome(), "2999" + tail);
  EXPECT_LT(group.bytes(), 200'000);
}

}  // namespace
}  // namespace freshet
