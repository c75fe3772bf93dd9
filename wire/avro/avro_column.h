// Converts Avro's values to one column's type: by Avro's promotions, or in any way that loses
// nothing.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "wire/avro/avro_input.h"
#include "wire/formats/text_column.h"

namespace freshet {

class AvroNested;

class AvroColumn {
 public:
  // `original` is the column's type in the schema that it was made from, or null.
  AvroColumn(Type type, std::optional<TimestampUnit> unit, const AvroNode* original);
  AvroColumn(AvroColumn&& other) noexcept;
  ~AvroColumn();

  ColumnBuilder& builder() { return text_column_.builder(); }

  // Throws SqlError if the value does not fit, and then has added nothing.
  void Append(const AvroValue& value) {
    ColumnBuilder& out = builder();
    const TypeId type = out.type().id;
    if (value.kind == AvroKind::kLong && type == TypeId::kInt64) {
      out.Append(value.integer);
    } else if (value.kind == AvroKind::kString && type == TypeId::kText && !value.has_nul) {
      out.Append(out.arena().Copy(value.bytes));
    } else {
      Convert(value);
    }
  }

  // To be called before a schema whose values were appended is destroyed.
  void ForgetSchemas();

 private:
  void Convert(const AvroValue& value);
  bool ConvertDirectly(const AvroValue& value);
  template <typename Integer>
  bool AppendInteger(const AvroValue& value);
  template <typename Float>
  bool AppendFloat(const AvroValue& value);
  bool AppendDecimal(const AvroValue& value);
  bool AppendTimestamp(const AvroValue& value);
  void AppendJson(const AvroValue& value);

  template <typename T>
  bool Put(T value) {
    builder().Append(value);
    return true;
  }

  // Lasts until the next call.
  std::string_view TextOf(const AvroValue& value);

  TextColumn text_column_;
  std::optional<TimestampUnit> unit_;
  std::unique_ptr<AvroNested> nested_;  // For an array, record or map.
  std::string text_;
};

}  // namespace freshet
