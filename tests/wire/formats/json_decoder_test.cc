#include "wire/formats/json_decoder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "sql/types/text_format.h"
#include "tests/wire/formats/decoded.h"
#include "wire/formats/json_parser.h"

namespace freshet {
namespace {

using decoded::Outcome;
using testing::HasSubstr;
using testing::StartsWith;

// Decodes `value` through the parser, and again through the shape that this has taught.
std::string DecodeValue(Type type, std::string_view value,
                        std::optional<TimestampUnit> unit = std::nullopt) {
  const MessageField fields[] = {{"v", type}};
  const uint32_t wanted[] = {0};
  JsonDecoder decoder(fields, wanted, unit);
  const std::string message = "{\"v\":" + std::string(value) + "}";
  std::string parsed = Outcome(decoder, message);
  EXPECT_EQ(Outcome(decoder, message), parsed);
  return parsed;
}

JsonDecoder OrderDecoder(const std::vector<uint32_t>& wanted = {0, 1}) {
  const MessageField fields[] = {{"id", TypeId::kInt64}, {"état", TypeId::kText}};
  return {fields, wanted, std::nullopt};
}

struct ValueCase {
  Type type;
  std::string_view json;
  std::string_view expected;
};

Type ItemsType() {
  return ArrayType(RecordType({{"sku", TypeId::kText}, {"units", ArrayType(TypeId::kInt16)}}));
}

TEST(JsonDecoderTest, ReadsEverySpellingOfAValue) {
  const ValueCase cases[] = {
      {TypeId::kInt64, "9007199254740993", "9007199254740993"},
      {TypeId::kInt64, "-9223372036854775808", "-9223372036854775808"},
      {TypeId::kInt64, R"("9223372036854775807")", "9223372036854775807"},
      {TypeId::kInt64, "9007199254740993.000", "9007199254740993"},
      {TypeId::kInt64, "1e3", "1000"},
      {TypeId::kInt64, "1500E-2", "15"},
      {TypeId::kInt64, "-0", "0"},
      {TypeId::kInt32, R"("+007")", "7"},
      {TypeId::kInt16, "-32768", "-32768"},
      {TypeId::kInt16, "null", "NULL"},
      {TypeId::kNumeric, "5.50", "5.50"},
      {TypeId::kNumeric, "1.250e1", "12.50"},
      {TypeId::kNumeric, R"("-0.10")", "-0.10"},
      {TypeId::kNumeric, "123456789012345678901234567890123456789012345.5",
       "123456789012345678901234567890123456789012345.5"},
      {NumericType(5, 2), "1.005", "1.01"},
      {TypeId::kFloat64, "0.1", "0.1"},
      {TypeId::kFloat64, R"("NaN")", "NaN"},
      {TypeId::kFloat32, "1.5e+2", "150"},
      {TypeId::kBool, "true", "t"},
      {TypeId::kBool, R"("false")", "f"},
      {TypeId::kBool, "1", "t"},
      {TypeId::kText, R"("")", ""},
      {TypeId::kText, R"("Zo\u00eb \ud83d\ude00 \"\\\/\n")", "Zoë 😀 \"\\/\n"},
      {TypeId::kText, R"("more than sixteen bytes, and Zoë")", "more than sixteen bytes, and Zoë"},
      {TypeId::kText, "1.50", "1.50"},
      {TypeId::kText, "false", "false"},
      {TypeId::kText, R"({"A": [1, {"b":"\u0000"}] } )", R"({"A": [1, {"b":"\u0000"}] })"},
      {TypeId::kText, "[]", "[]"},
      {VarcharType(3), R"("ëëë")", "ëëë"},
      {TypeId::kDate, R"("2024-02-29")", "2024-02-29"},
      {TypeId::kTimestamp, R"("2024-03-01 10:00:00")", "2024-03-01 10:00:00"},
      {TypeId::kTimestamp, R"("2024-03-01T12:00:00.5+02:00")", "2024-03-01 10:00:00.5"},
      {TypeId::kTimestampTz, R"("2024-03-01T10:00:00.123456789Z")",
       "2024-03-01 10:00:00.123457+00"},
      {TypeId::kTimestampTz, R"("2024-03-01T05:00:00-0500")", "2024-03-01 10:00:00+00"},
      {TimestampType(TypeId::kTimestamp, 0), R"("2024-03-01 10:00:00.6")", "2024-03-01 10:00:01"},
      {TypeId::kInterval, R"("PT1H30M")", "01:30:00"},
      {TypeId::kTime, R"("10:00:00.5Z")", "10:00:00.5"},
      {CharType(3), R"("é")", "é  "},
      {TypeId::kBytea, R"("AP8\/YQ==")", "\\x00ff3f61"},
      {TypeId::kUuid, R"("A0EEBC999C0B4EF8BB6D6BB9BD380A11")",
       "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
      {EnumType({"low", "high"}, {.name = "level"}), R"("high")", "high"},
      {TypeId::kJson, R"({"Bb":1,  "A":1e2})", R"({"Bb":1,  "A":1e2})"},
      {TypeId::kJsonb, R"({"Bb":1,  "A":1e2})", R"({"A": 100, "Bb": 1})"},
      {TypeId::kJsonb, R"("[1]")", R"("[1]")"},
      {ArrayType(TypeId::kInt32), R"([ 1 , "2", null ])", "{1,2,NULL}"},
      {ArrayType(TypeId::kText), R"([["a]"], ["b\""]])", R"({{a]},{"b\""}})"},
      {ArrayType(TypeId::kJsonb), "[[1], 2]", "{[1],2}"},
      {ArrayType(TypeId::kInt32), "[]", "{}"},
      {ItemsType(), R"([{"sku": "a", "SKU": "b", "x": [{}], "Units": [1]}, {}, null])",
       R"x({"(a,{1})","(,)",NULL})x"},
      {MapType(TypeId::kInt32, TypeId::kText), R"({"10": "a", "9": null, "10": "b"})",
       "{9=>NULL,10=>b}"},
  };
  for (const auto& [type, json, expected] : cases)
    EXPECT_EQ(DecodeValue(type, json), expected) << json;
}

