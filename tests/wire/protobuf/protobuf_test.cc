// libprotobuf is the peer here: we read what it writes, and must write the same bytes.
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include "tests/wire/formats/decoded.h"
#include "wire/protobuf/known_files.h"
#include "wire/protobuf/protobuf_decoder.h"
#include "wire/protobuf/protobuf_encoder.h"
#include "wire/protobuf/protobuf_inference.h"

namespace freshet::decoded {
namespace {

namespace pb = google::protobuf;
using testing::HasSubstr;
using testing::StartsWith;

std::string Bytes(const std::string& hex) { return absl::HexStringToBytes(hex); }

pb::FileDescriptorProto ParseFile(const std::string& name, const std::string& text) {
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokenizer(&input, nullptr);
  pb::FileDescriptorProto file;
  EXPECT_TRUE(pb::compiler::Parser().Parse(&tokenizer, &file));
  file.set_name(name);
  return file;
}

// The first message of `schema`, from Protobuf's text format to its bytes.
std::string PeerBytes(const std::string& schema, const std::string& text) {
  const pb::FileDescriptorProto file = ParseFile("peer", schema);
  pb::DescriptorPool pool(pb::DescriptorPool::generated_pool());
  for (const std::string& path : file.dependency()) {
    if (const auto known = KnownProtoFile(path)) pool.BuildFile(ParseFile(path, *known));
  }
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> message(
      factory.GetPrototype(pool.BuildFile(file)->message_type(0))->New());
  EXPECT_TRUE(pb::TextFormat::ParseFromString(text, message.get()));
  return message->SerializeAsString();
}

std::string FileOf(std::string_view fields) {
  return fmt::format(R"(syntax = "proto3";
      import "google/protobuf/duration.proto"; import "google/protobuf/struct.proto";
      import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
      import "google/type/date.proto"; import "google/type/timeofday.proto";
      import "google/type/decimal.proto"; import "confluent/type/decimal.proto";
      message M {{ {} }}
      message Item {{ string sku = 1; int32 n = 2; }}
      message List {{ List next = 1; }}
      enum Suit {{ HEART = 0; CLUB = 1; }})",
                     fields);
}

std::string ReadBytes(const std::string& schema, const Fields& fields, std::string_view message) {
  ProtobufDecoder decoder(fields, AllOf(fields), ProtobufSchema(schema), "", std::nullopt);
  return Outcome(decoder, message);
}

std::string Read(std::string_view fields, const std::string& text, Type type) {
  return ReadBytes(FileOf(fields), {{"v", type}}, PeerBytes(FileOf(fields), text));
}

Fields Infer(const std::string& schema) {
  return InferProtobufFields(ProtobufSchema(schema).Message(""));
}

// Read into the inferred columns, and written again.
std::string Rewritten(const std::string& schema, std::string_view message) {
  const Fields fields = Infer(schema);
  ProtobufDecoder decoder(fields, AllOf(fields), ProtobufSchema(schema), "", std::nullopt);
  EXPECT_EQ(decoder.Add(message), nullptr);
  std::string written;
  ProtobufEncoder(fields, {.schema = ProtobufSchema(schema)}).Encode(decoder.Finish(), 0, written);
  return written;
}

RegisteredSchema Registered(std::string text, std::vector<ReferencedSchema> references = {}) {
  return {
      .kind = SchemaKind::kProtobuf, .text = std::move(text), .references = std::move(references)};
}

TEST(ProtobufTest, InfersReadsAndWritesEachTypeAsThePeerDoes) {
  struct Case {
    std::string_view field_type;
    std::string message;
    Type type;
    std::string_view text;
  };
  const Type item = RecordType({{"sku", TypeId::kText}, {"n", TypeId::kInt32}});
  const Case cases[] = {
      {"bool", "v: true", TypeId::kBool, "t"},
      {"int32", "v: -1", TypeId::kInt32, "-1"},
      {"sint32", "v: -2147483648", TypeId::kInt32, "-2147483648"},
      {"sfixed32", "v: -2", TypeId::kInt32, "-2"},
      {"uint32", "v: 4294967295", TypeId::kInt64, "4294967295"},
      {"fixed32", "v: 4294967295", TypeId::kInt64, "4294967295"},
      {"int64", "v: -9223372036854775808", TypeId::kInt64, "-9223372036854775808"},
      {"sint64", "v: -3", TypeId::kInt64, "-3"},
      {"sfixed64", "v: -4", TypeId::kInt64, "-4"},
      {"uint64", "v: 18446744073709551615", NumericType(20, 0), "18446744073709551615"},
      {"fixed64", "v: 18446744073709551615", NumericType(20, 0), "18446744073709551615"},
      {"float", "v: 0.1", TypeId::kFloat32, "0.1"},
      {"double", "v: -inf", TypeId::kFloat64, "-Infinity"},
      {"string", "v: 'é'", TypeId::kText, "é"},
      {"bytes", R"(v: '\0\377')", TypeId::kBytea, "\\x00ff"},
      {"Suit", "v: CLUB", TypeId::kText, "CLUB"},
      {"Suit", "v: 9", TypeId::kText, "9"},
      {"Suit", "", TypeId::kText, "HEART"},
      {"int64", "", TypeId::kInt64, "0"},
      {"optional int64", "", TypeId::kInt64, "NULL"},
      {"optional int64", "v: 0", TypeId::kInt64, "0"},
      {"repeated sint32", "v: [1, -2]", ArrayType(TypeId::kInt32), "{1,-2}"},
      {"repeated string", "", ArrayType(TypeId::kText), "{}"},
      {"Item", "", item, "NULL"},
      {"repeated Item", "v { sku: 'a' } v { n: 2 }", ArrayType(item), R"x({"(a,0)","(\"\",2)"})x"},
      {"List", "v { next { next {} } }", TypeId::kJsonb, R"({"next": {"next": {}}})"},
      {"google.protobuf.Int64Value", "v {}", TypeId::kInt64, "0"},
      {"google.protobuf.StringValue", "", TypeId::kText, "NULL"},
      {"google.protobuf.Timestamp", "v { seconds: -1 nanos: 1000 }", TypeId::kTimestampTz,
       "1969-12-31 23:59:59.000001+00"},
      {"google.protobuf.Duration", "v { seconds: -1 nanos: -500000000 }", TypeId::kInterval,
       "-00:00:01.5"},
      {"google.protobuf.Struct",
       "v { fields { key: 'A' value { list_value { values { number_value: 1.5 } "
       "values { null_value: NULL_VALUE } } } } }",
       TypeId::kJsonb, R"({"A": [1.5, null]})"},
      {"google.type.Date", "v { year: 2024 month: 2 day: 29 }", TypeId::kDate, "2024-02-29"},
      {"google.type.TimeOfDay", "v { hours: 1 seconds: 3 }", TypeId::kTime, "01:00:03"},
      {"google.type.Decimal", "v { value: '5.50' }", TypeId::kNumeric, "5.50"},
      {"confluent.type.Decimal", R"(v { value: '\200' precision: 3 scale: 2 })", TypeId::kNumeric,
       "-1.28"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(fmt::format("{} {}", each.field_type, each.message));
    const std::string schema = FileOf(fmt::format("{} v = 300;", each.field_type));
    const std::string message = PeerBytes(schema, each.message);
    EXPECT_EQ(Infer(schema).at(0).type, each.type);
    EXPECT_EQ(ReadBytes(schema, {{"v", each.type}}, message), each.text);
    EXPECT_EQ(Rewritten(schema, message), message);
  }
}

TEST(ProtobufTest, ReadsAndWritesMapsOneofsAndGroups) {
  const std::string schema = R"(syntax = "proto2"; message M {
      map<sint32, string> m = 1; oneof o { int32 a = 2; string b = 3; }
      optional group G = 4 { required int32 x = 1; } optional int32 d = 5 [default = 7]; })";
  const std::string message = PeerBytes(schema, "m { key: -1 value: 'x' } b: '' G { x: 1 }");
  EXPECT_EQ(Infer(schema).at(0).type, MapType(TypeId::kInt32, TypeId::kText));
  EXPECT_EQ(Rewritten(schema, message), message);
  Fields fields = Infer(schema);
  fields[0].type = TypeId::kJsonb;
  EXPECT_EQ(ReadBytes(schema, fields, message), R"({"-1": "x"}|NULL||(1)|NULL)");
}

