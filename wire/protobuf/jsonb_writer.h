// Writes jsonb into a field of any type: the reverse of jsonb_reader.h.
#pragma once

#include <string>
#include <vector>

#include "sql/types/jsonb.h"
#include "wire/protobuf/scalar_fields.h"

namespace freshet {

class ProtoJsonbWriter {
 public:
  explicit ProtoJsonbWriter(ScalarFieldWriter& scalars) : scalars_(scalars) {}

  // These throw SqlError if the field cannot hold the value. The second writes one value even of a
  // repeated field.
  void WriteField(const ProtoField& field, Jsonb value, int depth, std::string& out);
  void WriteOne(const ProtoField& field, Jsonb value, int depth, std::string& out);

 private:
  void WriteEntries(const ProtoField& field, Jsonb object, int depth, std::string& out);
  void WriteObject(const ProtoMessage& type, Jsonb object, int depth, std::string& out);
  void WriteDynamicValue(const ProtoMessage& type, Jsonb value, int depth, std::string& out);
  void WriteScalar(const ProtoField& field, Jsonb value, std::string& out);

  ScalarFieldWriter& scalars_;
};

// Notes that `field` is being set. `oneof_members` has a pointer for each oneof of its message.
// Throws SqlError if another member is set already.
void ClaimOneof(const ProtoField& field, std::vector<const ProtoField*>& oneof_members);

// Throws SqlError unless leaving the field out says NULL.
void CheckHoldsNull(const ProtoField& field);

}  // namespace freshet
