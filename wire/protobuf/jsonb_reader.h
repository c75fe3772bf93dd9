// Turns any field into jsonb. It follows Protobuf's JSON mapping, but keys are the fields' own
// names, fields without presence are always there, and 64-bit integers and decimals are numbers.
#pragma once

#include <cstddef>
#include <deque>
#include <string>

#include "sql/types/jsonb.h"
#include "wire/protobuf/field_values.h"
#include "wire/protobuf/scalar_fields.h"

namespace freshet {

// These throw SqlError if any part is malformed.
class ProtoJsonbReader {
 public:
  // Of a repeated field or a map.
  Jsonb ReadAll(const ProtoField& field, const FieldValues& values, size_t place, Arena& arena);

  Jsonb ReadOne(const ProtoField& field, WireValue value, Arena& arena);

 private:
  void AddAll(const ProtoField& field, const FieldValues& values, size_t place, int depth);
  void AddOne(const ProtoField& field, WireValue value, int depth);
  void AddMessage(const ProtoMessage& type, std::string_view message, int depth);
  void AddObject(const ProtoMessage& type, FieldValues& values, int depth);
  void AddDynamicValue(const ProtoMessage& type, FieldValues& values, int depth);
  void AddEntry(const ProtoMessage& type, std::string_view entry, int depth);
  void AddScalar(const ProtoScalar& value);
  FieldValues& ReadLevel(const ProtoMessage& type, std::string_view message, int depth);

  JsonbBuilder builder_;
  ScalarFieldReader scalars_;
  std::deque<FieldValues> levels_;  // One for each message that is open.
  std::string scratch_;
};

}  // namespace freshet