TEST(JsonDecoderTest, SaysWhyAValueDoesNotFit) {
  const ValueCase cases[] = {
      {TypeId::kInt64, "1.5",
       "value 1.5 of field \"v\" does not fit type bigint: it is not a whole"},
      {TypeId::kInt64, "1.0000000000000000000000001", "not a whole number"},
      {TypeId::kInt64, "9223372036854775808", "out of range"},
      {TypeId::kInt64, "1e999999999999", ""},
      {TypeId::kInt32, "2147483648", "out of range"},
      {TypeId::kInt16, R"("32768")", "out of range"},
      {TypeId::kInt64, R"("")", "not a number"},
      {TypeId::kInt64, R"("NaN")", "not a whole number"},
      {TypeId::kInt64, "true", "not a number"},
      {TypeId::kInt64, "[1]", "it is an object or an array"},
      {TypeId::kNumeric, R"("12,50")", "invalid input syntax"},
      {NumericType(3, 2), "10", "overflow"},
      {TypeId::kFloat64, "1e999", "out of range"},
      {TypeId::kBool, "2", "invalid input syntax"},
      {TypeId::kText, R"("a\u0000b")", "\\u0000"},
      {TypeId::kText, R"("\ud83d!")", "surrogate"},
      {TypeId::kText, R"("\ude00")", "surrogate"},
      {VarcharType(3), R"("four")", "too long"},
      {TypeId::kDate, "20240301", "written as a string"},
      {TypeId::kDate, R"("01/02/2024")", ""},
      {TypeId::kTimestamp, R"("2024-02-30 10:00:00")", "out of range"},
      {TypeId::kTimestamp, R"("now")", ""},
      {TypeId::kTimestamp, R"("")", ""},
      {TypeId::kTimestamp, "1709287200", "timestamp.unit"},
      {TypeId::kTimestampTz, R"("1709287200500")", "timestamp.unit"},
      {TypeId::kInterval, "60", "needs a unit"},
      {TypeId::kTime, R"("10:00:00+02")", "without an offset"},
      {TypeId::kBytea, R"("YQ")", "base64"},
      {TypeId::kUuid, R"("a0ee")", "invalid input syntax"},
      {TypeId::kJsonb, R"(["\u0000"])", "Unicode escape"},
      {EnumType({"low"}, {.name = "level"}), R"("Low")", "invalid input value for enum level"},
      {ArrayType(TypeId::kInt32), R"("{1}")", "not an array"},
      {ArrayType(TypeId::kInt32), "[[1], [2, 3]]", "differ in length"},
      {ArrayType(TypeId::kInt32), "[[1], 2]", "differ in length"},
      {ArrayType(TypeId::kInt32), "[[[[[[[1]]]]]]]", "dimensions"},
      {ItemsType(), R"([{}, {"units": [1.5]}])",
       R"(value 1.5 of field "v[2].units[1]" does not fit type smallint: it is not a whole)"},
      {ItemsType(), "[7]", R"(field "v[1]" does not fit type record: it is not an object)"},
      {MapType(TypeId::kText, TypeId::kBool), R"({"k": 2})", R"(field "v['k']")"},
  };
  for (const auto& [type, json, cause] : cases) {
    EXPECT_THAT(DecodeValue(type, json), AllOf(StartsWith("misfit: "), HasSubstr(cause))) << json;
  }
}

