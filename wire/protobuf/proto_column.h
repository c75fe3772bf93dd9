// Converts the values of fields to one column's type.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sql/types/cell.h"
#include "sql/types/sql_error.h"
#include "wire/formats/json_column.h"
#include "wire/formats/plain_ascii.h"
#include "wire/protobuf/jsonb_reader.h"
#include "wire/protobuf/scalar_fields.h"

namespace freshet {

// How a column, or a part of one, is read under one writer's schema.
struct ProtoBinding {
  enum class Way : uint8_t {
    kNull,  // The writer has no such field.

    // The common pairs of types, whose values are as good as copied.
    kBits64,
    kBits32,
    kWidened,  // 32 bits with a sign, to 64
    kBool,
    kText,

    kTimestamp,
    kScalar,
    kRecord,
    kJson,  // By way of jsonb, whatever the column's type.
    kArrayOfOne,

    // These take all the values of a repeated field.
    kArray,
    kMap,
    kJsonOfAll,
  };

  Way way = Way::kNull;
  bool is_nullable = true;  // One that the message leaves out is NULL, not a default.
  uint32_t place = 0;       // Of the field in its message.
  const ProtoField* field = nullptr;
  std::vector<ProtoBinding> parts;  // One for each of the type's PartTypeCount.
};

ProtoBinding BindProtoField(const ProtoMessage& message, std::optional<uint32_t> place, Type type);

// A value that does not fit, anywhere in that of a column. The message is the cause.
struct ProtoMisfit : SqlError {
  ProtoMisfit(SqlError cause, std::string shown, Type part_type)
      : SqlError(std::move(cause)), value(std::move(shown)), type(part_type) {}

  std::string value;
  Type type;
  std::string path;  // From the column, as in .items[2].price
};

class ProtoColumn {
 public:
  ProtoColumn(Type type, std::optional<TimestampUnit> unit);

  ColumnBuilder& builder() { return column_.builder(); }

  // Whether a NULL has been added since the last call.
  bool TakeHasNull() { return std::exchange(has_null_, false); }

  // Adds a field of the message that `values` has read. Throws ProtoMisfit, and then has added
  // nothing.
  [[gnu::always_inline]] void Append(const ProtoBinding& binding, FieldValues& values) {
    using enum ProtoBinding::Way;
    if (binding.way == kNull || (binding.is_nullable && !values.Has(binding.place)))
      return AppendNull();
    if (binding.way <= kText) return AppendOne(binding, values.Last(binding.place));
    AppendGathered(binding, values);
  }

 private:
  [[gnu::always_inline]] void AppendOne(const ProtoBinding& binding, WireValue value) {
    using enum ProtoBinding::Way;
    ColumnBuilder& out = builder();
    if (binding.way == kBits64) return AppendBits(value.bits);
    if (binding.way == kText && IsAsciiWithoutNul(value.bytes()))
      return out.Append(out.arena().Copy(value.bytes()));
    if (binding.way == kBits32) return AppendBits(static_cast<uint32_t>(value.bits));
    if (binding.way == kWidened) return out.Append(int64_t{static_cast<int32_t>(value.bits)});
    if (binding.way == kBool) return out.Append(value.bits != 0);
    Convert(binding, value);
  }

  void AppendNull() {
    builder().AppendNull();
    has_null_ = true;
  }

  // The column may hold integers or floats.
  template <typename Bits>
  [[gnu::always_inline]] void AppendBits(Bits bits) {
    std::memcpy(builder().Extend<Bits>(1).data(), &bits, sizeof bits);
  }

  void AppendGathered(const ProtoBinding& binding, FieldValues& values);
  void AppendArray(const ProtoBinding& binding, const FieldValues& values);
  void AppendMap(const ProtoBinding& binding, const FieldValues& values);
  void Convert(const ProtoBinding& binding, WireValue value);
  void AppendRecord(const ProtoBinding& binding, WireValue value);
  void AppendScalar(const ProtoScalar& value);
  template <typename Integer>
  void AppendInteger(const ProtoScalar& value);
  void AppendTemporal(const ProtoScalar& value);
  void AppendSpelled(std::string_view text);
  void AppendJsonb(Jsonb value);

  // Where a part is converted, and then the step that takes it from there to `cells_`.
  ProtoColumn& EmptyPart(size_t kind);
  void TakePart(size_t kind);

  ProtoJsonbReader& json_reader();
  Arena& ArenaForJsonb();
  std::string Show(const ProtoField& field, WireValue value);

  JsonColumn column_;  // It also converts text, and what is read as JSON.
  std::optional<TimestampUnit> unit_;
  bool has_null_ = false;
  ScalarFieldReader scalars_;
  std::unique_ptr<ProtoJsonbReader> json_reader_;
  std::vector<ProtoColumn> parts_;  // One for each of the type's PartTypeCount.

  // Kept only to reuse their memory.
  FieldValues inner_;
  CellListBuilder cells_;
  Arena passing_jsonb_;
  std::string scratch_;
  std::string quoted_;
};

}  // namespace freshet
