#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/wire/formats/decoded.h"
#include "wire/avro/avro_decoder.h"
#include "wire/avro/avro_encoder.h"
#include "wire/ksql/delimited.h"
#include "wire/ksql/json_records.h"
#include "wire/ksql/schema_texts.h"
#include "wire/ksql/schema_types.h"
#include "wire/protobuf/protobuf_decoder.h"
#include "wire/protobuf/protobuf_encoder.h"

namespace freshet {
namespace {

using decoded::AllOf;
using decoded::Fields;
using decoded::Outcome;
using testing::HasSubstr;
using testing::StartsWith;

const Type kPlace = RecordType({{"CITY", TypeId::kText}, {"ZIP", TypeId::kInt32}});

// What the encoder writes for what the decoder has read, or "broken: why".
std::string Rewritten(auto& decoder, auto& encoder, std::string_view message) {
  if (const DecodeFault* fault = decoder.Add(message)) return "broken: " + fault->message;
  std::string written;
  encoder.Encode(decoder.Finish(), 0, written);
  return written;
}

std::string ThroughJson(const Fields& fields, std::string_view message, bool is_wrapped = true) {
  KsqlJsonDecoder decoder(fields, AllOf(fields), is_wrapped);
  KsqlJsonEncoder encoder(fields, is_wrapped);
  return Rewritten(decoder, encoder, message);
}

struct Conversion {
  Type type;
  std::string_view read;
  std::string_view written;
};

TEST(KsqlJsonTest, ConvertsValuesBareAndWrapped) {
  const Conversion conversions[] = {
      {TypeId::kInt32, "-7.9", "-7"},
      {TypeId::kInt32, R"("+12")", "12"},
      {TypeId::kInt64, "-9223372036854775808", "-9223372036854775808"},
      {TypeId::kInt64, " 2e3 ", "2000"},
      {TypeId::kFloat64, "25000000", "2.5E7"},
      {TypeId::kFloat64, R"("-Infinity")", R"("-Infinity")"},
      {NumericType(12, 9), "1e-9", "0.000000001"},
      {NumericType(4, 2), R"("3.500")", "3.50"},
      {TypeId::kNumeric, "3.500", "3.500"},
      {TypeId::kText, "8.10", R"("8.10")"},
      {TypeId::kText, "2.0e9", R"("2.0E+9")"},
      {TypeId::kText, R"(["a", null, [true], {"b": 1.0}])", R"("[a, null, [true], {\"b\":1.0}]")"},
      {TypeId::kText, R"("\u00e9\n😀")", R"("é\n\uD83D\uDE00")"},
      {TypeId::kBytea, R"("AP8")", R"("AP8=")"},
      {TypeId::kBytea, R"("")", R"("")"},
      {TypeId::kDate, R"("1969-12-30")", "-2"},
      {TypeId::kTime, R"("00:01:00.2509")", "60250"},
      {TypeId::kTimestamp, R"("1970-01-01T01:00:00.0019+01:00")", "1"},
      {TypeId::kTimestamp, "-1", "-1"},
      {ArrayType(ArrayType(TypeId::kInt32)), "[[1],[],null,[2,3]]", "[[1],[],null,[2,3]]"},
      {MapType(TypeId::kText, TypeId::kBool), R"([{"key":"k","value":true}])", R"({"k":true})"},
      {kPlace, R"({"zip":"75","other":[]})", R"({"CITY":null,"ZIP":75})"},
  };
  for (const auto& [type, read, written] : conversions) {
    EXPECT_EQ(ThroughJson({{"X", type}}, read, /*is_wrapped=*/false), written);
    EXPECT_EQ(ThroughJson({{"X", type}}, "{\"x\":" + std::string(read) + "}"),
              "{\"X\":" + std::string(written) + "}");
  }
}

TEST(KsqlJsonTest, AValueThatDoesNotFitBreaksItsMessageEvenIfUnwanted) {
  const std::pair<Type, std::string> misfits[] = {
      {TypeId::kBool, R"("true")"},     {TypeId::kInt32, "2147483648"},
      {TypeId::kInt32, R"("1.5")"},     {TypeId::kInt64, "true"},
      {NumericType(4, 2), "1.005"},     {NumericType(4, 2), "100"},
      {TypeId::kBytea, "12"},           {TypeId::kTime, "86400000"},
      {TypeId::kTime, R"("10:00+02")"}, {TypeId::kDate, R"("01/02/2024")"},
      {TypeId::kTimestamp, R"("now")"}, {TypeId::kText, R"("\u0000")"},
      {kPlace, R"({"ZIP":{}})"},        {ArrayType(TypeId::kInt32), "1"},
  };
  for (const auto& [type, value] : misfits) {
    const Fields fields = {{"ID", TypeId::kText}, {"X", type}};
    KsqlJsonDecoder decoder(fields, std::vector<uint32_t>{0}, /*is_wrapped=*/true);
    EXPECT_THAT(Outcome(decoder, R"({"id":"a","x":)" + value + "}"), StartsWith("broken: value"))
        << value;
    EXPECT_EQ(Outcome(decoder, R"({"id":"b","x":null})"), "b");
  }
}

TEST(KsqlJsonTest, ANameMatchesExactlyOrElseInUpperCase) {
  const Fields fields = {{"id", TypeId::kInt32}, {"ID", TypeId::kInt32}, {"É", TypeId::kInt32}};
  EXPECT_EQ(ThroughJson(fields, R"({"id":1,"é":2})"), R"({"id":1,"ID":1,"É":2})");
  EXPECT_EQ(ThroughJson(fields, R"({"ID":1,"Id":2})"), R"({"id":null,"ID":1,"É":null})");
}

TEST(KsqlJsonTest, SurvivesDamage) {
  const Fields fields = {{"A", TypeId::kText}, {"B", TypeId::kInt64}, {"C", kPlace}};
  for (const std::string message : {R"({"a":"x\ty","b":12})", R"({"a":[1.5],"c":{"zip":3}})"}) {
    KsqlJsonDecoder all(fields, AllOf(fields), /*is_wrapped=*/true);
    KsqlJsonDecoder none(fields, {}, /*is_wrapped=*/true);
    decoded::ExpectToSurviveDamage(all, none, message);
  }
  const Fields bare = {{"A", ArrayType(kPlace)}};
  KsqlJsonDecoder all(bare, AllOf(bare), /*is_wrapped=*/false);
  KsqlJsonDecoder none(bare, {}, /*is_wrapped=*/false);
  decoded::ExpectToSurviveDamage(all, none, R"([{"city":"\u00e9","zip":3},null])");
}

std::string ThroughDelimited(std::string_view message) {
  const Fields fields = {{"A", TypeId::kText}, {"B", TypeId::kText}, {"N", TypeId::kInt32}};
  KsqlDelimitedDecoder decoder(fields, AllOf(fields), ';');
  KsqlDelimitedEncoder encoder(';');
  return Rewritten(decoder, encoder, message);
}

TEST(KsqlDelimitedTest, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(ThroughDelimited(R"("a,b";"c" ;"-1")"), "a,b;c;-1");
  EXPECT_EQ(ThroughDelimited("-a;-a;\r\n"), R"("-a";-a;)");
  EXPECT_EQ(ThroughDelimited("é;#é;"), R"("é";"#é";)");
  EXPECT_EQ(ThroughDelimited(R"(5" nail;"x;""y""";1)"), R"("5"" nail";"x;""y""";1)");
  EXPECT_EQ(ThroughDelimited("a ;\"b\nc\";"), "\"a \";\"b\nc\";");
  EXPECT_EQ(ThroughDelimited(R"("";;)"), ";;");
}

TEST(KsqlDelimitedTest, SaysWhatIsWrong) {
  EXPECT_THAT(ThroughDelimited("a;b"), HasSubstr("2 of 3 values"));
  EXPECT_THAT(ThroughDelimited("a;b;1;"), HasSubstr("more values than the 3"));
  EXPECT_THAT(ThroughDelimited("a;\"b;1"), HasSubstr("never closed"));
  EXPECT_THAT(ThroughDelimited("\"a\"x;b;1"), HasSubstr("after its closing quote"));
  EXPECT_THAT(ThroughDelimited("a;b;1\nc;d;2"), HasSubstr("line break"));
  EXPECT_THAT(ThroughDelimited("a;b;1.0"), HasSubstr("of field \"N\""));
}

const Fields kEveryType = {
    {"B", TypeId::kBool},          {"I", TypeId::kInt32},
    {"D", TypeId::kFloat64},       {"N", NumericType(5, 2)},
    {"Y", TypeId::kBytea},         {"DAY", TypeId::kDate},
    {"AT", TypeId::kTime},         {"TS", TypeId::kTimestamp},
    {"PLACES", ArrayType(kPlace)}, {"M", MapType(TypeId::kText, ArrayType(TypeId::kInt64))}};
constexpr std::string_view kEveryValue =
    R"({"B":true,"I":-3,"D":0.5,"N":-1.20,"Y":"AP8=","DAY":19000,"AT":5,"TS":1700000000123,)"
    R"("PLACES":[{"CITY":"Oslo","ZIP":150}],"M":{"a":[1,2],"b":[]}})";

Type StructOf(const Fields& fields) {
  std::vector<RecordField> members;
  members.reserve(fields.size());
  for (const MessageField& field : fields) members.push_back({field.name, field.type});
  return RecordType(members);
}

std::string RoundTrip(auto& encoder, auto& decoder, std::string_view json) {
  KsqlJsonDecoder from_json(kEveryType, AllOf(kEveryType), /*is_wrapped=*/true);
  KsqlJsonEncoder to_json(kEveryType, /*is_wrapped=*/true);
  return Rewritten(decoder, to_json, Rewritten(from_json, encoder, json));
}

TEST(KsqlSchemaTest, AvroHoldsEveryType) {
  const RegisteredSchema schema{.text = KsqlAvroSchema(StructOf(kEveryType), "shop.Order")};
  EXPECT_EQ(InferKsqlType(schema, "", /*keeps_case=*/true), StructOf(kEveryType));
  AvroEncoder encoder(kEveryType, {schema});
  AvroDecoder decoder(kEveryType, AllOf(kEveryType), {.schema = schema});
  EXPECT_EQ(RoundTrip(encoder, decoder, kEveryValue), kEveryValue);
  EXPECT_EQ(RoundTrip(encoder, decoder, "{}"), ThroughJson(kEveryType, "{}"));
}

TEST(KsqlSchemaTest, ProtobufReadsNullScalarsAsDefaults) {
  const ProtobufSchema schema(KsqlProtobufSchema(StructOf(kEveryType), ""));
  ProtobufEncoder encoder(kEveryType, {.schema = schema, .nulls_are_defaults = true});
  ProtobufDecoder decoder(kEveryType, AllOf(kEveryType), schema, "ConnectDefault1", std::nullopt);
  EXPECT_EQ(RoundTrip(encoder, decoder, kEveryValue), kEveryValue);
  EXPECT_EQ(RoundTrip(encoder, decoder, R"({"M":{"a":null}})"),
            R"({"B":false,"I":0,"D":0.0,"N":null,"Y":"","DAY":null,"AT":null,"TS":null,)"
            R"("PLACES":[],"M":{"a":[]}})");
}

TEST(KsqlSchemaTest, JsonSchemaNamesEveryType) {
  const RegisteredSchema schema{.kind = SchemaKind::kJson,
                                .text = KsqlJsonSchema(StructOf(kEveryType), "Order")};
  EXPECT_EQ(InferKsqlType(schema, "", /*keeps_case=*/true), StructOf(kEveryType));
}

TEST(KsqlSchemaTest, FollowsReferencesButNotInCircles) {
  const auto infer = [](std::string_view target) {
    const std::string text = R"({"properties":{"home":{"$ref":")" + std::string(target) +
                             R"("}},"definitions":{"place":{"type":["object","null"],"properties":{
            "zip":{"connect.index":1,"type":"integer","connect.type":"int16"},
            "city":{"connect.index":0,"enum":["Oslo"]}}}}})";
    return InferKsqlType({.kind = SchemaKind::kJson, .text = text}, "", /*keeps_case=*/false);
  };
  EXPECT_EQ(infer("#/definitions/place"), RecordType({{"HOME", kPlace}}));
  EXPECT_THAT(decoded::Refusal([&] { infer("#"); }), HasSubstr("contains itself"));
  EXPECT_THAT(decoded::Refusal([&] { infer("other.json"); }), HasSubstr("other.json"));
}

}  // namespace
}  // namespace freshet
