// Arithmetic on numerics and times. The expected values are PostgreSQL 15's.
#include <gtest/gtest.h>

#include <random>

#include "sql/types/compare.h"
#include "sql/types/datetime_text.h"
#include "tests/sql/types/outcome.h"

namespace freshet {
namespace {

std::string Show(const Numeric& value) { return TextOf(Value::Of(TypeId::kNumeric, value)); }
std::string Show(Timestamp value) { return TextOf(Value::Of(TypeId::kTimestamp, value)); }
std::string Show(const Interval& value) { return TextOf(Value::Of(TypeId::kInterval, value)); }

TEST(NumericTest, OperatorsGivePostgresScalesAndErrors) {
  const struct {
    const char* left;
    Numeric (*operation)(const Numeric&, const Numeric&, Arena&);
    const char* right;
    const char* expected;
  } cases[] = {
      {"1.5", Add, "2.250", "3.750"},
      {"170141183460469231731687303715884105727", Add, "1",
       "170141183460469231731687303715884105728"},
      {"-170141183460469231731687303715884105727", Subtract, "1",
       "-170141183460469231731687303715884105728"},
      {"inf", Add, "-inf", "NaN"},
      {"1", Subtract, "inf", "-Infinity"},
      {"9e131071", Add, "1e131071", "error 22003"},
      {"1.50", Multiply, "-0.2", "-0.300"},
      {"1e20", Multiply, "1.5e20", "15000000000000000000000000000000000000000"},
      {"inf", Multiply, "0", "NaN"},
      {"1", Divide, "3", "0.33333333333333333333"},
      {"10", Divide, "4", "2.5000000000000000"},
      {"-2", Divide, "3", "-0.66666666666666666667"},
      {"100000", Divide, "7", "14285.714285714286"},
      {"0", Divide, "5", "0.00000000000000000000"},
      {"2e40", Divide, "3", "6666666666666666666666666666666666666667"},
      {"1", Divide, "0.0", "error 22012"},
      {"NaN", Divide, "0", "NaN"},
      {"1", Divide, "inf", "0"},
      {"-7.5", DivideTruncating, "2", "-3"},
      {"-7.5", Modulo, "2", "-1.5"},
      {"1e40", Modulo, "7", "4"},
      {"1", Modulo, "0", "error 22012"},
  };
  for (const auto& test : cases) {
    Arena arena;
    const Numeric left = ParseNumeric(test.left, arena);
    const Numeric right = ParseNumeric(test.right, arena);
    EXPECT_EQ(Outcome([&] { return Show(test.operation(left, right, arena)); }), test.expected)
        << test.left << " and " << test.right;
  }
}

TEST(NumericTest, Rounds) {
  Arena arena;
  const auto parse = [&](const char* text) { return ParseNumeric(text, arena); };
  EXPECT_EQ(Show(Round(parse("-2.5"), 0, arena)), "-3");
  EXPECT_EQ(Show(Round(parse("2.5"), 3, arena)), "2.500");
  EXPECT_EQ(Show(Round(parse("995"), -1, arena)), "1000");
  EXPECT_EQ(Show(Round(parse("49"), -5, arena)), "0");
  EXPECT_EQ(Show(Truncate(parse("-2.59"), 1, arena)), "-2.5");
  EXPECT_EQ(Show(Floor(parse("-1e-50"), arena)), "-1");
  EXPECT_EQ(Show(Ceil(parse("-0.5"), arena)), "0");
}

TEST(NumericTest, ConvertsToAndFromMachineNumbers) {
  Arena arena;
  EXPECT_EQ(NumericToInt64(ParseNumeric("-9223372036854775808.4", arena)), INT64_MIN);
  EXPECT_EQ(NumericToInt64(ParseNumeric("9223372036854775807.5", arena)), std::nullopt);
  EXPECT_THROW(NumericToInt64(Numeric::NaN()), SqlError);
  EXPECT_EQ(NumericToDouble(ParseNumeric("0.1", arena)), 0.1);
  EXPECT_THROW(NumericToDouble(ParseNumeric("1e400", arena)), SqlError);
  EXPECT_EQ(Show(NumericFromDouble(0.1 + 0.2, arena)), "0.3");
  EXPECT_EQ(Show(NumericFromFloat(1234567.0F, arena)), "1234570");
}

TEST(NumericTest, IdentitiesHoldAcrossTheLimitOf128Bits) {
  std::mt19937_64 random(1);
  Arena arena;
  const auto draw = [&] {
    std::string digits(1 + random() % 45, '0');
    for (char& digit : digits) digit = static_cast<char>('1' + random() % 9);
    const bool negative = random() % 2 == 0;
    return Numeric::FromDigits(negative, digits, static_cast<int64_t>(random() % 20), arena);
  };
  for (int i = 0; i < 1000; ++i) {
    const Numeric left = draw();
    const Numeric right = draw();
    SCOPED_TRACE(Show(left) + " and " + Show(right));
    const Numeric restored =
        Round(Subtract(Add(left, right, arena), right, arena), left.scale, arena);
    ASSERT_EQ(Value::Of(TypeId::kNumeric, restored), Value::Of(TypeId::kNumeric, left));
    const Numeric multiple = Multiply(DivideTruncating(left, right, arena), right, arena);
    ASSERT_EQ(Compare(Add(multiple, Modulo(left, right, arena), arena), left), 0);
    ASSERT_EQ(Compare(left, right), Subtract(left, right, arena).sign());
  }
}

TEST(CalendarTest, CountsEveryDayFromBeforeChrist) {
  CivilDate civil = {-4, 1, 1};
  for (auto days = static_cast<int32_t>(DaysFromCivil(civil)); civil.year < 2401; ++days) {
    const CivilDate found = CivilFromDays(days);
    ASSERT_TRUE(found.year == civil.year && found.month == civil.month && found.day == civil.day &&
                DaysFromCivil(civil) == days)
        << days;
    if (++civil.day > DaysInMonth(civil.year, civil.month))
      civil = {civil.year, civil.month + 1, 1};
    if (civil.month > kMonthsPerYear) civil = {civil.year + 1, 1, 1};
  }
  EXPECT_EQ(DaysFromCivil({1970, 1, 1}) * kMicrosPerDay, kUnixEpochMicros);
}

TEST(DatetimeTest, AddsMonthsThenDaysThenTime) {
  const struct {
    const char* timestamp;
    const char* interval;
    const char* expected;
  } cases[] = {
      {"2024-01-31", "1 mon", "2024-02-29 00:00:00"},
      {"2024-01-31", "1 mon 1 day -01:00", "2024-02-29 23:00:00"},
      {"2024-02-29 10:00", "-1 year", "2023-02-28 10:00:00"},
      {"0001-01-01", "-1 us", "0001-12-31 23:59:59.999999 BC"},
      {"infinity", "-1 day", "infinity"},
      {"294276-12-31", "1 day", "error 22008"},
      {"2024-01-01", "2147483647 mons", "error 22008"},
  };
  for (const auto& test : cases) {
    const Timestamp timestamp = ParseTimestamp(test.timestamp);
    EXPECT_EQ(Outcome([&] { return Show(Add(timestamp, ParseInterval(test.interval))); }),
              test.expected);
  }
}

TEST(DatetimeTest, SubtractsAndScales) {
  EXPECT_EQ(Show(Subtract(ParseTimestamp("2024-01-01"), ParseTimestamp("2024-03-01 01:00"))),
            "-60 days -01:00:00");
  EXPECT_EQ(Show(Multiply(ParseInterval("1 mon 1 day 1 hour"), 1.5)), "1 mon 16 days 13:30:00");
  EXPECT_EQ(Show(Divide(ParseInterval("1 mon"), 7)), "4 days 06:51:25.6896");
  EXPECT_THROW(Divide(ParseInterval("1 mon"), 0), SqlError);
  EXPECT_THROW(Multiply(ParseInterval("1 day"), 1e10), SqlError);
  EXPECT_THROW(Subtract(kTimestampInfinity, Timestamp{0}), SqlError);
  EXPECT_THROW(AddDays(ParseDate("5874897-12-31"), 1), SqlError);
}

TEST(CompareTest, FollowsSql) {
  EXPECT_EQ(Compare(ParseInterval("1 mon"), ParseInterval("720 hours")), 0);
  EXPECT_EQ(Compare(std::nan(""), HUGE_VAL), 1);
  EXPECT_EQ(Compare(std::nan(""), -std::nan("")), 0);
  EXPECT_EQ(Compare(-0.0, 0.0), 0);
  EXPECT_EQ(Compare(std::string_view("é"), std::string_view("z")), 1);
  EXPECT_EQ(Compare(Numeric::NaN(), Numeric::Infinity()), 1);
  EXPECT_EQ(Compare(ParseDate("300000-01-01"), kTimestampInfinity), -1);
  EXPECT_EQ(Compare(ParseDate("2024-03-01"), ParseTimestamp("2024-03-01 00:00:01")), -1);
}

}  // namespace
}  // namespace freshet
