// An Avro schema as a graph of nodes, which has a cycle for each recursive type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/registered_schema.h"

namespace freshet {

inline constexpr size_t kMaxAvroSchemaBytes = size_t{8} << 20;  // With its references.
inline constexpr int kMaxAvroSchemaDepth = 200;

enum class AvroKind : uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kRecord,
  kEnum,
  kArray,
  kMap,
  kFixed,
  kUnion,
};

std::string_view AvroKindName(AvroKind kind);

// What a logical type, or an annotation of Kafka Connect's, makes of a value.
enum class AvroMeaning : uint8_t {
  kNone,
  kInt16,
  kDecimal,          // Bytes in two's complement, with the node's scale.
  kBigDecimal,       // Bytes that hold such bytes, and then a scale.
  kVariableDecimal,  // A record of a scale, and then such bytes.
  kUuid,
  kJson,
  kDate,

  // These count the node's ticks.
  kTime,
  kInstant,
  kLocalTimestamp,
  kElapsed,

  kDuration,  // Months, days and milliseconds.
  kInstantText,
  kIntervalText,
};

struct AvroNode;

struct AvroField {
  std::string name;
  std::vector<std::string> aliases;
  const AvroNode* node = nullptr;
  std::optional<std::string> default_json;
};

struct AvroNode {
  std::string_view short_name() const { return std::string_view(name).substr(name.rfind('.') + 1); }

  // Of an array or a map.
  const AvroNode& item() const { return *parts[0]; }

  // A union's branches other than null, or else this node alone.
  std::vector<const AvroNode*> alternatives() const;

  // Whether it is a record that stands for nothing else.
  bool is_plain_record() const {
    return kind == AvroKind::kRecord && meaning == AvroMeaning::kNone;
  }

  // Whether it is an array that Kafka Connect writes for a map. Its records are a key and a value.
  bool holds_entries() const { return kind == AvroKind::kArray && item().is_entry; }

  AvroKind kind = AvroKind::kNull;
  AvroMeaning meaning = AvroMeaning::kNone;
  bool is_wide = false;      // A union of several alternatives.
  bool is_debezium = false;  // Its extreme counts then stand for the infinities.
  bool is_entry = false;
  int32_t precision = 0;  // 0 if it is not known.
  int32_t scale = 0;
  int64_t tick_nanos = 0;
  size_t size = 0;  // Of a fixed.

  std::string name;                    // In full, or that of the kind if it has none.
  std::vector<const AvroNode*> parts;  // A union's branches, or the item of an array or map.
  std::vector<AvroField> fields;
  std::vector<std::string> symbols;
};

class AvroSchema {
 public:
  // Throws SqlError if it is not a valid schema.
  explicit AvroSchema(const RegisteredSchema& schema);

  const AvroNode& root() const { return *root_; }
  size_t text_bytes() const { return text_bytes_; }

 private:
  std::vector<std::unique_ptr<AvroNode>> nodes_;
  const AvroNode* root_ = nullptr;
  size_t text_bytes_ = 0;
};

// The records that a node may be. None if it may be anything but a record or null.
std::vector<const AvroNode*> AvroRecordsOf(const AvroNode& node);

}  // namespace freshet