TEST(ProtobufTest, JoinedMessagesMerge) {
  const std::string schema = FileOf(
      "int32 n = 1; Item item = 2; repeated int32 r = 3; oneof o { int32 a = 4; Item b = 5; }");
  const std::string joined = PeerBytes(schema, "n: 1 item { sku: 'a' } r: [1, 2] b { n: 1 }") +
                             PeerBytes(schema, "n: 2 item { n: 3 } a: 4") +
                             Bytes("1803");  // An element that is not packed.
  EXPECT_EQ(ReadBytes(schema, Infer(schema), joined), "2|(a,3)|{1,2,3}|4|NULL");
}

TEST(ProtobufTest, ReadsBackWhatItWritesUnderItsOwnSchema) {
  for (const auto& [type, text] : CommonRoundTrips()) {
    const Fields fields = {{"v", type}};
    std::string message;
    ProtobufEncoder(fields, {.schema_id = 1}).Encode(RowOf(type, text), 0, message);
    const SchemaLookup registry = RegistryOf({Registered(ProtobufSchemaText(fields, "shop.Row"))});
    ProtobufDecoder decoder(fields, AllOf(fields), registry, std::nullopt);
    EXPECT_EQ(Outcome(decoder, message), text);
  }
}

TEST(ProtobufTest, ConvertsOnlyWithoutLoss) {
  EXPECT_EQ(Read("int32 v = 1;", "v: -7", TypeId::kInt64), "-7");
  EXPECT_EQ(Read("Suit v = 1;", "v: CLUB", TypeId::kInt16), "1");
  EXPECT_EQ(Read("string v = 1;", "v: '5.50'", TypeId::kNumeric), "5.50");
  EXPECT_EQ(Read("Item v = 1;", "v { n: 1 }", TypeId::kJsonb), R"({"n": 1, "sku": ""})");
  EXPECT_EQ(Read("confluent.type.Decimal v = 1;", "v {}", TypeId::kNumeric), "0");
  EXPECT_THAT(Read("int64 v = 1;", "v: 1", TypeId::kTimestamp), HasSubstr("timestamp.unit"));
  EXPECT_THAT(Read("int64 v = 1;", "v: 9007199254740993", TypeId::kFloat64), HasSubstr("digits"));
  EXPECT_THAT(Read("uint64 v = 1;", "v: 9223372036854775808", TypeId::kInt64), HasSubstr("range"));
  EXPECT_THAT(Read("bytes v = 1;", R"(v: '\377')", TypeId::kText), StartsWith("misfit"));
  EXPECT_THAT(Read("google.type.Date v = 1;", "v { year: 2023 month: 2 day: 29 }", TypeId::kDate),
              HasSubstr("no such day"));
  EXPECT_THAT(Read("repeated Item v = 1;", "v {} v { n: 32768 }",
                   ArrayType(RecordType({{"n", TypeId::kInt16}}))),
              HasSubstr(R"(value 32768 of field "v[2].n" does not fit type smallint)"));
}

