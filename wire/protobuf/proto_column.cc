#include "wire/protobuf/proto_column.h"

#include <fmt/core.h>

#include <iterator>
#include <limits>

#include "sql/types/byte_strings.h"
#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "sql/types/text_format.h"
#include "sql/types/time_of_day.h"
#include "sql/types/utf8.h"
#include "wire/protobuf/field_matching.h"

namespace freshet {
namespace {

using Way = ProtoBinding::Way;

// What is converted only to be copied is waste past this.
constexpr size_t kKeptWasteBytes = size_t{64} << 10;

constexpr size_t kShownScalarBytes = 80;

bool IsJsonType(TypeId id) { return id == TypeId::kJson || id == TypeId::kJsonb; }

Way ScalarWay(const ProtoField& field, Type type) {
  const TypeId id = type.id;
  switch (field.kind) {
    case ProtoKind::kInt64:
    case ProtoKind::kSfixed64:
      return id == TypeId::kInt64 ? Way::kBits64 : Way::kScalar;
    case ProtoKind::kInt32:
    case ProtoKind::kSfixed32:
      if (id == TypeId::kInt64) return Way::kWidened;
      return id == TypeId::kInt32 ? Way::kBits32 : Way::kScalar;
    case ProtoKind::kDouble:
      return id == TypeId::kFloat64 ? Way::kBits64 : Way::kScalar;
    case ProtoKind::kFloat:
      return id == TypeId::kFloat32 ? Way::kBits32 : Way::kScalar;
    case ProtoKind::kBool:
      return id == TypeId::kBool ? Way::kBool : Way::kScalar;
    case ProtoKind::kString:
      return type == TypeId::kText || type == TypeId::kVarchar ? Way::kText : Way::kScalar;
    default:
      const bool is_instant = field.meaning() == ProtoMeaning::kTimestamp;
      return is_instant && IsAnyTimestamp(id) ? Way::kTimestamp : Way::kScalar;
  }
}

// For one value of the field, even if it is repeated.
ProtoBinding BindOne(const ProtoField& field, Type type) {
  ProtoBinding binding = {.way = Way::kJson, .field = &field};
  if (MeansJson(field.meaning())) return binding;
  if (type.id == TypeId::kArray) {
    binding.way = Way::kArrayOfOne;
    binding.parts.push_back(BindOne(field, ElementType(type)));
  } else if (type.id == TypeId::kRecord && field.message != nullptr) {
    binding.way = Way::kRecord;
    const std::vector<MessageField> columns = RecordColumns(type);
    const auto places = MatchProtoFields(*field.message, columns);
    binding.parts.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i)
      binding.parts.push_back(BindProtoField(*field.message, places[i], columns[i].type));
  } else if (HoldsScalars(field)) {
    // Protobuf has no type for JSON, so a string holds its text.
    const bool is_string = ScalarKindOf(field) == ProtoScalar::Kind::kText;
    if (is_string || !IsJsonType(type.id)) binding.way = ScalarWay(field, type);
  }
  return binding;
}

ProtoBinding BindAll(const ProtoField& field, Type type) {
  ProtoBinding binding = {.way = Way::kJsonOfAll, .field = &field};
  if (type.id == TypeId::kArray) {
    binding.way = Way::kArray;
    binding.parts.push_back(BindOne(field, ElementType(type)));
  } else if (type.id == TypeId::kMap && field.holds_entries()) {
    binding.way = Way::kMap;
    binding.parts.push_back(BindProtoField(*field.message, 0, MapKeyType(type)));
    binding.parts.push_back(BindProtoField(*field.message, 1, MapValueType(type)));
  }
  return binding;
}

}  // namespace

ProtoBinding BindProtoField(const ProtoMessage& message, std::optional<uint32_t> place, Type type) {
  if (!place) return {};
  const ProtoField& field = message.fields[*place];
  ProtoBinding binding = field.repeated ? BindAll(field, type) : BindOne(field, type);
  binding.is_nullable = field.has_presence;
  binding.place = *place;
  return binding;
}

ProtoColumn::ProtoColumn(Type type, std::optional<TimestampUnit> unit)
    : column_(type, unit), unit_(unit) {
  if (!IsNested(type.id)) return;
  parts_.reserve(PartTypeCount(type));
  for (size_t i = 0; i < PartTypeCount(type); ++i) parts_.emplace_back(PartType(type, i), unit);
}

