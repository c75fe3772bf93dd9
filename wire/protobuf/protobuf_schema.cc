#include "wire/protobuf/protobuf_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"
#include "wire/protobuf/known_files.h"
#include "wire/protobuf/proto_types.h"
#include "wire/protobuf/wire_format.h"

namespace freshet {
namespace {

constexpr size_t kShownMessageNames = 12;

uint8_t WireTypeBit(WireType type) { return static_cast<uint8_t>(1U << static_cast<int>(type)); }

ProtoSlot SlotOf(const ProtoField& field, uint32_t place) {
  ProtoSlot slot = {field.number, place, WireTypeBit(WireTypeOf(field.kind))};
  if (field.repeated && field.message == nullptr)
    slot.wire_types |= WireTypeBit(WireType::kCounted);
  slot.is_plain = !field.repeated && field.message == nullptr && field.oneof < 0;
  return slot;
}

void AddSlots(ProtoMessage& message) {
  const size_t low_numbers = 4 * message.fields.size() + 16;
  for (uint32_t place = 0; place < message.fields.size(); ++place) {
    const ProtoSlot slot = SlotOf(message.fields[place], place);
    if (slot.number >= low_numbers) {
      message.high_slots.push_back(slot);
      continue;
    }
    if (slot.number >= message.low_slots.size()) message.low_slots.resize(slot.number + 1);
    message.low_slots[slot.number] = slot;
  }
  std::ranges::sort(message.high_slots, {}, &ProtoSlot::number);
}

std::string ListMessages(std::span<const ProtoMessage* const> messages) {
  std::string list;
  for (const ProtoMessage* message : messages.first(std::min(messages.size(), kShownMessageNames)))
    list += fmt::format("{}\"{}\"", list.empty() ? "" : ", ", message->full_name);
  return messages.size() > kShownMessageNames ? list + " and others" : list;
}

bool IsMapEntry(const ProtoMessage* message) { return message->meaning == ProtoMeaning::kMapEntry; }

const ProtoMessage* NthMessage(std::span<const ProtoMessage* const> messages, int32_t index) {
  if (index < 0 || std::cmp_greater_equal(index, messages.size())) return nullptr;
  return IsMapEntry(messages[index]) ? nullptr : messages[index];
}

}  // namespace

const std::string* ProtoEnum::NameOf(int32_t number) const {
  const auto label = std::ranges::lower_bound(labels, number, {}, &Label::number);
  return label != labels.end() && label->number == number ? &label->name : nullptr;
}

std::string_view ProtoField::type_name() const {
  constexpr std::string_view kNames[] = {
      "double", "float",   "int64", "uint64", "int32", "fixed64",  "fixed32",  "bool",   "string",
      "group",  "message", "bytes", "uint32", "enum",  "sfixed32", "sfixed64", "sint32", "sint64"};
  if (message != nullptr) return message->full_name;
  if (enumeration != nullptr) return enumeration->full_name;
  return kNames[static_cast<size_t>(kind) - 1];
}

ProtobufSchema::ProtobufSchema(std::string_view text,
                               std::span<const ReferencedSchema> references) {
  auto types = std::make_shared<ProtoTypes>();
  ParseProtoTypes(text, references, *types);
  for (ProtoMessage& message : types->messages) {
    AddSlots(message);
    message.meaning = MeaningOf(message);
  }
  types_ = std::move(types);
}

const ProtoMessage& ProtobufSchema::Message(std::string_view name) const {
  if (name.starts_with('.')) name.remove_prefix(1);
  if (name.empty()) {
    if (!types_->outermost.empty()) return *types_->outermost.front();
    throw SqlError(SqlState::kInvalidParameterValue, "the Protobuf schema declares no message");
  }

  const std::string ending = "." + std::string(name);
  std::vector<const ProtoMessage*> own;
  std::vector<const ProtoMessage*> matches;
  for (const ProtoMessage& message : types_->messages) {
    if (IsMapEntry(&message)) continue;
    if (message.full_name == name) return message;
    if (message.indexes.empty()) continue;
    own.push_back(&message);
    if (message.full_name.ends_with(ending)) matches.push_back(&message);
  }
  if (matches.size() == 1) return *matches.front();
  if (!matches.empty()) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("message name \"{}\" is ambiguous", name))
        .WithDetail(fmt::format("It could mean {}.", ListMessages(matches)));
  }
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("the Protobuf schema has no message \"{}\"", name))
      .WithDetail(fmt::format("It declares {}.", own.empty() ? "none" : ListMessages(own)));
}

const ProtoMessage* ProtobufSchema::MessageAt(std::span<const int32_t> indexes) const {
  const ProtoMessage* message = nullptr;
  for (const int32_t index : indexes) {
    message = NthMessage(message == nullptr ? types_->outermost : message->nested, index);
    if (message == nullptr) return nullptr;
  }
  return message;
}

}  // namespace freshet