TEST(ProtobufTest, RefusesToWriteWhatTheSchemaCannotHold) {
  const auto cause = [](std::string_view field, Type type, std::string_view text) {
    std::string message;
    std::string refusal = Refusal([&] {
      ProtobufEncoder(Fields{{"v", type}}, {.schema = ProtobufSchema(FileOf(field))})
          .Encode(RowOf(type, text), 0, message);
    });
    EXPECT_EQ(message, "");
    return refusal;
  };
  EXPECT_THAT(cause("uint32 v = 1;", TypeId::kInt64, "-1"), HasSubstr("out of range"));
  EXPECT_THAT(cause("int64 v = 1;", TypeId::kInt64, "NULL"), HasSubstr("its default"));
  EXPECT_THAT(cause("int64 w = 1;", TypeId::kInt64, "1"), HasSubstr("no field for"));
  EXPECT_THAT(cause("Item v = 1;", TypeId::kInt64, "1"), HasSubstr("cannot write type bigint"));
  EXPECT_THAT(cause("Suit v = 1;", TypeId::kText, "SPADE"), HasSubstr("no such value"));
  EXPECT_THAT(cause("repeated int64 v = 1;", ArrayType(TypeId::kInt64), "{1,NULL}"),
              HasSubstr("cannot hold NULL"));
  EXPECT_THAT(cause("google.protobuf.Duration v = 1;", TypeId::kInterval, "1 mon"),
              HasSubstr("month"));
  EXPECT_THAT(Refusal([] {
                ProtobufSchemaText(Fields{{"a = 1; }", TypeId::kText}}, "");
              }),
              HasSubstr("cannot be a name"));
}

