#include "wire/debezium/json_row.h"

#include <algorithm>

namespace freshet {

JsonRow::JsonRow(std::span<const MessageField> fields, std::string_view part)
    : part_(part),
      values_(fields.size() + 1),
      schemas_(fields.size() + 1, &ConnectSchema::Unknown()) {
  for (const MessageField& field : fields) names_.AddColumn(field.name);
}

bool JsonRow::Read(const ConnectJson& message) {
  if (message.schema() != message_schema_) Adopt(message.schema());
  if (part_.empty()) {
    Place(message.members());
    return true;
  }
  const std::string_view object = message.Member(part_).text;
  if (!object.starts_with('{')) return false;
  if (shape_.Match(object, values_)) return true;

  parser_.Parse(object);  // It was validated with its message.
  Place(parser_.members());
  shape_.Learn(object, parser_.members(), member_slots_);
  return true;
}

void JsonRow::Adopt(const SharedConnectSchema& schema) {
  message_schema_ = schema;
  std::ranges::fill(schemas_, &ConnectSchema::Unknown());
  if (!schema) return;
  has_exact_.assign(values_.size(), false);
  std::string name;
  for (const ConnectSchema& field : (part_.empty() ? *schema : schema->Field(part_)).parts) {
    name.clear();
    AppendJsonString(field.name, name);
    schemas_[SlotFor({.kind = JsonValue::Kind::kEscapedString, .text = name})] = &field;
  }
}

// The slots that these members do not fill stay null for as long as their shape matches.
void JsonRow::Place(std::span<const JsonMember> members) {
  std::ranges::fill(values_, JsonValue{});
  has_exact_.assign(values_.size(), false);
  member_slots_.clear();
  for (const JsonMember& member : members) {
    member_slots_.push_back(SlotFor(member.name));
    values_[member_slots_.back()] = member.value;
  }
}

// Of the names for one column, the last exact one wins, or else the last.
uint32_t JsonRow::SlotFor(const JsonValue& name) {
  const std::optional<FieldMatch> match = names_.Find(name);
  if (!match || (!match->exact && has_exact_[match->column]))
    return static_cast<uint32_t>(values_.size() - 1);
  has_exact_[match->column] = match->exact;
  return match->column;
}

}  // namespace freshet
