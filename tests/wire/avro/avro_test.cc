#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/wire/formats/decoded.h"
#include "wire/avro/avro_decoder.h"
#include "wire/avro/avro_encoder.h"
#include "wire/avro/avro_inference.h"

namespace freshet::decoded {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string Bytes(const std::string& hex) { return absl::HexStringToBytes(hex); }

RegisteredSchema RecordSchema(std::string_view fields) {
  return {.text = fmt::format(R"({{"type":"record","name":"R","fields":[{}]}})", fields)};
}

RegisteredSchema RecordOfOne(std::string_view type) {
  return RecordSchema(fmt::format(R"({{"name":"v","type":{}}})", type));
}

std::string Logical(std::string_view type, std::string_view name, std::string_view more = "") {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"{}}})", type, name, more);
}

std::string Read(std::string_view avro_type, const std::string& hex, Type type,
                 std::optional<TimestampUnit> unit = std::nullopt) {
  const Fields fields = {{"v", type}};
  AvroDecoder decoder(fields, AllOf(fields), {.schema = RecordOfOne(avro_type), .unit = unit});
  return Outcome(decoder, Bytes(hex));
}

// The bytes in hexadecimal, or the error.
std::string Write(std::string_view avro_type, Type type, std::string_view text) {
  std::string message;
  std::string refusal = Refusal([&] {
    AvroEncoder(Fields{{"v", type}}, {.schema = RecordOfOne(avro_type)})
        .Encode(RowOf(type, text), 0, message);
  });
  if (refusal == "no error") return absl::BytesToHexString(message);
  EXPECT_EQ(message, "");
  return refusal;
}

constexpr std::string_view kCents = R"(,"precision":5,"scale":2)";
constexpr std::string_view kLongs = R"({"type":"array","items":"long"})";
constexpr std::string_view kSuit = R"({"type":"enum","name":"Suit","symbols":["HEART","CLUB"]})";
constexpr std::string_view kList =
    R"({"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]})";

TEST(AvroTest, InfersReadsAndWritesEachType) {
  struct Case {
    std::string schema;
    std::string hex;
    std::string_view type;
    std::string_view text;
  };
  const Case cases[] = {
      {R"("boolean")", "01", "boolean", "t"},
      {R"("int")", "ffffffff0f", "integer", "-2147483648"},
      {R"("long")", "feffffffffffffffff01", "bigint", "9223372036854775807"},
      {R"("float")", "0000c03f", "real", "1.5"},
      {R"("double")", "000000000000f8bf", "double precision", "-1.5"},
      {R"("string")", "04c3a9", "text", "é"},
      {R"("bytes")", "0400ff", "bytea", "\\x00ff"},
      {R"({"type":"fixed","name":"F","size":2})", "00ff", "bytea", "\\x00ff"},
      {std::string(kSuit), "02", "text", "CLUB"},
      {R"(["long","null"])", "02", "bigint", "NULL"},
      {std::string(kLongs), "04020300", "bigint[]", "{1,-2}"},
      {Logical("bytes", "decimal", kCents), "0280", "numeric(5,2)", "-1.28"},
      {Logical("bytes", "decimal", kCents), "040080", "numeric(5,2)", "1.28"},
      {Logical("fixed", "decimal", R"(,"name":"F","size":3,"precision":5)"), "ffffff",
       "numeric(5,0)", "-1"},
      {Logical("bytes", "big-decimal"), "0804022604", "numeric", "5.50"},
      {Logical("int", "date"), "01", "date", "1969-12-31"},
      {Logical("int", "time-millis"), "02", "time without time zone", "00:00:00.001"},
      {Logical("long", "timestamp-millis"), "01", "timestamp with time zone",
       "1969-12-31 23:59:59.999+00"},
      {Logical("long", "local-timestamp-nanos"), "d00f", "timestamp without time zone",
       "1970-01-01 00:00:00.000001"},
      {Logical("fixed", "duration", R"(,"name":"F","size":12)"), "010000000200000003000000",
       "interval", "1 mon 2 days 00:00:00.003"},
      {Logical("long", "unheard-of"), "02", "bigint", "1"},
      {R"({"type":"long","connect.name":"io.debezium.time.MicroTimestamp"})", "02",
       "timestamp without time zone", "1970-01-01 00:00:00.000001"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.schema);
    const Type type = InferAvroFields(RecordOfOne(each.schema)).at(0).type;
    EXPECT_EQ(TypeName(type), each.type);
    EXPECT_EQ(Read(each.schema, each.hex, type), each.text);
    EXPECT_EQ(Write(each.schema, type, each.text), each.hex);
  }
}