TEST(ProtobufTest, EachMessageIsReadUnderItsWritersSchema) {
  const std::string old = FileOf("int32 ID = 1; string dropped = 2;");
  const std::string later = FileOf("string user_name = 1; int64 id = 7;");
  const Fields fields = {{"id", TypeId::kInt64}, {"username", TypeId::kText}};
  const SchemaLookup registry = RegistryOf({Registered(old), Registered(later), {.text = "{}"}});
  ProtobufDecoder decoder(fields, AllOf(fields), registry, std::nullopt);
  EXPECT_EQ(Outcome(decoder, Framed(1, '\0' + PeerBytes(old, "ID: 1 dropped: 'x'"))), "1|NULL");
  EXPECT_EQ(Outcome(decoder, Framed(2, '\0' + PeerBytes(later, "id: 2 user_name: 'a'"))), "2|a");
  EXPECT_EQ(Outcome(decoder, Framed(1, Bytes("0008034801"))), "3|NULL");  // An unknown field.
  EXPECT_THAT(Outcome(decoder, Framed(3, Bytes("00"))), HasSubstr("is for Avro"));
  EXPECT_THAT(Outcome(decoder, Framed(4, Bytes("00"))), HasSubstr("no schema 4"));
  EXPECT_THAT(Outcome(decoder, Framed(1, "")), HasSubstr("indexes"));
  EXPECT_THAT(Outcome(decoder, Framed(1, Bytes("0212"))), HasSubstr("lead to no message"));
}

TEST(ProtobufTest, FramesCountTheMessagesThatTheTextDeclares) {
  constexpr std::string_view kNested = "message A { int32 a = 1; } message B { int32 b = 1; }";
  const std::string implied = FileOf(fmt::format("map<string, int32> m = 1; {}", kNested));
  const std::string spelled = FileOf(fmt::format(
      "repeated MEntry m = 1; message MEntry {{ option map_entry = true; string key = 1; "
      "int32 value = 2; }} {}",
      kNested));
  const std::string descriptor = absl::Base64Escape(ParseFile("m", implied).SerializeAsString());
  const Fields fields = {{"a", TypeId::kInt32}, {"b", TypeId::kInt32}};
  ProtobufDecoder decoder(
      fields, AllOf(fields),
      RegistryOf({Registered(implied), Registered(spelled), Registered(descriptor)}), std::nullopt);
  const std::string second_of_first = Bytes("0400020807");
  EXPECT_EQ(Outcome(decoder, Framed(1, second_of_first)), "NULL|7");
  EXPECT_EQ(Outcome(decoder, Framed(2, second_of_first)), "7|NULL");
  EXPECT_EQ(Outcome(decoder, Framed(3, second_of_first)), "7|NULL");
  EXPECT_EQ(Infer(spelled).at(0).type, MapType(TypeId::kText, TypeId::kInt32));

  std::string message;
  ProtobufEncoder(Fields{fields[1]},
                  {.schema = ProtobufSchema(implied), .message_name = "M.B", .schema_id = 1})
      .Encode(RowOf(TypeId::kInt32, "7"), 0, message);
  EXPECT_EQ(message, Framed(1, second_of_first));
}