TEST(JsonDecoderTest, TheUnitAloneScalesANumericTimestamp) {
  const Type type = TypeId::kTimestamp;
  EXPECT_EQ(DecodeValue(type, "31536000000", TimestampUnit::kMillis), "1971-01-01 00:00:00");
  EXPECT_EQ(DecodeValue(type, R"("1")", TimestampUnit::kMicros), "1970-01-01 00:00:00.000001");
  EXPECT_EQ(DecodeValue(type, "-1.25", TimestampUnit::kSeconds), "1969-12-31 23:59:58.75");
  EXPECT_EQ(DecodeValue(type, "1.7092872e9", TimestampUnit::kSeconds), "2024-03-01 10:00:00");
  for (const char* far : {"999999999999999999", "-1e15", "1e30"})
    EXPECT_THAT(DecodeValue(type, far, TimestampUnit::kSeconds), HasSubstr("out of range"));
}

TEST(JsonDecoderTest, MatchesFieldsToColumns) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"({"id":1,"état":"a"})", "1|a"},
      {R"({"état":"a","id":1})", "1|a"},
      {R"({"ID":1,"ÉTAT":"a"})", "1|a"},
      {R"({"\u0069d":1,"\u00c9tat":"a"})", "1|a"},
      {R"({"id":1})", "1|NULL"},
      {R"({})", "NULL|NULL"},
      {R"({"id":1,"ID":2})", "1|NULL"},
      {R"({"ID":2,"id":null,"Id":3})", "NULL|NULL"},
      {R"({"Id":2,"ID":3})", "3|NULL"},
      {R"({"id":"x","id":2})", "2|NULL"},
      {R"({"x":{"id":5,"y":[1,{"id":6}]},"id":1})", "1|NULL"},
      {R"({"x":123456789012345678901234567890,"y":1e999,"\ud800":"\ud800","id":1})", "1|NULL"},
      {"\xef\xbb\xbf \r\n{ \"id\" :\t1 }\n", "1|NULL"},
  };
  JsonDecoder decoder = OrderDecoder();
  for (const auto& [message, row] : cases) {
    EXPECT_EQ(Outcome(decoder, message), row) << message;
    EXPECT_EQ(Outcome(decoder, message), row) << "by its shape: " << message;
  }
}

TEST(JsonDecoderTest, AFieldNamedExactlyAsAnUnreadColumnFeedsNoOther) {
  const MessageField fields[] = {{"a", TypeId::kInt32}, {"A", TypeId::kInt32}};
  const uint32_t wanted[] = {0};
  JsonDecoder decoder(fields, wanted, std::nullopt);
  EXPECT_EQ(Outcome(decoder, R"({"A":1})"), "NULL");
}

