#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/copy/record_reader.h"
#include "wire/formats/csv_decoder.h"
#include "wire/formats/csv_encoder.h"
#include "wire/formats/csv_record.h"
#include "wire/formats/inference.h"
#include "wire/formats/json_decoder.h"
#include "wire/formats/json_encoder.h"
#include "wire/formats/single_value.h"

namespace freshet {
namespace text_encodings {
namespace {

using testing::HasSubstr;
using Fields = std::vector<MessageField>;
using Spelled = std::optional<std::string>;  // Nothing for NULL.

std::vector<uint32_t> Every(const Fields& fields) {
  std::vector<uint32_t> all(fields.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::string Shown(const Batch& batch) {
  std::string row;
  for (const Column& column : batch.columns) {
    if (&column != batch.columns.data()) row += '|';
    if (column.IsNull(0)) {
      row += "<null>";
    } else {
      AppendText(column, 0, row);
    }
  }
  return row;
}

template <typename Decoder>
std::string Outcome(Decoder&& decoder, std::string_view message) {
  const DecodeFault* fault = decoder.Add(message);
  const bool is_broken = fault != nullptr && fault->misfit_columns.empty();
  const Batch batch = decoder.Finish();
  EXPECT_EQ(batch.size(), is_broken ? 0 : 1);
  if (fault == nullptr) return Shown(batch);
  return (is_broken ? "broken: " : "misfit: ") + fault->message;
}

Batch RowOf(const Fields& fields, const std::vector<Spelled>& values) {
  Batch batch;
  batch.weights = {1};
  batch.columns.reserve(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    ColumnBuilder builder(fields[i].type);
    if (const Spelled& value = values[i]) {
      ParseText(*value, builder);
    } else {
      builder.AppendNull();
    }
    batch.columns.push_back(builder.Finish());
  }
  return batch;
}

template <typename Encoder>
std::string Written(Encoder&& encoder, const Batch& row) {
  std::string message = ">";
  encoder.Encode(row, 0, message);
  return message.substr(1);
}

template <typename Call>
std::string ErrorOf(const Call& call) {
  try {
    call();
  } catch (const SqlError& error) {
    return error.message();
  }
  return "no error";
}

std::vector<std::pair<Type, std::vector<std::string>>> Extremes() {
  const Type point = RecordType({{"x", TypeId::kFloat64}, {"Tags", ArrayType(TypeId::kBytea)}});
  return {
      {TypeId::kBool, {"t", "f"}},
      {TypeId::kInt16, {"-32768"}},
      {TypeId::kInt32, {"2147483647"}},
      {TypeId::kInt64, {"-9223372036854775808", "0"}},
      {TypeId::kFloat32, {"1.17549435e-38", "NaN", "-0", "0.1"}},
      {TypeId::kFloat64, {"5e-324", "1.7976931348623157e308", "-Infinity", "-0", "1e15"}},
      {TypeId::kNumeric, {"5.50", "NaN", "Infinity", "-123456789012345678901234567890.000000001"}},
      {TypeId::kText,
       {"", " a ", "NULL", "\\.", "a,\"b\"\r\n;\t\\", "\"", "é😀\x01", "\xef\xbb\xbfx", "x\r"}},
      {VarcharType(3), {"ab "}},
      {CharType(4), {"ab", ""}},
      {TypeId::kDate, {"2024-02-29", "0044-03-15 BC", "infinity", "12345-01-01"}},
      {TypeId::kTimestamp, {"2024-03-01 12:30:15.000001", "0001-01-01 00:00 BC", "-infinity"}},
      {TypeId::kTimestampTz, {"2024-03-01 12:30:15.5+05:30", "0044-03-15 12:00Z BC", "infinity"}},
      {TypeId::kTime, {"24:00:00", "00:00:00.000001"}},
      {TypeId::kInterval, {"0", "-1 year +2 days -00:00:01.5", "3 days"}},
      {EnumType({"", "sad", "true"}, {.name = "mood"}), {"", "sad", "true"}},
      {TypeId::kBytea, {"\\x", "\\x00ff0a2c22"}},
      {TypeId::kUuid, {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
      {TypeId::kInet, {"10.0.0.1/8", "::1"}},
      {TypeId::kOid, {"4294967295"}},
      {TypeId::kJson, {R"({"b": 1,  "b": [2.50]})", R"("a\nb")"}},
      {TypeId::kJsonb, {R"({"B": null, "a": [1e3]})", R"("{}")", "5.50", "true"}},
      {ArrayType(TypeId::kInt32), {"{}", "{{1,NULL},{3,4}}"}},
      {ArrayType(TypeId::kText), {R"({"NULL",NULL,"","a\"b"})"}},
      {ArrayType(TypeId::kJsonb), {R"({"[1]","{}"})"}},
      {ArrayType(TypeId::kTimestampTz), {R"({"2024-03-01 00:00Z",infinity})"}},
      {point, {"(,)", R"x((NaN,"{""\\\\x00""}"))x"}},
      {ArrayType(point), {R"x({"(1.5,)",NULL})x"}},
  };
}

TEST(TextEncodingsTest, EveryTypeComesBackExactly) {
  for (const auto& [type, spellings] : Extremes()) {
    const Fields one = {{"v", type}};
    const Fields three = {{"a \"1\"", type}, {"b", type}, {"B", type}};
    for (const std::string& spelling : spellings) {
      SCOPED_TRACE(TypeName(type) + " " + spelling);
      const Batch row = RowOf(three, {spelling, std::nullopt, spelling});
      EXPECT_EQ(Outcome(JsonDecoder(three, Every(three), {}), Written(JsonEncoder(three), row)),
                Shown(row));
      for (const CsvOptions& csv :
           {CsvOptions{}, {.delimiter = ';', .quote = '\'', .null = "NULL"}}) {
        EXPECT_EQ(
            Outcome(CsvDecoder(three, Every(three), csv), Written(CsvEncoder(three, csv), row)),
            Shown(row));
      }
      const Batch value = RowOf(one, {spelling});
      EXPECT_EQ(Outcome(TextDecoder(one, Every(one)), Written(TextEncoder(one), value)),
                Shown(value));
    }
  }
}

TEST(TextEncodingsTest, JsonIsWrittenAsOtherReadersExpect) {
  const Fields fields = {{"at", TypeId::kTimestampTz},
                         {"raw", TypeId::kBytea},
                         {"n", TypeId::kNumeric},
                         {"m", MapType(TypeId::kInt32, MapType(TypeId::kBytea, TypeId::kBool))}};
  const std::string message =
      R"({"at":"2024-03-01T07:00:15.5Z","raw":"AP8=","n":5.50,"m":{"1":{"AA==":true},"2":null}})";
  JsonDecoder decoder(fields, Every(fields), {});
  ASSERT_EQ(decoder.Add(message), nullptr);
  EXPECT_EQ(Written(JsonEncoder(fields), decoder.Finish()), message);

  const Fields keyed = {{"m", MapType(ArrayType(TypeId::kInt32), TypeId::kText)}};
  EXPECT_THAT(ErrorOf([&] { return JsonEncoder(keyed); }), HasSubstr("keys of type integer[]"));
}

TEST(TextEncodingsTest, WholeMessagesAreOneColumn) {
  const Fields raw = {{"raw", TypeId::kBytea}};
  const Fields text = {{"line", TypeId::kText}};
  const Fields two = {raw[0], text[0]};
  const std::string bytes("\0\xff\n", 3);
  EXPECT_EQ(Written(BytesEncoder(raw), RowOf(raw, {"\\x00ff0a"})), bytes);
  EXPECT_EQ(Outcome(BytesDecoder(raw, Every(raw)), bytes), "\\x00ff0a");
  EXPECT_THAT(Outcome(TextDecoder(text, Every(text)), "\xff"), HasSubstr("not valid UTF-8"));
  EXPECT_EQ(Outcome(TextDecoder(text, {}), "\xff"), "");
  EXPECT_THAT(ErrorOf([&] { return BytesEncoder(text); }), HasSubstr("of type bytea"));
  EXPECT_THAT(ErrorOf([&] { return TextEncoder(two); }), HasSubstr("exactly one column"));
  EXPECT_THAT(ErrorOf([&] { Written(TextEncoder(text), RowOf(text, {std::nullopt})); }),
              HasSubstr("cannot write NULL"));
}

TEST(TextEncodingsTest, CsvIsReadOrItsFaultIsNamed) {
  const Fields fields = {{"id", TypeId::kInt32, /*not_null=*/true},
                         {"name", TypeId::kText},
                         {"price", TypeId::kNumeric},
                         {"day", TypeId::kDate}};
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"1,a,5.50,2024-03-01\r\n", "1|a|5.50|2024-03-01"},
      {R"("1","","","")", "1||<null>|<null>"},
      {"1.0,, 2 ,", "1|<null>|2|<null>"},
      {R"(1,5" disk,,)", R"(1|5" disk|)"},
      {"1, \"a,\n\"\"b\"\"\" ,,", "1|a,\n\"b\"|"},
      {"1.000,a,,", "misfit: value \"1.000\" of field \"id\""},
      {",a,,", "the column is NOT NULL"},
      {R"(1,a,"5,50",)", "with a decimal point"},
      {"1,a,,01/02/2024", "write dates as YYYY-MM-DD"},
      {"1,caf\xe9,,", "not valid UTF-8"},
      {"1;a;2;", "broken: the record has 1 value, and needs 4; they seem to be separated by semi"},
      {"1,a,5,50,2024-03-01", "must be in quotes"},
      {"1,\"a,,", "broken: invalid CSV: value 2 has a quote that is never closed"},
      {"1,\"a\"b,,", "goes on after its closing quote"},
      {"1,a,,\n2,b,,", "line break outside quotes"},
  };
  for (const auto& [message, expected] : cases)
    EXPECT_THAT(Outcome(CsvDecoder(fields, Every(fields), {}), message), HasSubstr(expected));
}

TEST(TextEncodingsTest, CsvHeadersMatchByName) {
  const Fields fields = {{"order_id", TypeId::kInt32},
                         {"a", TypeId::kText},
                         {"état", TypeId::kText},
                         {"missing", TypeId::kText}};
  const CsvOptions options{.header = {"A", " ÉTAT ", "other", "a", "Order ID"}};
  EXPECT_EQ(Outcome(CsvDecoder(fields, Every(fields), options), "x,y,z,w,7"), "7|w|y|<null>");
}

TEST(TextEncodingsTest, CommonCsvIsCutAlikeInAnyPieces) {
  const std::string text = "a,5\" b\r\n\"x\r\ny\"\"\",\"\r\"\r\\.\n\r\nend\r";
  const std::vector<std::string> expected = {"1:a,5\" b", "2:\"x\r\ny\"\"\",\"\r\"", "5:\\.",
                                             "6:", "7:end"};
  const CopyFormat format = CsvFormat({});
  for (size_t piece = 1; piece <= text.size(); ++piece) {
    RecordReader reader(format, RecordDialect::kCommonCsv);
    std::vector<std::string> records;
    std::string_view rest = std::string_view(text).substr(0, 0);
    for (size_t given = 0; given < text.size(); given += piece) {
      rest = {rest.data(), rest.size() + std::min(piece, text.size() - given)};
      while (const std::optional<std::string_view> record = reader.Next(rest, /*is_last=*/false))
        records.push_back(std::to_string(reader.first_line()) + ":" + std::string(*record));
    }
    EXPECT_EQ(records, expected) << piece;
  }
}

template <typename Infer>
std::string Inferred(const Infer& infer) {
  std::string list;
  const std::string error = ErrorOf([&] {
    for (const MessageField& field : infer())
      list += (list.empty() ? "" : ", ") + field.name + " " + TypeName(field.type);
  });
  return list.empty() ? error : list;
}

TEST(TextEncodingsTest, JsonFieldsAreInferred) {
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{R"({"b":1,"a":true})", "oops", R"({"c":"x","b":9223372036854775807,"a":null})"},
       "b bigint, a boolean, c text"},
      {{R"({"a":1,"b":9223372036854775808,"c":1e3})", R"({"a":1.0})"},
       "a numeric, b numeric, c numeric"},
      {{R"({"a":"2024-03-01","b":"2024-03-01T10:00:00.5","c":"2024-03-01 10:00:00+0530"})"},
       "a date, b timestamp without time zone, c timestamp with time zone"},
      {{R"({"a":"01/02/2024","b":"2024-02-30","c":"2024-03-01T10:00Z","d":"20240301"})",
        R"({"c":"2024-03-01T10:00"})"},
       "a text, b text, c text, d text"},
      {{R"({"a":{},"b":1,"c":null,"d":[1]})", R"({"b":"1","d":1})"},
       "a jsonb, b jsonb, c jsonb, d jsonb"},
      {{R"({"a":[],"b":[1,"x"],"c":[[1]],"d":[],"e":["x"]})", R"({"a":[1,null,2.5],"e":null})"},
       "a numeric[], b jsonb, c jsonb, d jsonb, e text[]"},
      {{R"({"Id":1,"x":1})", R"({"id":1.5,"x":1,"X":"a"})"}, "Id numeric, x bigint, X text"},
      {{"[1]", "{"},
       "could not infer the columns: all 2 records of the sample are broken; the first: message "
       "is not a JSON object"},
      {{"{}"}, "could not infer the columns: the records have no fields"},
      {{}, "could not infer the columns: there are no records yet"},
  };
  for (const auto& entry : cases)
    EXPECT_EQ(Inferred([&] { return InferJsonFields(entry.first); }), entry.second);

  std::vector<std::string> many(kMaxInferredFields + 1);
  for (size_t i = 0; i < many.size(); ++i) many[i] = "{\"k" + std::to_string(i) + "\":1}";
  EXPECT_THAT(Inferred([&] { return InferJsonFields(many); }), HasSubstr("more than 1000 fields"));
}

TEST(TextEncodingsTest, CsvFieldsAreInferred) {
  const CsvOptions options{.header = {"", " zip ", "n", "n", "ok", "day", "code", "none", ""}};
  const std::vector<std::string> records = {"0,10115,1,1,TRUE,2024-03-01,12E3,,", "short",
                                            "1,01067,-2,2.50,false,,1,,"};
  EXPECT_EQ(Inferred([&] { return InferCsvFields(records, options); }),
            "column_1 bigint, zip text, n bigint, n_2 numeric, ok boolean, day date, code text, "
            "none text");
  EXPECT_THAT(Inferred([&] { return InferCsvFields(records, {}); }), HasSubstr("without a header"));
}

}  // namespace
}  // namespace text_encodings
}  // namespace freshet