TEST(AvroTest, ReadsBackWhatItWritesUnderItsOwnSchema) {
  std::vector<RoundTrip> cases = CommonRoundTrips();
  cases.push_back({TypeId::kInterval, "-1 years -2 mons +3 days -00:00:00.000004"});
  cases.push_back({ArrayType(TypeId::kInt32), "{1,NULL}"});
  cases.push_back({TypeId::kDate, "0044-03-15 BC"});
  for (const auto& [type, text] : cases) {
    const Fields fields = {{"v", type}};
    std::string message;
    AvroEncoder(fields, {.schema_id = 1}).Encode(RowOf(type, text), 0, message);
    AvroDecoder decoder(fields, AllOf(fields),
                        {.lookup = RegistryOf({{.text = AvroSchemaOf(fields)}})});
    EXPECT_EQ(Outcome(decoder, message), text);
  }
}

TEST(AvroTest, AWideUnionIsAStructAndRecursionIsJson) {
  constexpr std::string_view kUnion = R"(["null","long","string"])";
  const Type type = InferAvroFields(RecordOfOne(kUnion)).at(0).type;
  EXPECT_EQ(Read(kUnion, "040261", type), "(,a)");
  EXPECT_EQ(Read(kUnion, "020e", TypeId::kText), "7");
  EXPECT_EQ(Write(kUnion, type, "(7,)"), "020e");
  EXPECT_THAT(Write(kUnion, type, "(7,a)"), HasSubstr("only one value"));

  const Type list = InferAvroFields(RecordOfOne(kList)).at(0).type;
  EXPECT_EQ(list, RecordType({{"next", TypeId::kJsonb}}));
  EXPECT_EQ(Read(kList, "0200", TypeId::kJsonb), R"({"next": {"next": null}})");
}

TEST(AvroTest, ConvertsOnlyWithoutLoss) {
  EXPECT_EQ(Read(R"("int")", "0e", TypeId::kNumeric), "7");
  EXPECT_EQ(Read(R"("string")", "0237", TypeId::kInt16), "7");
  EXPECT_EQ(Read(R"("long")", "02", TypeId::kTimestamp, TimestampUnit::kSeconds),
            "1970-01-01 00:00:01");
  EXPECT_EQ(Read(kLongs, "01020201020300", TypeId::kJsonb), "[1, -2]");  // Blocks with sizes.
  EXPECT_THAT(Read(R"("long")", "02", TypeId::kTimestamp), HasSubstr("timestamp.unit"));
  EXPECT_THAT(Read(R"("double")", "000000000000f8bf", TypeId::kInt64), HasSubstr("whole number"));
  EXPECT_THAT(Read(R"("string")", "0200", TypeId::kText), StartsWith("misfit"));
  EXPECT_THAT(Read(kLongs, "040280800400", ArrayType(TypeId::kInt16)),
              HasSubstr(R"(value 32768 of field "v[2]" does not fit type smallint)"));
  EXPECT_THAT(Read(Logical("long", "timestamp-millis"), "feffffffffffffffff01", TypeId::kTimestamp),
              HasSubstr("out of range"));
  EXPECT_THAT(Read(Logical("bytes", "big-decimal"), "0e0201ffffffff0f", TypeId::kNumeric),
              HasSubstr("overflows"));
}