void ProtoColumn::AppendGathered(const ProtoBinding& binding, FieldValues& values) {
  try {
    switch (binding.way) {
      case Way::kArray:
        return AppendArray(binding, values);
      case Way::kMap:
        return AppendMap(binding, values);
      case Way::kJsonOfAll:
        return AppendJsonb(
            json_reader().ReadAll(*binding.field, values, binding.place, ArenaForJsonb()));
      default:
        return Convert(binding, values.Single(binding.place));
    }
  } catch (const ProtoMisfit&) {
    throw;
  } catch (const SqlError& error) {
    const ProtoField& field = *binding.field;
    throw ProtoMisfit(error,
                      fmt::format("({}{})", field.repeated ? "repeated " : "", field.type_name()),
                      builder().type());
  }
}

void ProtoColumn::AppendArray(const ProtoBinding& binding, const FieldValues& values) {
  cells_.Clear();
  try {
    values.ForEach(binding.place, [&](WireValue element) {
      EmptyPart(0).AppendOne(binding.parts[0], element);
      TakePart(0);
    });
  } catch (ProtoMisfit& misfit) {
    misfit.path.insert(0, fmt::format("[{}]", cells_.size() + 1));
    throw;
  }
  builder().Append(MakeArray(cells_, builder().arena()).bytes);
}

void ProtoColumn::AppendMap(const ProtoBinding& binding, const FieldValues& values) {
  cells_.Clear();
  const ProtoMessage& entry_type = *binding.field->message;
  try {
    values.ForEach(binding.place, [&](WireValue entry) {
      inner_.Read(entry_type, entry.bytes());
      for (size_t kind = 0; kind < 2; ++kind) {
        EmptyPart(kind).Append(binding.parts[kind], inner_);
        TakePart(kind);
      }
    });
  } catch (ProtoMisfit& misfit) {
    misfit.path.insert(0, fmt::format("[{}]", Show(entry_type.fields[0], inner_.Last(0))));
    throw;
  }
  builder().Append(MakeMap(cells_, MapKeyType(builder().type()), builder().arena()).bytes);
}

void ProtoColumn::Convert(const ProtoBinding& binding, WireValue value) {
  try {
    switch (binding.way) {
      case Way::kTimestamp: {
        const Timestamp timestamp = TimestampOfTicks(scalars_.Read(*binding.field, value).ticks);
        const int32_t modifier = builder().type().modifier;
        return builder().Append(modifier < 0 ? timestamp : FitToModifier(timestamp, modifier));
      }
      case Way::kRecord:
        return AppendRecord(binding, value);
      case Way::kJson:
        return AppendJsonb(json_reader().ReadOne(*binding.field, value, ArenaForJsonb()));
      case Way::kArrayOfOne:
        cells_.Clear();
        EmptyPart(0).AppendOne(binding.parts[0], value);
        TakePart(0);
        return builder().Append(MakeArray(cells_, builder().arena()).bytes);
      default:
        return AppendScalar(scalars_.Read(*binding.field, value));
    }
  } catch (const ProtoMisfit&) {
    throw;
  } catch (const SqlError& error) {
    throw ProtoMisfit(error, Show(*binding.field, value), builder().type());
  }
}

void ProtoColumn::AppendRecord(const ProtoBinding& binding, WireValue value) {
  cells_.Clear();
  inner_.Read(*binding.field->message, value.bytes());
  try {
    for (size_t i = 0; i < parts_.size(); ++i) {
      EmptyPart(i).Append(binding.parts[i], inner_);
      TakePart(i);
    }
  } catch (ProtoMisfit& misfit) {
    misfit.path.insert(0, "." + RecordFields(builder().type())[cells_.size()].name);
    throw;
  }
  builder().Append(cells_.Finish(builder().arena()));
}

void ProtoColumn::AppendScalar(const ProtoScalar& value) {
  ColumnBuilder& out = builder();
  const Type type = out.type();
  if (value.kind == ProtoScalar::Kind::kText && type.id != TypeId::kBytea)
    return AppendSpelled(value.bytes);
  switch (type.id) {
    case TypeId::kBool:
      return out.Append(ScalarToBool(value));
    case TypeId::kInt16:
      return AppendInteger<int16_t>(value);
    case TypeId::kInt32:
      return AppendInteger<int32_t>(value);
    case TypeId::kInt64:
      return AppendInteger<int64_t>(value);
    case TypeId::kFloat32:
      return out.Append(ScalarToFloat(value));
    case TypeId::kFloat64:
      return out.Append(ScalarToDouble(value));
    case TypeId::kNumeric:
      return out.Append(
          FitToModifier(ScalarToNumeric(value, out.arena()), type.modifier, out.arena()));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kInterval:
      return AppendTemporal(value);
    case TypeId::kBytea:
      return out.Append(out.arena().Copy(ScalarToBytes(value)));
    case TypeId::kUuid:
      if (ScalarToBytes(value).size() != kUuidBytes) ThrowMisfit("a uuid has 16 bytes");
      return out.Append(out.arena().Copy(value.bytes));
    default:
      return AppendSpelled(ScalarToText(value, scratch_));
  }
}

