// Sorts the members of a row's JSON object into a table's columns, each with its schema.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "wire/debezium/connect_json.h"
#include "wire/formats/decoding.h"
#include "wire/formats/field_names.h"
#include "wire/formats/json_shape.h"

namespace freshet {

class JsonRow {
 public:
  // The row is the member `part` of its message, or all of it if that is empty.
  JsonRow(std::span<const MessageField> fields, std::string_view part);

  // Takes the row from the message that was just read. False if it has no object there.
  bool Read(const ConnectJson& message);

  // A missing one is null, and has no text.
  const JsonValue& value(uint32_t column) const { return values_[column]; }
  const ConnectSchema& schema(uint32_t column) const { return *schemas_[column]; }

 private:
  void Adopt(const SharedConnectSchema& schema);
  void Place(std::span<const JsonMember> members);
  uint32_t SlotFor(const JsonValue& name);

  std::string_view part_;
  FieldNames names_;
  JsonShape shape_;
  JsonParser parser_;
  SharedConnectSchema message_schema_;

  // By slot: one for each column, and a last for all other members.
  std::vector<JsonValue> values_;
  std::vector<const ConnectSchema*> schemas_;
  std::vector<bool> has_exact_;

  std::vector<uint32_t> member_slots_;
};

}  // namespace freshet