TEST(AvroTest, RefusesToWriteWhatTheSchemaCannotHold) {
  const std::string cents = Logical("bytes", "decimal", kCents);
  EXPECT_THAT(Write(cents, TypeId::kNumeric, "1.005"), HasSubstr("more than 2 decimals"));
  EXPECT_THAT(Write(cents, TypeId::kNumeric, "1000"), HasSubstr("more than 5 digits"));
  EXPECT_THAT(Write(cents, TypeId::kNumeric, "NaN"), HasSubstr("finite"));
  EXPECT_THAT(Write(R"("int")", TypeId::kInt64, "2147483648"), HasSubstr("out of range"));
  EXPECT_THAT(Write(R"("long")", TypeId::kInt64, "NULL"), HasSubstr("does not allow null"));
  EXPECT_THAT(Write(R"("long")", TypeId::kText, "1"), HasSubstr("does not hold text"));
  EXPECT_THAT(Write(kSuit, TypeId::kText, "SPADE"), HasSubstr("no such symbol"));
  EXPECT_THAT(Refusal([] {
                AvroSchemaOf(Fields{{"a b", TypeId::kText}, {"a-b", TypeId::kText}});
              }),
              HasSubstr("would both be named"));
}

TEST(AvroTest, EachMessageIsReadUnderItsWritersSchema) {
  const RegisteredSchema old =
      RecordSchema(R"({"name":"ID","type":"int"},{"name":"x","type":"string"},
                                         {"name":"title","type":"string"})");
  const RegisteredSchema current = RecordSchema(R"({"name":"id","type":"long"},
      {"name":"name","type":"string","aliases":["title"]},
      {"name":"n","type":["long","null"],"default":5})");
  const RegisteredSchema later = RecordSchema(
      R"({"name":"label","type":"string","aliases":["name"]},{"name":"n","type":"int"})");
  const Fields fields = InferAvroFields(current);
  AvroDecoder decoder(fields, AllOf(fields),
                      {.schema = current, .lookup = RegistryOf({old, current, later})});
  EXPECT_EQ(Outcome(decoder, Framed(1, Bytes("0202780261"))), "1|a|5");
  EXPECT_EQ(Outcome(decoder, Framed(2, Bytes("04026202"))), "2|b|NULL");
  EXPECT_EQ(Outcome(decoder, Framed(3, Bytes("026306"))), "NULL|c|3");
  EXPECT_EQ(Outcome(decoder, Framed(4, "")), "broken: the registry has no schema 4");
  EXPECT_THAT(Outcome(decoder, R"({"id":1})"), HasSubstr("ENCODE JSON"));
}

TEST(AvroTest, AnOutageIsNotABadMessageAndAnUnknownIdIsAskedForOnceABatch) {
  int calls = 0;
  const auto lookup = [&](int32_t id) -> std::optional<RegisteredSchema> {
    if (++calls == 1) throw SqlError(SqlState::kDataException, "down");
    return id == 1 ? std::optional(RecordOfOne(R"("long")")) : std::nullopt;
  };
  const Fields fields = {{"v", TypeId::kInt64}};
  AvroDecoder decoder(fields, AllOf(fields), {.lookup = lookup});
  EXPECT_THROW(decoder.Add(Framed(1, "\x02")), SqlError);
  EXPECT_NE(decoder.Add(Framed(2, "\x02")), nullptr);
  EXPECT_NE(decoder.Add(Framed(2, "\x02")), nullptr);
  EXPECT_EQ(Outcome(decoder, Framed(1, "\x02")), "1");
  EXPECT_EQ(calls, 3);
  EXPECT_NE(decoder.Add(Framed(2, "\x02")), nullptr);
  EXPECT_EQ(calls, 4);
}

TEST(AvroTest, ResolvesReferences) {
  RegisteredSchema schema = RecordOfOne(R"("cards.Hand")");
  EXPECT_THAT(Refusal([&] { InferAvroFields(schema); }),
              HasSubstr(R"("cards.Hand" is not defined)"));
  schema.references = {
      {"cards.Suit", R"({"type":"enum","name":"cards.Suit","symbols":["HEART","CLUB"]})"},
      {"cards.Hand", R"({"type":"record","name":"Hand","namespace":"cards",
                         "fields":[{"name":"trump","type":"Suit"}]})"}};
  const Fields fields = InferAvroFields(schema);
  AvroDecoder decoder(fields, AllOf(fields), {.lookup = RegistryOf({schema})});
  EXPECT_EQ(Outcome(decoder, Framed(1, "\x02")), "(CLUB)");
}

