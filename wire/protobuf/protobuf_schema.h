// A Protobuf schema, as the few facts that reading and writing its messages need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/registered_schema.h"

namespace freshet {

// Of a schema with all its references.
inline constexpr size_t kMaxProtobufSchemaBytes = size_t{4} << 20;
inline constexpr size_t kMaxProtobufImports = 256;

// Of declarations inside one another in a schema, and of messages inside one another in data.
inline constexpr int kMaxProtobufSchemaDepth = 30;
inline constexpr int kMaxProtobufDepth = 100;

// The numbers are those of descriptor.proto.
enum class ProtoKind : uint8_t {
  kDouble = 1,
  kFloat,
  kInt64,
  kUint64,
  kInt32,
  kFixed64,
  kFixed32,
  kBool,
  kString,
  kGroup,
  kMessage,
  kBytes,
  kUint32,
  kEnum,
  kSfixed32,
  kSfixed64,
  kSint32,
  kSint64,
};

// What a message type stands for, if it has both the name and the fields of a well-known one.
enum class ProtoMeaning : uint8_t {
  kNone,
  kMapEntry,
  kWrapper,
  kTimestamp,
  kDuration,
  kDate,
  kTimeOfDay,
  kConfluentDecimal,
  kGoogleDecimal,
  kStruct,
  kValue,
  kListValue,
};

struct ProtoEnum {
  struct Label {
    int32_t number;
    std::string name;
  };

  const std::string* NameOf(int32_t number) const;  // Of aliases, the first. Null if unknown.

  std::string full_name;
  std::vector<Label> labels;  // By number.
};

struct ProtoMessage;

struct ProtoField {
  bool is_map() const;
  bool holds_entries() const;  // A map, or what Kafka Connect declares for one.
  ProtoMeaning meaning() const;
  std::string_view type_name() const;  // As a .proto file has it.

  std::string name;
  std::string json_name;
  uint32_t number = 0;
  ProtoKind kind = ProtoKind::kInt32;
  bool repeated = false;
  bool packed = false;
  bool required = false;
  bool has_presence = false;  // Otherwise one that is left out is zero or empty.
  int32_t oneof = -1;         // Which of its message's oneofs it belongs to.
  const ProtoMessage* message = nullptr;
  const ProtoEnum* enumeration = nullptr;
};

// All that reading a field's bytes needs to know of it.
struct ProtoSlot {
  uint32_t number = 0;
  uint32_t field = 0;  // Its place in `fields`.

  // A bit for each wire type that it may have. None for a number that is no field's.
  uint8_t wire_types = 0;

  bool is_plain = false;  // A value replaces any earlier one, and does nothing else.
};

struct ProtoMessage {
  std::string full_name;
  ProtoMeaning meaning = ProtoMeaning::kNone;
  std::vector<ProtoField> fields;  // As declared.
  uint32_t oneof_count = 0;
  std::vector<const ProtoMessage*> nested;

  std::vector<ProtoSlot> low_slots;   // The number is the index.
  std::vector<ProtoSlot> high_slots;  // The rest, by number.

  // Its place in its file, and then in each message around it. Empty if its file is imported.
  std::vector<int32_t> indexes;
};

inline ProtoMeaning ProtoField::meaning() const {
  return message == nullptr ? ProtoMeaning::kNone : message->meaning;
}

inline bool ProtoField::is_map() const { return repeated && meaning() == ProtoMeaning::kMapEntry; }

inline bool ProtoField::holds_entries() const {
  return is_map() || (repeated && message != nullptr && message->full_name.ends_with("Entry") &&
                      message->fields.size() == 2 && message->fields[0].name == "key" &&
                      message->fields[1].name == "value");
}

// Whether such a message is one value of SQL's, and whether it is one of JSON's.
inline bool MeansScalar(ProtoMeaning meaning) {
  return meaning >= ProtoMeaning::kWrapper && meaning <= ProtoMeaning::kGoogleDecimal;
}
inline bool MeansJson(ProtoMeaning meaning) { return meaning >= ProtoMeaning::kStruct; }

inline bool HoldsScalars(const ProtoField& field) {
  return field.message == nullptr || MeansScalar(field.message->meaning);
}

// The places of google.protobuf.Value's fields.
enum ProtoValueField : uint8_t {
  kNullValueField,
  kNumberValueField,
  kStringValueField,
  kBoolValueField,
  kStructValueField,
  kListValueField,
};

struct ProtoTypes;

// Immutable and cheap to copy. Its messages last as long as any copy does.
class ProtobufSchema {
 public:
  // `text` is a .proto file, or a FileDescriptorProto in base64, and so is each reference. Imports
  // are found among the references and the well-known files. Throws SqlError, with the line.
  explicit ProtobufSchema(std::string_view text, std::span<const ReferencedSchema> references = {});

  // By its full name, or by any ending of it that is unique. An empty name means the file's first
  // message. Throws SqlError, naming those that there are.
  const ProtoMessage& Message(std::string_view name) const;

  // The one that the indexes of a frame lead to, or null.
  const ProtoMessage* MessageAt(std::span<const int32_t> indexes) const;

 private:
  std::shared_ptr<const ProtoTypes> types_;
};

}  // namespace freshet
