#include "wire/protobuf/field_values.h"

#include <fmt/core.h>

#include <algorithm>

namespace freshet {

void FieldValues::Read(const ProtoMessage& type, std::string_view message) {
  type_ = &type;
  if (values_.size() < type.fields.size()) values_.resize(type.fields.size());
  if (type.oneof_count > 0) oneof_members_.assign(type.oneof_count, kNoMore);
  later_.clear();

  const uint64_t reading = ++reading_;
  const std::span<const ProtoSlot> slots = type.low_slots;
  Values* const values = values_.data();
  for (WireReader reader(message); !reader.done();) {
    const uint64_t tag = reader.Varint();
    const unsigned wire_type_bit = 1U << (tag & 7);
    const ProtoSlot* slot = tag >> 3 < slots.size() ? &slots[tag >> 3] : nullptr;
    if (slot == nullptr || (slot->wire_types & wire_type_bit) == 0) [[unlikely]]
      slot = FindRareSlot(tag);
    const WireValue value = reader.Value(tag);
    if (slot == nullptr) continue;
    if (slot->is_plain) {
      values[slot->field] = {.first = value, .reading = reading};
    } else {
      Add(slot->field, value);
    }
  }
}

// Null for a field that the type does not have. Other readers skip one with the wrong wire type
// too, but then a message of another type would be read as a row of defaults.
const ProtoSlot* FieldValues::FindRareSlot(uint64_t tag) const {
  WireReader::CheckTag(tag);
  const auto number = static_cast<uint32_t>(tag >> 3);
  const ProtoSlot* slot = nullptr;
  if (number < type_->low_slots.size()) {
    slot = &type_->low_slots[number];
  } else {
    const auto high = std::ranges::lower_bound(type_->high_slots, number, {}, &ProtoSlot::number);
    if (high != type_->high_slots.end()) slot = &*high;
  }
  if (slot == nullptr || slot->number != number) return nullptr;
  if ((slot->wire_types >> (tag & 7) & 1) != 0) return slot;

  const ProtoField& field = type_->fields[slot->field];
  ThrowMalformed(fmt::format("field \"{}\" ({}) has wire type {}, but {} needs {}", field.name,
                             number, WireTypeName(static_cast<WireType>(tag & 7)),
                             field.type_name(), WireTypeName(WireTypeOf(field.kind))));
}

void FieldValues::Add(uint32_t field, WireValue value) {
  const ProtoField& declared = type_->fields[field];
  if (declared.oneof >= 0) {
    uint32_t& member = oneof_members_[declared.oneof];
    if (member != kNoMore && member != field) values_[member].reading = 0;
    member = field;
  }

  Values& values = values_[field];
  const bool replaces = !declared.repeated && declared.message == nullptr;
  if (!Has(field) || replaces) {
    values = {.first = value, .reading = reading_};
    return;
  }
  const auto added = static_cast<uint32_t>(later_.size());
  (values.second == kNoMore ? values.second : later_[values.last].next) = added;
  values.last = added;
  later_.push_back({value});
}

// Messages merge by being joined, provided that each is whole.
WireValue FieldValues::Merge(size_t field) {
  merged_.clear();
  ForEachWritten(field, [this](WireValue part) {
    for (WireReader reader(part.bytes()); !reader.done();) {
      const uint64_t tag = reader.Varint();
      WireReader::CheckTag(tag);
      reader.Value(tag);
    }
    merged_ += part.bytes();
  });
  return {merged_.data(), merged_.size()};
}

}  // namespace freshet