TEST(AvroTest, NamesWhatIsWrongWithAMessage) {
  const auto cause = [](std::string_view schema, const std::string& hex) {
    std::string outcome = Read(schema, hex, TypeId::kJsonb);
    EXPECT_THAT(outcome, StartsWith("broken"));
    return outcome;
  };
  EXPECT_THAT(cause(R"("long")", "0202"), HasSubstr("1 bytes follow"));
  EXPECT_THAT(cause(R"("long")", "ffffffffffffffffff02"), HasSubstr("more than 64 bits"));
  EXPECT_THAT(cause(R"("int")", "8080808010"), HasSubstr("more than 32 bits"));
  EXPECT_THAT(cause(R"("boolean")", "02"), HasSubstr("neither 0 nor 1"));
  EXPECT_THAT(cause(R"("string")", "01"), HasSubstr("negative"));
  EXPECT_THAT(cause(R"("string")", "02ff"), HasSubstr("UTF-8"));
  EXPECT_THAT(cause(R"("string")", "00000000010261"), HasSubstr("schema.registry"));
  EXPECT_THAT(cause(kSuit, "04"), HasSubstr("no symbol 2"));
  EXPECT_THAT(cause(R"(["null","int"])", "04"), HasSubstr("no branch 2"));
  EXPECT_THAT(cause(kLongs, "01040200"), HasSubstr("size"));
  EXPECT_THAT(cause(R"({"type":"array","items":"null"})", "feffffffffffffff7f00"),
              HasSubstr("more values"));
  AvroDecoder decoder({}, {}, {.schema = RecordOfOne(kLongs)});
  EXPECT_THAT(Outcome(decoder, std::string(65 << 20, 'a')), HasSubstr("larger than 64 MB"));
  std::string deep;
  for (int i = 0; i < 500; ++i) deep += "02";
  EXPECT_THAT(cause(kList, deep + "00"), HasSubstr("nested more than 500"));
  EXPECT_THAT(Read(kList, deep.substr(2) + "00", TypeId::kJsonb), StartsWith(R"({"next")"));
}

TEST(AvroTest, NamesWhatIsWrongWithASchema) {
  const auto cause = [](const std::string& text) {
    return Refusal([&] { InferAvroFields({.text = text}); });
  };
  EXPECT_THAT(cause("{"), HasSubstr("not JSON"));
  EXPECT_THAT(cause(R"(["int","int"])"), HasSubstr("twice"));
  EXPECT_THAT(cause(R"({"type":"fixed","name":"F"})"), HasSubstr("size"));
  EXPECT_THAT(cause(std::string(300, '[') + std::string(300, ']')), HasSubstr("nested more than"));
  EXPECT_THAT(cause(std::string(9 << 20, ' ')), HasSubstr("larger than 8 MB"));

  std::string doubling = R"("int")";
  for (int i = 1; i < 30; ++i) {
    doubling = fmt::format(R"({{"type":"record","name":"T{}","fields":[
        {{"name":"a","type":{}}},{{"name":"b","type":"{}"}}]}})",
                           i, doubling, i == 1 ? "int" : fmt::format("T{}", i - 1));
  }
  EXPECT_THAT(cause(doubling), HasSubstr("more than 100000 fields"));
}

TEST(AvroTest, SurvivesTruncationAndDamage) {
  Fields fields;
  Batch row = {.weights = {1}};
  for (const auto& [type, text] : CommonRoundTrips()) {
    fields.push_back({fmt::format("c{}", fields.size()), type});
    row.columns.push_back(RowOf(type, text).columns[0]);
  }
  std::string message;
  AvroEncoder(fields).Encode(row, 0, message);
  const AvroOptions options = {.schema = RegisteredSchema{.text = AvroSchemaOf(fields)}};
  AvroDecoder all_columns(fields, AllOf(fields), options);
  AvroDecoder no_columns(fields, {}, options);
  for (size_t size = 0; size < message.size(); ++size)
    EXPECT_THAT(Outcome(all_columns, message.substr(0, size)), StartsWith("broken"));
  ExpectToSurviveDamage(all_columns, no_columns, message);
}

}  // namespace
}  // namespace freshet::decoded