TEST(ProtobufTest, ResolvesReferences) {
  const std::string text = R"(syntax = "proto3"; import "hand.proto";
      message M { cards.Hand v = 1 [(some.option) = { a: 1 }]; })";
  EXPECT_THAT(Refusal([&] { Infer(text); }), HasSubstr(R"(imports "hand.proto")"));
  const RegisteredSchema schema = Registered(
      text, {{"suit.proto", R"(syntax = "proto3"; package cards; enum Suit { A = 0; B = 1; })"},
             {"hand.proto", R"(syntax = "proto3"; package cards; import "suit.proto";
                               message Hand { Suit trump = 1; })"}});
  const Fields fields = InferProtobufFields(ProtobufSchema(text, schema.references).Message("M"));
  ProtobufDecoder decoder(fields, AllOf(fields), RegistryOf({schema}), std::nullopt);
  EXPECT_EQ(Outcome(decoder, Framed(1, Bytes("000a020801"))), "(B)");
}

TEST(ProtobufTest, NamesWhatIsWrongWithAMessage) {
  const auto cause = [](std::string_view message) {
    return ReadBytes(FileOf("List v = 1;"), {{"v", TypeId::kJsonb}}, message);
  };
  EXPECT_THAT(cause(Bytes("0a05")), HasSubstr("after 0 of its 5 bytes"));
  EXPECT_THAT(cause(Bytes("0801")), HasSubstr("has wire type VARINT"));
  EXPECT_THAT(cause(Bytes("17")), HasSubstr("unknown wire type 7"));
  EXPECT_THAT(cause(Bytes("10ffffffffffffffffffff01")), HasSubstr("longer than ten bytes"));
  EXPECT_THAT(cause(Framed(1, Bytes("00"))), HasSubstr("schema.registry"));
  EXPECT_THAT(cause(R"({"v":1})"), HasSubstr("ENCODE JSON"));
  EXPECT_THAT(cause(std::string(1000, '\x13')), HasSubstr("nested more than 100"));
  std::string deep;
  for (int i = 0; i < 101; ++i) deep = fmt::format("next {{ {} }}", deep);
  EXPECT_THAT(Read("List v = 1;", fmt::format("v {{ {} }}", deep), TypeId::kJsonb),
              HasSubstr("nested more than 100"));
}

TEST(ProtobufTest, NamesWhatIsWrongWithASchema) {
  const auto cause = [](const std::string& text) { return Refusal([&] { Infer(text); }); };
  EXPECT_THAT(cause(FileOf("int32 v;")), HasSubstr("line 6"));
  EXPECT_THAT(cause(FileOf("Nothing v = 1;")), HasSubstr("not defined"));
  EXPECT_THAT(cause(R"(edition = "2023"; message M {})"), HasSubstr("editions"));
  EXPECT_THAT(cause(std::string(100'000, '{')), HasSubstr("nested more than 30"));
  EXPECT_THAT(cause(std::string(5 << 20, ';')), HasSubstr("larger than 4 MB"));
  const ReferencedSchema loop[] = {{"a", R"(import "a";)"}};
  EXPECT_THAT(Refusal([&] { ProtobufSchema(loop[0].text, loop); }), HasSubstr("imports itself"));
}

TEST(ProtobufTest, SurvivesTruncationAndDamage) {
  Fields fields;
  Batch row = {.weights = {1}};
  for (const auto& [type, text] : CommonRoundTrips()) {
    fields.push_back({fmt::format("c{}", fields.size()), type});
    row.columns.push_back(RowOf(type, text).columns[0]);
  }
  std::string message;
  ProtobufEncoder(fields, {}).Encode(row, 0, message);
  const ProtobufSchema schema(ProtobufSchemaText(fields, ""));
  ProtobufDecoder all_columns(fields, AllOf(fields), schema, "", std::nullopt);
  ProtobufDecoder no_columns(fields, {}, schema, "", std::nullopt);
  for (size_t size = 0; size < message.size(); ++size) {
    const std::string cut = message.substr(0, size);  // Between fields, it is still a message.
    EXPECT_EQ(Outcome(all_columns, cut).starts_with("broken"),
              !pb::UnknownFieldSet().ParseFromString(cut));
  }
  ExpectToSurviveDamage(all_columns, no_columns, message);
}

}  // namespace
}  // namespace freshet::decoded
