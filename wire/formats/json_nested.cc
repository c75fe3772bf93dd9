#include "wire/formats/json_nested.h"

#include <fmt/core.h>

#include <iterator>

#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "wire/formats/java_values.h"

namespace freshet {
namespace {

// A part is copied as soon as it is converted, so what its column keeps past this is waste.
constexpr size_t kKeptPartBytes = size_t{64} << 10;

}  // namespace

JsonValue ScanValid(Json json) {
  const std::string_view text = json.bytes;
  if (text.empty()) return {};
  if (text[0] == '{' || text[0] == '[') return {.kind = JsonValue::Kind::kNested, .text = text};
  JsonValue value;
  ScanScalar(text.data(), text.data() + text.size(), value);
  return value;
}

void EmptyPartBuilder(ColumnBuilder& builder) {
  if (builder.arena().bytes() > kKeptPartBytes) builder.arena() = Arena();
  builder.Truncate(0);
}

void AddOnlyRow(ColumnBuilder& builder, CellListBuilder& cells) {
  if (builder.size() == 0) return cells.AddNull();
  VisitPhysical(builder.type().id, [&]<typename T>(std::type_identity<T>) {
    // An empty extension lies just past the row that was added.
    cells.AddValue(*std::prev(builder.Extend<T>(0).data()));
  });
}

JsonNested::JsonNested(Type type, std::optional<TimestampUnit> unit, std::optional<JavaStyle> java)
    : type_(type), java_(java) {
  parts_.reserve(PartTypeCount(type));
  for (size_t i = 0; i < PartTypeCount(type); ++i)
    parts_.emplace_back(PartType(type, i), unit, java);
  if (type.id != TypeId::kRecord) return;
  for (const RecordField& field : RecordFields(type)) names_.AddColumn(field.name);
}

std::string_view JsonNested::Convert(Json value, Arena& arena) {
  cells_.Clear();
  forgiven_.reset();
  if (type_.id == TypeId::kArray) return ConvertArray(value, arena);
  if (value.kind() != JsonKind::kObject) ThrowMisfit("it is not an object");
  return type_.id == TypeId::kRecord ? ConvertRecord(value, arena) : ConvertMap(value, arena);
}

std::string_view JsonNested::ConvertArray(Json value, Arena& arena) {
  if (value.kind() != JsonKind::kArray) ThrowMisfit("it is not an array");
  dimensions_.clear();
  AddElements(value, 0);
  return MakeArray(cells_, dimensions_, arena).bytes;
}

bool JsonNested::IsSubarray(Json value) const {
  if (java_ || value.kind() != JsonKind::kArray) return false;
  const TypeId element = ElementType(type_).id;
  return element != TypeId::kArray && element != TypeId::kJson && element != TypeId::kJsonb;
}

// The first array at each level sets the length of the others.
void JsonNested::AddElements(Json array, size_t level) {
  constexpr std::string_view kRagged = "the arrays inside it differ in length or depth";
  CheckArrayRank(level + 1);
  const bool is_first = level == dimensions_.size();
  if (is_first) dimensions_.emplace_back();
  int32_t length = 0;
  for (JsonCursor cursor(array); cursor.Next(); ++length) {
    const bool is_subarray = IsSubarray(cursor.value());
    const bool sets_rank = is_first && length == 0;
    if (!sets_rank && is_subarray != (level + 1 < dimensions_.size()))
      ThrowMisfit(std::string(kRagged));
    try {
      if (is_subarray) {
        AddElements(cursor.value(), level + 1);
      } else {
        AddPart(0, cursor.value());
      }
    } catch (PartMisfit& misfit) {
      misfit.path.insert(0, fmt::format("[{}]", length + 1));
      throw;
    }
  }
  if (!is_first && length != dimensions_[level].length) ThrowMisfit(std::string(kRagged));
  dimensions_[level].length = length;
}

// Of the members for one field, the last with its exact name wins, or else the last.
std::string_view JsonNested::ConvertRecord(Json value, Arena& arena) {
  fields_.assign(parts_.size(), Json{});
  has_exact_.assign(parts_.size(), false);
  for (JsonCursor cursor(value); cursor.Next();) {
    const std::optional<FieldMatch> match = names_.Find(ScanValid(cursor.key()));
    if (!match || (!match->exact && (java_ || has_exact_[match->column]))) continue;
    fields_[match->column] = cursor.value();
    has_exact_[match->column] = match->exact;
  }
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (java_ && java_->requires_fields && !has_exact_[i])
      ThrowMisfit(fmt::format("it has no member \"{}\"", RecordFields(type_)[i].name));
    try {
      AddPart(i, fields_[i]);
    } catch (PartMisfit& misfit) {
      misfit.path.insert(0, "." + RecordFields(type_)[i].name);
      throw;
    }
  }
  return cells_.Finish(arena);
}

std::string_view JsonNested::ConvertMap(Json value, Arena& arena) {
  for (JsonCursor cursor(value); cursor.Next();) {
    try {
      AddPart(0, cursor.key());
      AddPart(1, cursor.value());
    } catch (PartMisfit& misfit) {
      misfit.path.insert(0, fmt::format("['{}']", ScanValid(cursor.key()).unquoted()));
      throw;
    }
  }
  return MakeMap(cells_, MapKeyType(type_), arena).bytes;
}

void JsonNested::AddPart(size_t kind, Json value) {
  ColumnBuilder& builder = parts_[kind].builder();
  EmptyPartBuilder(builder);
  const JsonValue scanned = ScanValid(value);
  try {
    parts_[kind].Append(scanned);
  } catch (const PartMisfit&) {
    throw;
  } catch (const SqlError& error) {
    if (!java_ || !IsForgiven(error, *java_)) throw PartMisfit(error, value.bytes, builder.type());
    if (!forgiven_) forgiven_.emplace(error, value.bytes, builder.type());
    return cells_.AddNull();
  }
  if (const PartMisfit* inner = parts_[kind].ForgivenPart(scanned); inner != nullptr && !forgiven_)
    forgiven_ = *inner;
  if (value.kind() == JsonKind::kNull) return cells_.AddNull();
  AddOnlyRow(builder, cells_);
}

}  // namespace freshet
