#include "wire/avro/avro_nested.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

// A part is copied as soon as it is converted, so what its column keeps past this is waste.
constexpr size_t kKeptAvroPartBytes = size_t{64} << 10;

const AvroNode* OriginalItem(const AvroNode* original) {
  if (original == nullptr) return nullptr;
  for (const AvroNode* node : original->alternatives()) {
    if (node->kind == AvroKind::kArray || node->kind == AvroKind::kMap) return &node->item();
  }
  return nullptr;
}

}  // namespace

std::optional<size_t> FieldOfAvroBranch(Type record, const AvroNode& branch) {
  const std::span<const RecordField> fields = RecordFields(record);
  for (const std::string_view name : {std::string_view(branch.name), branch.short_name()}) {
    auto found = std::ranges::find(fields, name, &RecordField::name);
    if (found == fields.end()) {
      found = std::ranges::find_if(
          fields, [name](const RecordField& field) { return EqualAvroNames(field.name, name); });
    }
    if (found != fields.end()) return static_cast<size_t>(found - fields.begin());
  }
  return std::nullopt;
}

AvroNested::AvroNested(Type type, std::optional<TimestampUnit> unit, const AvroNode* original)
    : type_(type) {
  const size_t count = PartTypeCount(type);
  parts_.reserve(count);
  targets_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const AvroNode* original_part = OriginalItem(original);
    if (type.id == TypeId::kRecord) {
      targets_.emplace_back(RecordFields(type)[i].name, original, static_cast<uint32_t>(i));
      original_part = targets_[i].field != nullptr ? targets_[i].field->node : nullptr;
    }
    parts_.emplace_back(PartType(type, i), unit, original_part);
  }
  if (type.id != TypeId::kArray) return;
  const Type element = ElementType(type);
  const AvroNode array = {.kind = AvroKind::kArray, .name = "array"};
  const bool is_union = element.id == TypeId::kRecord && FieldOfAvroBranch(element, array);
  takes_subarrays_ = !is_union && element.id != TypeId::kArray && element.id != TypeId::kJson &&
                     element.id != TypeId::kJsonb;
}

void AvroNested::ForgetSchemas() {
  readings_.clear();
  for (AvroColumn& part : parts_) part.ForgetSchemas();
}

std::string_view AvroNested::Convert(const AvroValue& value, Arena& arena) {
  cells_.Clear();
  if (type_.id == TypeId::kArray) {
    if (value.kind != AvroKind::kArray) ThrowMisfit("it is not an array");
    dimensions_.clear();
    AddElements(value, 0);
    return MakeArray(cells_, dimensions_, arena).bytes;
  }
  if (type_.id == TypeId::kMap) {
    if (value.kind != AvroKind::kMap && !value.node->holds_entries())
      ThrowMisfit("it is not a map");
    AddEntries(value);
    return MakeMap(cells_, MapKeyType(type_), arena).bytes;
  }
  AddFields(value);
  return cells_.Finish(arena);
}

// The first array at each level sets the length of the others.
void AvroNested::AddElements(const AvroValue& array, size_t level) {
  constexpr const char* kRagged = "the arrays inside it differ in length or depth";
  CheckArrayRank(level + 1);
  const bool is_first = level == dimensions_.size();
  if (is_first) dimensions_.emplace_back();
  int32_t length = 0;
  AvroInput input(array);
  AvroValue item;
  for (AvroItems items(input); items.Next(); ++length) {
    input.Read(array.node->item(), item);
    const bool is_subarray = takes_subarrays_ && item.kind == AvroKind::kArray;
    const bool sets_rank = is_first && length == 0;
    if (!sets_rank && is_subarray != (level + 1 < dimensions_.size())) ThrowMisfit(kRagged);
    try {
      if (is_subarray) {
        AddElements(item, level + 1);
      } else {
        AddPart(0, item);
      }
    } catch (AvroPartMisfit& misfit) {
      misfit.path.insert(0, fmt::format("[{}]", length + 1));
      throw;
    }
  }
  if (!is_first && length != dimensions_[level].length) ThrowMisfit(kRagged);
  dimensions_[level].length = length;
}

void AvroNested::AddEntries(const AvroValue& map) {
  AvroInput input(map);
  for (AvroItems items(input); items.Next();) {
    const AvroNode& item = map.node->item();
    const bool is_listed = map.kind == AvroKind::kArray;
    const AvroValue key = is_listed ? input.Read(*item.fields[0].node) : items.ReadKey();
    try {
      AddPart(0, key);
      AddPart(1, input.Read(is_listed ? *item.fields[1].node : item));
    } catch (AvroPartMisfit& misfit) {
      misfit.path.insert(0, fmt::format("['{}']", key.bytes));
      throw;
    }
  }
}

void AvroNested::AddFields(const AvroValue& value) {
  const Reading& reading = ReadingOf(*value.node);
  slots_.assign(parts_.size() + 1, AvroValue{});
  if (reading.branch_field && (value.in_wide_union || !reading.has_own_name)) {
    AvroValue& branch = slots_[*reading.branch_field];
    branch = value;
    branch.in_wide_union = false;
  } else if (reading.program && (!value.in_wide_union || reading.program->matches_any())) {
    AvroInput input(value);
    reading.program->Run(input, slots_.data());
  } else if (value.in_wide_union) {
    ThrowMisfit(fmt::format("it has no field for the branch \"{}\"", value.node->short_name()));
  } else {
    ThrowMisfit("it is not a record");
  }

  for (size_t i = 0; i < parts_.size(); ++i) {
    try {
      AddPart(i, slots_[i]);
    } catch (AvroPartMisfit& misfit) {
      misfit.path.insert(0, "." + targets_[i].name);
      throw;
    }
  }
}

const AvroNested::Reading& AvroNested::ReadingOf(const AvroNode& node) {
  if (const auto known = readings_.find(&node); known != readings_.end()) return known->second;
  Reading reading = {.branch_field = FieldOfAvroBranch(type_, node)};
  if (node.kind == AvroKind::kRecord) {
    reading.program = AvroProgram(node, targets_, {}, static_cast<uint32_t>(parts_.size()));
    const std::string_view name = node.short_name();
    reading.has_own_name = MatchAvroFields(node, {&name, 1})[0] != nullptr;
  }
  return readings_.emplace(&node, std::move(reading)).first->second;
}

void AvroNested::AddPart(size_t kind, const AvroValue& value) {
  if (value.is_null()) return cells_.AddNull();
  ColumnBuilder& builder = parts_[kind].builder();
  const TypeId type = builder.type().id;
  if (value.kind == AvroKind::kLong && type == TypeId::kInt64)
    return cells_.AddValue(value.integer);
  if (value.kind == AvroKind::kString && type == TypeId::kText && !value.has_nul)
    return cells_.Add(value.bytes);

  if (builder.arena().bytes() > kKeptAvroPartBytes) builder.arena() = Arena();
  builder.Truncate(0);
  try {
    parts_[kind].Append(value);
  } catch (const AvroPartMisfit&) {
    throw;
  } catch (const SqlError& error) {
    throw AvroPartMisfit(error, value, builder.type());
  }
  VisitPhysical(type, [&]<typename T>(std::type_identity<T>) {
    // An empty extension lies just past the row that was added.
    cells_.AddValue(*std::prev(builder.Extend<T>(0).data()));
  });
}

}  // namespace freshet
