// What the tests of the encodings with schemas share: rows as text, and damaged messages.
#pragma once

#include <gtest/gtest.h>

#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/batch.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"

namespace freshet::decoded {

using Fields = std::vector<MessageField>;

inline std::vector<uint32_t> AllOf(const Fields& fields) {
  std::vector<uint32_t> wanted(fields.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  return wanted;
}

// "id bigint, name text"
inline std::string Spell(const Fields& fields) {
  std::string text;
  for (const MessageField& field : fields)
    text += (text.empty() ? "" : ", ") + field.name + " " + TypeName(field.type);
  return text;
}

// What became of one message: "1|a|NULL", "misfit: why" or "broken: why".
template <typename Decoder>
std::string Outcome(Decoder& decoder, std::string_view message) {
  // Without a terminator behind it, a read past the end shows under a sanitizer.
  const std::vector<char> bytes(message.begin(), message.end());
  const DecodeFault* fault = decoder.Add({bytes.data(), bytes.size()});
  const Batch batch = decoder.Finish();
  const bool broken = fault != nullptr && fault->misfit_columns.empty();
  EXPECT_EQ(batch.size(), broken ? 0 : 1);
  for (const Column& column : batch.columns) EXPECT_EQ(column.size(), batch.size());
  if (fault != nullptr) return (broken ? "broken: " : "misfit: ") + fault->message;

  std::string row;
  for (const Column& column : batch.columns) {
    if (&column != batch.columns.data()) row += '|';
    if (column.IsNull(0)) {
      row += "NULL";
    } else {
      AppendText(column, 0, row);
    }
  }
  return row;
}

// A row of one column.
inline Batch RowOf(Type type, std::string_view text) {
  ColumnBuilder builder(type);
  if (text == "NULL") {
    builder.AppendNull();
  } else {
    ParseText(text, builder);
  }
  return {.columns = {builder.Finish()}, .weights = {1}};
}

// The message of the SqlError that `action` throws.
template <typename Action>
std::string Refusal(Action action) {
  try {
    action();
  } catch (const SqlError& error) {
    return error.message();
  }
  return "no error";
}

inline std::string Framed(int32_t id, std::string_view payload) {
  std::string message;
  AppendSchemaId(id, message);
  return message.append(payload);
}

// Ids count from 1.
inline SchemaLookup RegistryOf(std::vector<RegisteredSchema> schemas) {
  return [schemas = std::move(schemas)](int32_t id) -> std::optional<RegisteredSchema> {
    if (id < 1 || id > std::ssize(schemas)) return std::nullopt;
    return schemas[id - 1];
  };
}

// Whether a message is broken must not depend on the columns wanted, and none may leave a trace.
template <typename Decoder>
void ExpectToSurviveDamage(Decoder& all_columns, Decoder& no_columns, const std::string& message) {
  const std::string intact = Outcome(all_columns, message);
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string damaged = message;
    for (int i = 0; i <= round % 3; ++i)
      damaged[random() % damaged.size()] = static_cast<char>(random());
    ASSERT_EQ(Outcome(all_columns, damaged).starts_with("broken"),
              Outcome(no_columns, damaged).starts_with("broken"))
        << "round " << round;
    ASSERT_EQ(Outcome(all_columns, message), intact) << "round " << round;
  }
}

// Values that both encodings write, under a schema of their own making, and read back unchanged.
struct RoundTrip {
  Type type;
  std::string_view text;
};

inline std::vector<RoundTrip> CommonRoundTrips() {
  const Type item = RecordType({{"sku", TypeId::kText}, {"units", ArrayType(TypeId::kInt16)}});
  return {
      {TypeId::kBool, "f"},
      {TypeId::kInt16, "-32768"},
      {TypeId::kInt32, "-2147483648"},
      {TypeId::kInt64, "-9223372036854775808"},
      {TypeId::kInt64, "0"},
      {TypeId::kInt64, "NULL"},
      {TypeId::kFloat32, "0.1"},
      {TypeId::kFloat64, "-0"},
      {TypeId::kFloat64, "NaN"},
      {TypeId::kNumeric, "5.50"},
      {TypeId::kNumeric, "0.00"},
      {TypeId::kNumeric, "-170141183460469231731687303715884105728"},
      {TypeId::kNumeric, "-123456789012345678901234567890123456789012345.678"},
      {NumericType(5, 2), "-1.28"},
      {NumericType(5, -2), "1200"},
      {TypeId::kText, ""},
      {TypeId::kText, "naïve \"q\" \\ 😀"},
      {VarcharType(3), "abc"},
      {CharType(3), "a  "},
      {TypeId::kBytea, "\\x00ff"},
      {TypeId::kUuid, "123e4567-e89b-12d3-a456-426614174000"},
      {TypeId::kDate, "1969-12-31"},
      {TypeId::kTime, "23:59:59.999999"},
      {TypeId::kTimestamp, "1969-12-31 23:59:59.999999"},
      {TypeId::kTimestampTz, "2024-03-01 10:00:00.5+00"},
      {TypeId::kInterval, "-00:00:01.5"},
      {TypeId::kJsonb, R"({"A": [1.50, null]})"},
      {TypeId::kJson, R"({"a" : 1})"},
      {ArrayType(TypeId::kInt64), "{}"},
      {ArrayType(TypeId::kText), R"({a,"","b c"})"},
      {ArrayType(item), R"x({"(a,\"{1,-2}\")","(,{})"})x"},
      {item, "NULL"},
  };
}

}  // namespace freshet::decoded
