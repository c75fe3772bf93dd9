// Reads and writes the fields that hold scalars, with the well-known messages that stand for one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "wire/protobuf/field_values.h"
#include "wire/protobuf/proto_scalar.h"

namespace freshet {

class ScalarFieldReader {
 public:
  // The result lasts until the next call. Throws SqlError if the value is not one of its type.
  ProtoScalar Read(const ProtoField& field, WireValue value);

 private:
  ProtoScalar ReadWellKnown(const ProtoMessage& type, std::string_view message);
  int32_t Int32Part(size_t field) const { return static_cast<int32_t>(parts_.Last(field).bits); }

  FieldValues parts_;
  Arena arena_;  // For a decimal of more than 38 digits.
};

// These throw SqlError if the field cannot hold the value.
class ScalarFieldWriter {
 public:
  explicit ScalarFieldWriter(std::optional<TimestampUnit> unit) : unit_(unit) {}

  // With its tag, unless it is a default that goes without saying.
  void Write(const ProtoField& field, const ProtoScalar& value, std::string& out);

  // Of a field that is no message. The result lasts until the next call.
  WireValue ToWire(const ProtoField& field, const ProtoScalar& value);

 private:
  void WriteWellKnown(const ProtoMessage& type, const ProtoScalar& value, std::string& out);
  void WriteDecimal(const ProtoMessage& type, const ProtoScalar& value, std::string& out);
  template <typename Integer>
  Integer ToInteger(const ProtoScalar& value) const;

  std::optional<TimestampUnit> unit_;
  std::string scratch_;
};

}  // namespace freshet
