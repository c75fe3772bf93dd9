#include "wire/debezium/debezium_decoder.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/debezium/debezium_inference.h"

namespace freshet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kFirstColumn[] = {0};

struct KeyAndValue {
  std::string key;
  std::string value;
};

// "+1|a", "-1|NULL", or with a kept value "+2|<0", which names the row that it comes through.
std::string Describe(const Upserts& upserts) {
  std::string text;
  for (uint32_t row = 0; row < upserts.rows.size(); ++row) {
    text += row == 0 ? "" : " ";
    text += upserts.rows.weights[row] > 0 ? '+' : '-';
    for (uint32_t index = 0; index < upserts.rows.columns.size(); ++index) {
      const Column& column = upserts.rows.columns[index];
      EXPECT_EQ(column.size(), upserts.rows.size());
      const auto kept = std::ranges::find_if(upserts.kept, [&](const KeptValue& value) {
        return value.row == row && value.column == index;
      });
      text += index == 0 ? "" : "|";
      if (kept != upserts.kept.end()) {
        text += fmt::format("<{}", kept->from_row);
      } else if (column.IsNull(row)) {
        text += "NULL";
      } else {
        AppendText(column, row, text);
      }
    }
  }
  return text;
}

// Into (id integer PRIMARY KEY, v `type`). Faults and truncations come before the rows.
std::string Replay(const std::vector<KeyAndValue>& messages, Type type = TypeId::kText) {
  const MessageField fields[] = {{"id", TypeId::kInt32}, {"v", type}};
  DebeziumDecoder decoder(fields, kFirstColumn, std::nullopt);
  std::string text;
  size_t rows = 0;
  for (const KeyAndValue& message : messages) {
    const DebeziumOutcome outcome = decoder.Add(message.key, message.value);
    rows += outcome.rows;
    if (outcome.truncates) text += "truncate ";
    if (outcome.fault == nullptr) continue;
    const bool broken = outcome.fault->misfit_columns.empty();
    EXPECT_EQ(outcome.rows == 0, broken);
    text += fmt::format("{}: {} ", broken ? "broken" : "misfit", outcome.fault->message);
  }
  const Upserts upserts = decoder.Finish();
  EXPECT_EQ(upserts.rows.size(), rows);
  return text + Describe(upserts);
}

std::string Event(std::string_view op, std::string_view before, std::string_view after,
                  int lsn = 1) {
  return fmt::format(R"({{"before":{},"after":{},"source":{{"lsn":{}}},"op":"{}"}})", before, after,
                     lsn, op);
}

// `schema` is the inside of the object that describes v. Without it the message is bare.
std::string UpdateOf(std::string_view schema, std::string_view value) {
  std::string event = Event("u", "null", fmt::format(R"({{"id":1,"v":{}}})", value));
  if (schema.empty()) return event;
  return fmt::format(R"({{"schema":{{"type":"struct","fields":[{{"type":"struct","field":"after",)"
                     R"("fields":[{{"type":"int32","field":"id"}},{{{},"field":"v"}}]}}]}},)"
                     R"("payload":{}}})",
                     schema, event);
}

std::string Named(std::string_view name) {
  return fmt::format(R"("type":"int64","name":"io.debezium.time.{}")", name);
}

std::string Decimal(int scale) {
  return fmt::format(R"("type":"bytes","name":"org.apache.kafka.connect.data.Decimal",)"
                     R"("parameters":{{"scale":"{}"}})",
                     scale);
}

constexpr const char* kBare = "";
constexpr const char* kString = R"("type":"string")";

struct ValueCase {
  Type type;
  std::string schema;
  std::string json;
  std::string expected;
};

// The second time, the schema and the shape of the row are known.
std::string DecodeTwice(const ValueCase& test) {
  const KeyAndValue message{R"({"id":1})", UpdateOf(test.schema, test.json)};
  return Replay({message, message}, test.type);
}

