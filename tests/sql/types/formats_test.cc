// Text and binary forms. Apart from the strict syntax, the expected values are PostgreSQL 15's.
#include <gtest/gtest.h>

#include "sql/types/binary_format.h"
#include "sql/types/datetime_text.h"
#include "sql/types/utf8.h"
#include "tests/sql/types/outcome.h"

namespace freshet {
namespace {

using namespace std::string_view_literals;

struct Reading {
  std::string_view text;
  std::string_view expected;
};

// Whatever is read must also survive both forms.
void ExpectReadings(Type type, std::initializer_list<Reading> readings) {
  for (const Reading& reading : readings) {
    SCOPED_TRACE(TypeName(type) + " " + MakePrintable(reading.text));
    EXPECT_EQ(Outcome([&] { return TextOf(ParseText(reading.text, type)); }), reading.expected);
    if (reading.expected.starts_with("error")) continue;
    const Value value = ParseText(reading.text, type);
    std::string bytes;
    AppendBinary(value.column(), 0, bytes);
    EXPECT_EQ(ParseBinary(bytes, type), value);
    EXPECT_EQ(ParseText(TextOf(value), type), value);
  }
}

Type IntervalType(IntervalField first, IntervalField last, int precision = -1) {
  return {TypeId::kInterval, IntervalModifier(first, last, precision)};
}

TEST(TextFormatTest, BooleansAndIntegers) {
  ExpectReadings(
      TypeId::kBool,
      {{" TRUE ", "t"}, {"y", "t"}, {"of", "f"}, {"o", "error 22P02"}, {"", "error 22P02"}});
  ExpectReadings(TypeId::kInt16, {{"-32768", "-32768"}, {"32768", "error 22003"}});
  ExpectReadings(TypeId::kInt32, {{" +7 ", "7"}, {"+-7", "error 22P02"}, {"1.0", "error 22P02"}});
  ExpectReadings(TypeId::kInt64, {{"-9223372036854775808", "-9223372036854775808"}});
}

TEST(TextFormatTest, Floats) {
  ExpectReadings(TypeId::kFloat64, {{"0.1", "0.1"},
                                    {"1e100", "1e+100"},
                                    {"1e14", "100000000000000"},
                                    {"1e15", "1e+15"},
                                    {"0.00001", "1e-05"},
                                    {"1e23", "9.999999999999999e+22"},
                                    {"-0", "-0"},
                                    {"nan", "NaN"},
                                    {"-inf", "-Infinity"},
                                    {"5e-324", "5e-324"},
                                    {"1e-400", "error 22003"},
                                    {"1e", "error 22P02"}});
  ExpectReadings(TypeId::kFloat32,
                 {{"999999", "999999"}, {"1000000", "1e+06"}, {"1e39", "error 22003"}});
}

TEST(TextFormatTest, Numerics) {
  ExpectReadings(TypeId::kNumeric, {{"5.50", "5.50"},
                                    {" 1.250e1 ", "12.50"},
                                    {"-.001", "-0.001"},
                                    {"-0.0", "0.0"},
                                    {"1e4", "10000"},
                                    {"-1.5e40", "-15000000000000000000000000000000000000000"},
                                    {"nan", "NaN"},
                                    {"-inf", "-Infinity"},
                                    {".", "error 22P02"},
                                    {"1.2.3", "error 22P02"},
                                    {"1e131072", "error 22003"},
                                    {"1e-16384", "error 22003"}});
  ExpectReadings(
      NumericType(4, 2),
      {{"1", "1.00"}, {"99.994", "99.99"}, {"99.995", "error 22003"}, {"inf", "error 22003"}});
  ExpectReadings(NumericType(2, -2), {{"1250", "1300"}, {"9950", "error 22003"}});
}

TEST(TextFormatTest, Strings) {
  ExpectReadings(TypeId::kText, {{"", ""}, {"a\0b"sv, "error 22021"}, {"\xc3", "error 22021"}});
  ExpectReadings(VarcharType(2), {{"éé", "éé"}, {"ab  ", "ab"}, {"abc", "error 22001"}});
}

TEST(TextFormatTest, Dates) {
  ExpectReadings(TypeId::kDate, {{"2024/03/01", "2024-03-01"},
                                 {"20240301", "2024-03-01"},
                                 {"2024-061", "2024-03-01"},
                                 {"01/02/03", "2003-01-02"},
                                 {"March 1, 2024", "2024-03-01"},
                                 {"01-mar-99", "1999-03-01"},
                                 {"4714-11-24 BC", "4714-11-24 BC"},
                                 {"epoch", "1970-01-01"},
                                 {"-infinity", "-infinity"},
                                 {"2023-02-29", "error 22008"},
                                 {"0000-01-01", "error 22008"},
                                 {"5874898-01-01", "error 22008"},
                                 {"2024-03", "error 22007"},
                                 {"2024-03-01-05", "error 22007"},
                                 {"", "error 22007"}});
}

TEST(TextFormatTest, Timestamps) {
  ExpectReadings(TypeId::kTimestamp, {{"2020-09-13T19:00:00.120", "2020-09-13 19:00:00.12"},
                                      {"2020-09-13 23:59:59.9999999", "2020-09-14 00:00:00"},
                                      {"2020-09-13 19:00:00+02", "2020-09-13 19:00:00"},
                                      {"2020-09-13 24:00:00", "2020-09-14 00:00:00"},
                                      {"2020-09-13 12:05 AM", "2020-09-13 00:05:00"},
                                      {"2020-09-13 24:00:01", "error 22008"},
                                      {"294277-01-01", "error 22008"}});
  ExpectReadings(TimestampType(TypeId::kTimestamp, 1),
                 {{"2020-09-13 19:00:00.25", "2020-09-13 19:00:00.3"}});
  ExpectReadings(TypeId::kTimestampTz,
                 {{"2020-09-13T19:00:00Z", "2020-09-13 19:00:00+00"},
                  {"2020-09-13 19:00:00-0500", "2020-09-14 00:00:00+00"},
                  {"20200913T190000+05:30", "2020-09-13 13:30:00+00"},
                  {"Mon Jan 8 04:05:06 1999 PST", "1999-01-08 12:05:06+00"},
                  {"2024-03-10 02:30 america/new_york", "2024-03-10 07:30:00+00"},
                  {"2024-11-03 01:30 America/New_York", "2024-11-03 06:30:00+00"},
                  {"2024-03-01 Mars/Base", "error 22023"},
                  {"2024-03-01 10:00:00+16", "error 22009"}});
}

TEST(TextFormatTest, StrictSyntaxNeverGuesses) {
  const Reading readings[] = {
      {"2024-03-01T10:00:00+02:00", "2024-03-01 08:00:00"},
      {"2024/03/01 10:00 Europe/Oslo", "2024-03-01 09:00:00"},
      {"Fri, 01 Mar 2024 10:00:00 GMT", "2024-03-01 10:00:00"},
      {"01/02/2024", "error 22007"},
      {"01-Feb-24", "error 22007"},
      {"1700000101", "error 22007"},
      {"2024-03-01 10:00 IST", "error 22007"},
      {"now", "error 22007"},
  };
  for (const Reading& reading : readings) {
    const auto read = [&] {
      return TextOf(
          Value::Of(TypeId::kTimestamp, ParseTimestamp(reading.text, DateSyntax::kStrict)));
    };
    EXPECT_EQ(Outcome(read), reading.expected) << reading.text;
  }
}

TEST(TextFormatTest, Intervals) {
  using enum IntervalField;
  ExpectReadings(TypeId::kInterval, {{"0", "00:00:00"},
                                     {"1.5 years 1.5 weeks", "1 year 6 mons 10 days 12:00:00"},
                                     {"@ 1 day 2h ago", "-1 days -02:00:00"},
                                     {"-1-2 +3 -4:05:06", "-1 years -2 mons +3 days -04:05:06"},
                                     {"1:2.5", "00:01:02.5"},
                                     {"P1Y2M3DT4H5M6.5S", "1 year 2 mons 3 days 04:05:06.5"},
                                     {"P0001-02-03T04:05:06", "1 year 2 mons 3 days 04:05:06"},
                                     {"1 day 1 day", "error 22007"},
                                     {"1.5 s 3 ms", "error 22007"},
                                     {"1 fortnight", "error 22007"},
                                     {"1:60", "error 22015"},
                                     {"2147483648 days", "error 22015"}});
  ExpectReadings(IntervalType(kDay, kDay), {{"4", "4 days"}, {"1 day 03:00", "1 day"}});
  ExpectReadings(IntervalType(kDay, kHour), {{"1 2", "1 day 02:00:00"}});
  ExpectReadings(IntervalType(kMinute, kSecond, 1), {{"1:30", "00:01:30"}, {"0.25", "00:00:00.3"}});
}

TEST(TextFormatTest, NamesTypesAndDescribesRows) {
  EXPECT_EQ(TypeName(NumericType(5, -2)), "numeric(5,-2)");
  EXPECT_EQ(TypeName(VarcharType(8)), "character varying(8)");
  EXPECT_EQ(TypeName(TimestampType(TypeId::kTimestampTz, 3)), "timestamp(3) with time zone");
  EXPECT_EQ(TypeName(IntervalType(IntervalField::kDay, IntervalField::kSecond, 3)),
            "interval day to second(3)");
  EXPECT_THROW(NumericType(1001, 0), SqlError);
  const Column columns[] = {Value::Text("north").Repeat(70), Value::Null(TypeId::kDate).Repeat(70)};
  EXPECT_EQ(DescribeRow(columns, 69), "(north, null)");
}

TEST(BinaryFormatTest, SendsWhatPostgresSends) {
  const struct {
    TypeId type;
    const char* text;
    const char* hex;
  } cases[] = {
      {TypeId::kInt32, "-2", "fffffffe"},
      {TypeId::kFloat32, "1.5", "3fc00000"},
      {TypeId::kNumeric, "-12345.60", "0003000140000002000109291770"},
      {TypeId::kNumeric, "0.00001", "0001fffe0000000503e8"},
      {TypeId::kDate, "2000-01-02", "00000001"},
      {TypeId::kInterval, "3 mons 2 days 1 us", "00000000000000010000000200000003"},
  };
  for (const auto& test : cases) {
    std::string bytes;
    AppendBinary(ParseText(test.text, test.type).column(), 0, bytes);
    EXPECT_EQ(HexOf(bytes), test.hex) << test.text;
  }
}

TEST(BinaryFormatTest, RefusesBadBytes) {
  const auto receive = [](std::string_view bytes, TypeId type) {
    return Outcome([&] { return TextOf(ParseBinary(bytes, type)); });
  };
  EXPECT_EQ(receive("abc", TypeId::kInt32), "error 08P01");
  EXPECT_EQ(receive("abcde", TypeId::kInt32), "error 22P03");
  EXPECT_EQ(receive("\x7f\xff\xff\xfe", TypeId::kDate), "error 22008");
  EXPECT_EQ(receive("\0\1\0\0\0\0\0\0\x27\x10"sv, TypeId::kNumeric), "error 22P03");
  EXPECT_EQ(receive("\xff", TypeId::kText), "error 22021");
}

TEST(Utf8Test, ValidatesCountsAndCuts) {
  EXPECT_TRUE(IsValidText("plain ASCII, é, € and \xf4\x8f\xbf\xbf"));
  for (const std::string_view bad : {"eight \0 bytes"sv, "\x80"sv, "\xc0\xaf"sv, "\xed\xa0\x80"sv,
                                     "\xf4\x90\x80\x80"sv, "\xe2\x82"sv})
    EXPECT_FALSE(IsValidText(bad)) << HexOf(bad);
  EXPECT_EQ(CountCharacters("aé€"), 3U);
  EXPECT_EQ(FirstCharacters("aé€", 2), "aé");
  EXPECT_EQ(TruncateToBytes("aé€", 5), "aé");
  EXPECT_EQ(MakePrintable("é\0\xff!"sv), "é\\x00\\xff!");
}

}  // namespace
}  // namespace freshet