template <typename Integer>
void ProtoColumn::AppendInteger(const ProtoScalar& value) {
  using Limits = std::numeric_limits<Integer>;
  builder().Append(static_cast<Integer>(ScalarToInteger(value, Limits::min(), Limits::max())));
}

void ProtoColumn::AppendTemporal(const ProtoScalar& value) {
  ColumnBuilder& out = builder();
  const int32_t modifier = out.type().modifier;
  const auto ticks = [&](ProtoScalar::Kind kind) { return ScalarToTicks(value, kind, unit_); };
  switch (out.type().id) {
    case TypeId::kDate:
      return out.Append(TimestampToDate(TimestampOfTicks(ticks(ProtoScalar::Kind::kDate))));
    case TypeId::kTime:
      return out.Append(FitToModifier(Time{ticks(ProtoScalar::Kind::kTime).micros()}, modifier));
    case TypeId::kInterval:
      return out.Append(
          FitToModifier(Interval{ticks(ProtoScalar::Kind::kDuration).micros(), 0, 0}, modifier));
    default:
      return out.Append(
          FitToModifier(TimestampOfTicks(ticks(ProtoScalar::Kind::kInstant)), modifier));
  }
}

// Text means what it would in a string of JSON's, but in a JSON column it is the whole value.
void ProtoColumn::AppendSpelled(std::string_view text) {
  if (!IsAsciiWithoutNul(text)) CheckValidText(text);
  ColumnBuilder& out = builder();
  if (out.type() == TypeId::kText) return out.Append(out.arena().Copy(text));
  if (IsJsonType(out.type().id)) return ParseText(text, out);
  quoted_.assign(1, '"').append(text) += '"';
  column_.Append({.kind = JsonValue::Kind::kString, .text = quoted_});
}

void ProtoColumn::AppendJsonb(Jsonb value) {
  if (value.kind() == JsonKind::kNull) return AppendNull();
  if (builder().type().id == TypeId::kJsonb) return builder().Append(value.bytes);
  scratch_.clear();
  freshet::AppendJsonb(value, scratch_);
  JsonValue json = {.kind = JsonValue::Kind::kNested, .text = scratch_};
  if (value.is_scalar()) ScanScalar(scratch_.data(), scratch_.data() + scratch_.size(), json);
  column_.Append(json);
}

ProtoColumn& ProtoColumn::EmptyPart(size_t kind) {
  ColumnBuilder& part = parts_[kind].builder();
  if (part.arena().bytes() > kKeptWasteBytes) part.arena() = Arena();
  part.Truncate(0);
  return parts_[kind];
}

void ProtoColumn::TakePart(size_t kind) {
  ColumnBuilder& part = parts_[kind].builder();
  if (parts_[kind].TakeHasNull()) return cells_.AddNull();
  VisitPhysical(part.type().id, [&]<typename T>(std::type_identity<T>) {
    // An empty extension lies just past the row that was added.
    cells_.AddValue(*std::prev(part.Extend<T>(0).data()));
  });
}

ProtoJsonbReader& ProtoColumn::json_reader() {
  if (json_reader_ == nullptr) json_reader_ = std::make_unique<ProtoJsonbReader>();
  return *json_reader_;
}

Arena& ProtoColumn::ArenaForJsonb() {
  if (builder().type().id == TypeId::kJsonb) return builder().arena();
  if (passing_jsonb_.bytes() > kKeptWasteBytes) passing_jsonb_ = Arena();
  return passing_jsonb_;
}

// The value, or else its type.
std::string ProtoColumn::Show(const ProtoField& field, WireValue value) {
  std::string type_name = fmt::format("({})", field.type_name());
  if (!HoldsScalars(field)) return type_name;
  try {
    const ProtoScalar scalar = scalars_.Read(field, value);
    const std::string_view text = ScalarToText(scalar, scratch_).substr(0, kShownScalarBytes);
    const bool is_string =
        scalar.kind == ProtoScalar::Kind::kText || scalar.kind == ProtoScalar::Kind::kBytes;
    return is_string ? fmt::format("\"{}\"", text) : std::string(text);
  } catch (const SqlError&) {
    return type_name;
  }
}

}  // namespace freshet