TEST(DebeziumDecoderTest, ReadsEveryHandlingMode) {
  const Type timestamp = TypeId::kTimestamp;
  const ValueCase cases[] = {
      {NumericType(10, 2), kBare, R"("BNI=")", "12.34"},
      {NumericType(10, 2), kBare, R"("1234")", "-26588.24"},
      {NumericType(10, 2), kBare, R"("-12.3")", "-12.30"},
      {NumericType(10, 2), kBare, R"("NAN")", "NaN"},
      {NumericType(10, 2), kBare, "9.999999999E7", "99999999.99"},
      {NumericType(10, 2), Decimal(3), R"("BNI=")", "1.23"},
      {NumericType(10, 0), kString, R"("1234")", "1234"},
      {TypeId::kNumeric, kBare, R"("1000")", "1000"},
      {TypeId::kNumeric, kBare, R"("NEGATIVE_INFINITY")", "-Infinity"},
      {TypeId::kNumeric, kBare, R"({"scale":1,"value":"8dPuWTQGpM/2nUAqmupZvbsz"})",
       "-123456789012345678901234567890123456789012.5"},
      {TypeId::kNumeric, Decimal(-2), R"("/w==")", "-100"},
      {TypeId::kNumeric, Decimal(0), R"("gAAAAAAAAAAAAAAAAAAAAA==")",
       "-170141183460469231731687303715884105728"},
      {TypeId::kNumeric, Decimal(2), "5.50", "5.50"},
      {TypeId::kInt64, Decimal(0), R"("1234")", "-2658824"},
      {TypeId::kFloat64, Decimal(2), R"("BNI=")", "12.34"},
      {TypeId::kText, Decimal(2), R"("BNI=")", "12.34"},
      {TypeId::kFloat64, kBare, R"("-Infinity")", "-Infinity"},
      {TypeId::kBool, kBare, "1", "t"},
      {TypeId::kDate, kBare, "-1", "1969-12-31"},
      {TypeId::kDate, kBare, "-2147472692", "infinity"},
      {TypeId::kDate, Named("IsoDate"), R"("2024-02-29Z")", "2024-02-29"},
      {TypeId::kText, Named("Date"), "19782", "2024-02-29"},
      {timestamp, Named("Date"), "19782", "2024-02-29 00:00:00"},
      {timestamp, kBare, "31536000000", "1970-01-01 08:45:36"},
      {TimestampType(TypeId::kTimestamp, 3), kBare, "31536000000", "1971-01-01 00:00:00"},
      {timestamp, Named("Timestamp"), "31536000000", "1971-01-01 00:00:00"},
      {timestamp, Named("NanoTimestamp"), "1709210096789012600", "2024-02-29 12:34:56.789013"},
      {timestamp, Named("NanoTimestamp"), "9214646400000000000", "2262-01-01 00:00:00"},
      {timestamp, Named("Timestamp"), "9223372036825200000", "infinity"},
      {timestamp, kBare, "-9223372036854775808", "-infinity"},
      {timestamp, Named("IsoTimestamp"), R"("+10000-01-01T00:00:00Z")", "10000-01-01 00:00:00"},
      {TypeId::kTimestampTz, kBare, R"("2024-02-29T12:00:00+05:30")", "2024-02-29 06:30:00+00"},
      {TypeId::kTimestampTz, kBare, R"("-infinity")", "-infinity"},
      {TimestampType(TypeId::kTime, 3), kBare, "45296789", "12:34:56.789"},
      {TypeId::kTime, kBare, "86400000000", "24:00:00"},
      {TypeId::kTime, Named("IsoTime"), R"("12:34:56.5Z")", "12:34:56.5"},
      {TypeId::kInterval, Named("MicroTime"), "-3020399000000", "-838:59:59"},
      {TypeId::kInterval, kBare, R"("P0Y-1M2DT0H0M-1.5S")", "-1 mons +2 days -00:00:01.5"},
      {TypeId::kBytea, kBare, R"("AP8Q")", "\\x00ff10"},
      {TypeId::kBytea, kString, R"("00ff10")", "\\x00ff10"},
      {TypeId::kBytea, kString, R"("-_8=")", "\\xfbff"},
      {TypeId::kJsonb, kBare, R"("{\"A\":[2.50]}")", R"({"A": [2.50]})"},
      {TypeId::kJsonb, kBare, R"({"x":1})", R"({"x": 1})"},
      {ArrayType(TypeId::kDate), kBare, "[0,null]", "{1970-01-01,NULL}"},
      {ArrayType(NumericType(6, 2)), kBare, R"(["BNI="])", "{12.34}"},
      {ArrayType(TypeId::kNumeric), R"("type":"array","items":{)" + Decimal(1) + "}", R"(["BNI="])",
       "{123.4}"},
      {TypeId::kInt32, R"("type":"int32","default":1)", "null", "NULL"},
  };
  for (const ValueCase& test : cases)
    EXPECT_EQ(DecodeTwice(test), fmt::format("+1|{0} +1|{0}", test.expected)) << test.json;
}

TEST(DebeziumDecoderTest, GuessesNothing) {
  const ValueCase cases[] = {
      {TypeId::kNumeric, kBare, R"("BNI=")", "needs a scale"},
      {NumericType(10, 0), kBare, R"("123")", "not a decimal in base64"},
      {NumericType(3, 2), kBare, R"("BNI=")", "overflow"},
      {TypeId::kNumeric, kBare, R"({"scale":2000000000,"value":"AQ=="})", "overflow"},
      {TypeId::kNumeric, kBare, "true", "not a number"},
      {TypeId::kInt32, Decimal(2), R"("BNI=")", "not a whole number"},
      {TypeId::kInt32, R"("type":"bytes")", R"("1234")", "it is bytes"},
      {TypeId::kTimestamp, R"("type":"int64")", "1709210096", "names no unit"},
      {TypeId::kTimestamp, Named("Timestamp"), "9000000000000000000", "out of range"},
      {TypeId::kDate, Named("Timestamp"), "1000", "another kind"},
      {TypeId::kDate, kBare, "1709210096000", "out of range"},
      {TypeId::kTime, kBare, "-1", "not within a day"},
      {TypeId::kBytea, kString, R"("00ff")", "hex or base64"},
      {TypeId::kJsonb, kBare, R"("{")", "json"},
      {ArrayType(TypeId::kInt32), kBare, "[[1]]", "one dimension"},
  };
  for (const ValueCase& test : cases) {
    EXPECT_THAT(DecodeTwice(test),
                testing::AllOf(testing::StartsWith("misfit"), HasSubstr(test.expected)))
        << test.json;
  }
}

TEST(DebeziumDecoderTest, KeepsUnavailableValues) {
  std::string bytes;
  for (const char byte : std::string_view("__debezium_unavailable_value"))
    bytes += fmt::format("{}{}", bytes.empty() ? '[' : ',', int{byte});
  const ValueCase cases[] = {
      {TypeId::kText, kBare, R"("__debezium_unavailable_value")"},
      {TypeId::kJsonb, kString, R"("__debezium_unavailable_value")"},
      {TypeId::kJsonb, kBare,
       R"("{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}")"},
      {TypeId::kBytea, kBare, R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")"},
      {ArrayType(TypeId::kText), kBare, R"(["__debezium_unavailable_value"])"},
      {ArrayType(TypeId::kUuid), kBare, R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])"},
      {ArrayType(TypeId::kInt64), kBare, bytes + "]"},
  };
  for (const ValueCase& test : cases) EXPECT_EQ(DecodeTwice(test), "+1|<0 +1|<1") << test.json;
  EXPECT_THAT(DecodeTwice({ArrayType(TypeId::kInt64), kBare, bytes + ",1]"}), HasSubstr("101,1}"));
}

TEST(DebeziumDecoderTest, FollowsEvents) {
  const std::string one = R"({"id":1})";
  const std::string two = R"({"id":2})";
  const std::string moved = R"({"id":2,"v":"__debezium_unavailable_value"})";
  const KeyAndValue removal{one, Event("d", R"({"id":0,"v":"padding"})", "null")};
  const std::pair<std::vector<KeyAndValue>, std::string> cases[] = {
      {{{one, Event("r", "null", R"({"V":"b","ID":1,"v":"a","other":[{}]})")}}, "+1|a"},
      {{{one, Event("c", "null", R"({"id":1,"v":"a"})")}, {one, Event("u", one, one)}},
       "+1|a +1|NULL"},
      {{removal, {one, ""}, {one, "null"}, {one, R"({"schema":null,"payload":null})"}}, "-1|NULL"},
      {{{"", Event("d", two, "null")}, {"Struct{id=1}", Event("d", one, "null")}},
       "-2|NULL -1|NULL"},
      {{{R"({"payload":{"id":2}})", R"({"payload":{"op":"d"}})"}}, "-2|NULL"},
      {{removal, {one, ""}, {two, Event("c", "null", moved)}}, "-1|NULL +2|<0"},
      {{removal, {two, Event("c", "null", moved, /*lsn=*/2)}}, "-1|NULL +2|<1"},
      {{{"", Event("u", one, moved)}}, "-1|NULL +2|<0"},
      {{{"", Event("t", "null", "null")}}, "truncate "},
      {{{"", R"({"ts_ms":1})"}, {"", R"({"op":"m"})"}, {"", R"({"status":"END","id":"7"})"}}, ""},
  };
  for (const auto& [messages, expected] : cases) EXPECT_EQ(Replay(messages), expected);
}

TEST(DebeziumDecoderTest, SaysWhyAMessageIsBroken) {
  const std::pair<KeyAndValue, std::string> cases[] = {
      {{"", R"({"id":1,"ts_ms":5})"}, "FORMAT UPSERT"},
      {{"", "[1]"}, "not a JSON object"},
      {{"", Event("x", "null", "{}")}, "op \"x\" is unknown"},
      {{"", Event("c", "null", "null")}, "no row in \"after\""},
      {{"", Event("c", "null", "{}")}, "NOT NULL"},
      {{"", Event("d", "null", "null")}, "neither"},
      {{R"({"no":1})", Event("d", R"({"id":0})", "null")}, "no value for \"id\""},
      {{"", Event("u", R"({"id":1})", R"({"id":"x"})")}, "broken: value \"x\""},
      {{"", UpdateOf(R"("type":"long")", "1")}, "not Kafka Connect's"},
  };
  for (const auto& [message, expected] : cases) EXPECT_THAT(Replay({message}), HasSubstr(expected));
}

TEST(DebeziumDecoderTest, ReadsEachMessageByItsOwnSchema) {
  std::vector<KeyAndValue> messages;
  for (const std::string& schema : {Decimal(1), Decimal(2), std::string(), Decimal(1)})
    messages.push_back({"", UpdateOf(schema, R"("BNI=")")});
  EXPECT_EQ(Replay(messages, NumericType(9, 3)), "+1|123.400 +1|12.340 +1|1.234 +1|123.400");
}

TEST(DebeziumDecoderTest, SurvivesDamagedMessages) {
  const std::string sound = UpdateOf(R"("type":"array","items":{)" + Decimal(1) + "}",
                                     R"(["BNI=",{"scale":1,"value":"Fw=="},null,1.5])");
  std::mt19937 random(7);
  std::vector<KeyAndValue> messages;
  for (int round = 0; round < 3000; ++round) {
    std::string damaged = sound;
    damaged[random() % sound.size()] = sound[random() % sound.size()];
    if (round % 5 == 0) damaged.erase(random() % sound.size(), random() % 20);
    messages.push_back({"", damaged});
  }
  messages.push_back({"", sound});
  EXPECT_THAT(Replay(messages, ArrayType(TypeId::kNumeric)),
              testing::EndsWith("+1|{123.4,2.3,NULL,1.5}"));
}

TEST(DebeziumInferenceTest, NeedsASchema) {
  const DebeziumShape shape = InferDebeziumJson(R"({"id":1,"__dbz__physicalTableIdentifier":"a"})",
                                                UpdateOf(Named("MicroTimestamp"), "null"))
                                  .value_or(DebeziumShape{});
  ASSERT_EQ(shape.fields.size(), 2);
  EXPECT_EQ(shape.fields[1].type, Type(TypeId::kTimestamp));
  EXPECT_THAT(shape.key, ElementsAre("id"));
  EXPECT_FALSE(InferDebeziumJson("", R"({"ts_ms":1})"));
  EXPECT_FALSE(InferDebeziumJson("", "{"));
  EXPECT_THROW(InferDebeziumJson("", UpdateOf(kBare, "1")), SqlError);
}

}  // namespace
}  // namespace freshet