TEST(JsonDecoderTest, ABrokenMessageIsBrokenWhateverIsRead) {
  const std::string deep =
      "{\"x\":" + std::string(kMaxMessageDepth, '[') + std::string(kMaxMessageDepth, ']') + "}";
  const std::string_view messages[] = {"",
                                       " \n",
                                       "null",
                                       "[{}]",
                                       "not json",
                                       "{",
                                       R"({"id":1)",
                                       R"({"id":1,"x":"cut)",
                                       R"({"id":1}x)",
                                       R"({"id":1}})",
                                       R"({"id":1}{"id":2})",
                                       R"({"id":1,})",
                                       R"({,"id":1})",
                                       R"({"id" 1})",
                                       R"({"id":})",
                                       R"({id:1})",
                                       R"({"id":1 2})",
                                       R"({"x":tru,"id":1})",
                                       R"({"x":nulll})",
                                       R"({"x":01})",
                                       R"({"x":1.})",
                                       R"({"x":.5})",
                                       R"({"x":-})",
                                       R"({"x":1e})",
                                       R"({"x":+1})",
                                       R"({"x":NaN})",
                                       R"({"x":"\q"})",
                                       R"({"x":"\u12"})",
                                       R"({"\q":1})",
                                       R"({"x":"a""b"})",
                                       R"({"x":{"a":"b":1},"id":1})",
                                       R"({"x":{"a":1})",
                                       R"({"x":[1,]})",
                                       R"({"x":[1}})",
                                       R"({"x":[[tru]]})",
                                       R"({"x":[})",
                                       "{\"x\":\"\xff\"}",
                                       "{\"x\":\"\xed\xa0\x80\"}",
                                       "{\"x\":\"a\nb\"}",
                                       deep};
  for (const std::vector<uint32_t>& wanted : {std::vector<uint32_t>{}, {0, 1}}) {
    JsonDecoder decoder = OrderDecoder(wanted);
    Outcome(decoder, R"({"x":1})");  // Many of them differ from this in the value alone.
    for (const std::string_view message : messages)
      EXPECT_THAT(Outcome(decoder, message), StartsWith("broken: ")) << message.substr(0, 40);
  }
}

TEST(JsonDecoderTest, AMisfitLeavesTheRowsOtherValues) {
  const MessageField fields[] = {
      {"a", TypeId::kInt32}, {"b", TypeId::kInt32}, {"c", TypeId::kInt32, /*not_null=*/true}};
  const uint32_t wanted[] = {2, 1, 0};
  JsonDecoder decoder(fields, wanted, std::nullopt);
  const DecodeFault* fault = decoder.Add(R"({"a":"x","b":7})");
  ASSERT_NE(fault, nullptr);
  EXPECT_THAT(fault->misfit_columns, testing::ElementsAre(0, 2));
  EXPECT_EQ(DescribeRow(decoder.Finish().columns, 0), "(null, 7, null)");
}

TEST(JsonDecoderTest, AShapeNeverChangesAnOutcome) {
  const std::string original =
      R"({"id":-120,"x":true, "a long enough name":1.5e3,"état":"some text, \"quoted\" é"})";
  constexpr std::string_view kNoise = "{}[]:,\"\\ \n0129.eE-+tnu\x01\xc3\xa9\xff";
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  JsonDecoder trained = OrderDecoder();
  for (int round = 0; round < 20'000; ++round) {
    std::string message = original;
    for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
      const size_t at = random() % message.size();
      const size_t removed = random() % 3;
      const size_t added = random() % 2;
      message.replace(at, removed, added, kNoise[random() % kNoise.size()]);
    }
    Outcome(trained, original);
    JsonDecoder fresh = OrderDecoder();
    ASSERT_EQ(Outcome(trained, message), Outcome(fresh, message)) << message;
  }
}

TEST(ExcerptTest, IsShortValidText) {
  EXPECT_EQ(Excerpt("a\xff", 10), "a\\xff");
  EXPECT_EQ(Excerpt("aëëëë", 4), "aë...");
}

}  // namespace
}  // namespace freshet
