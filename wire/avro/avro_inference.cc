#include "wire/avro/avro_inference.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"
#include "wire/avro/avro_program.h"
#include "wire/avro/avro_schema.h"

namespace freshet {
namespace {

// A small schema can name its records so often that they spell out to billions of fields.
constexpr size_t kMaxInferredAvroTypes = 100'000;
constexpr int kMaxInferredAvroDepth = 32;  // What is deeper is jsonb.
constexpr int32_t kMaxDeclaredPrecision = 1000;

std::optional<Type> TypeOfMeaning(const AvroNode& node) {
  switch (node.meaning) {
    case AvroMeaning::kNone:
      return std::nullopt;
    case AvroMeaning::kInt16:
      return TypeId::kInt16;
    case AvroMeaning::kDecimal:
    case AvroMeaning::kBigDecimal:
    case AvroMeaning::kVariableDecimal:
      if (node.precision == 0 || node.precision > kMaxDeclaredPrecision) return TypeId::kNumeric;
      return NumericType(node.precision, node.scale);
    case AvroMeaning::kUuid:
      return TypeId::kUuid;
    case AvroMeaning::kJson:
      return TypeId::kJsonb;
    case AvroMeaning::kDate:
      return TypeId::kDate;
    case AvroMeaning::kTime:
      return TypeId::kTime;
    case AvroMeaning::kInstant:
    case AvroMeaning::kInstantText:
      return TypeId::kTimestampTz;
    case AvroMeaning::kLocalTimestamp:
      return TypeId::kTimestamp;
    case AvroMeaning::kElapsed:
    case AvroMeaning::kDuration:
    case AvroMeaning::kIntervalText:
      return TypeId::kInterval;
  }
  return std::nullopt;
}

class AvroTypeChooser {
 public:
  // Those of several records are merged by name, and are jsonb where their types differ.
  std::vector<MessageField> FieldsOf(const std::vector<const AvroNode*>& records) {
    std::vector<MessageField> fields;
    absl::flat_hash_map<std::string, size_t> places;
    for (const AvroNode* record : records) {
      for (RecordField& field : RecordFieldsOf(*record, 0)) {
        const auto [place, is_new] = places.emplace(field.name, fields.size());
        if (is_new) {
          fields.push_back({std::move(field.name), field.type});
        } else if (fields[place->second].type != field.type) {
          fields[place->second].type = TypeId::kJsonb;
        }
      }
    }
    return fields;
  }

  Type TypeOf(const AvroNode& node, int depth) {
    if (++types_ > kMaxInferredAvroTypes) {
      throw SqlError(SqlState::kProgramLimitExceeded,
                     fmt::format("the Avro schema has more than {} fields", kMaxInferredAvroTypes))
          .WithHint("List the columns instead.");
    }
    if (const std::optional<Type> type = TypeOfMeaning(node)) return *type;
    switch (node.kind) {
      case AvroKind::kBoolean:
        return TypeId::kBool;
      case AvroKind::kInt:
        return TypeId::kInt32;
      case AvroKind::kLong:
        return TypeId::kInt64;
      case AvroKind::kFloat:
        return TypeId::kFloat32;
      case AvroKind::kDouble:
        return TypeId::kFloat64;
      case AvroKind::kBytes:
      case AvroKind::kFixed:
        return TypeId::kBytea;
      case AvroKind::kNull:
      case AvroKind::kString:
      case AvroKind::kEnum:
        return TypeId::kText;
      default:
        return depth < kMaxInferredAvroDepth ? NestedTypeOf(node, depth) : TypeId::kJsonb;
    }
  }

 private:
  Type NestedTypeOf(const AvroNode& node, int depth) {
    if (node.kind == AvroKind::kUnion) return UnionTypeOf(node, depth);
    if (node.kind == AvroKind::kRecord) {
      const bool is_recursive = std::ranges::find(open_, &node) != open_.end();
      if (is_recursive || node.fields.empty()) return TypeId::kJsonb;
      return RecordType(RecordFieldsOf(node, depth + 1));
    }
    const Type item = TypeOf(node.item(), depth + 1);
    if (node.kind == AvroKind::kMap) return MapType(TypeId::kText, item);
    // The inner arrays of SQL's would all have to be of one length.
    return ArrayType(item.id == TypeId::kArray ? TypeId::kJsonb : item);
  }

  std::vector<RecordField> RecordFieldsOf(const AvroNode& record, int depth) {
    open_.push_back(&record);
    std::vector<RecordField> fields;
    fields.reserve(record.fields.size());
    for (const AvroField& field : record.fields)
      fields.push_back({field.name, TypeOf(*field.node, depth)});
    open_.pop_back();
    return fields;
  }

  Type UnionTypeOf(const AvroNode& node, int depth) {
    const std::vector<const AvroNode*> branches = node.alternatives();
    if (branches.empty()) return TypeId::kText;
    if (branches.size() == 1) return TypeOf(*branches[0], depth);

    absl::flat_hash_map<std::string, int> uses;
    for (const AvroNode* branch : branches) ++uses[std::string(branch->short_name())];
    std::vector<RecordField> fields;
    fields.reserve(branches.size());
    for (const AvroNode* branch : branches) {
      const std::string name(branch->short_name());
      fields.push_back({uses[name] == 1 ? name : branch->name, TypeOf(*branch, depth + 1)});
    }
    return RecordType(std::move(fields));
  }

  std::vector<const AvroNode*> open_;  // The records that hold the node at hand.
  size_t types_ = 0;
};

std::vector<const AvroNode*> RecordsWithin(const AvroNode& root, std::string_view within) {
  for (const AvroNode* envelope : AvroRecordsOf(root)) {
    const AvroField* field = MatchAvroFields(*envelope, {&within, 1})[0];
    if (field == nullptr) continue;
    std::vector<const AvroNode*> records = AvroRecordsOf(*field->node);
    if (!records.empty()) return records;
  }
  throw SqlError(SqlState::kUndefinedColumn,
                 fmt::format("the Avro schema has no record in a field \"{}\"", within));
}

}  // namespace

std::vector<MessageField> InferAvroFields(const RegisteredSchema& schema, std::string_view within) {
  const AvroSchema parsed(schema);
  const AvroNode& root = parsed.root();
  const auto records = within.empty() ? AvroRecordsOf(root) : RecordsWithin(root, within);
  if (records.empty()) return {{"value", AvroTypeChooser().TypeOf(root, 0)}};
  return AvroTypeChooser().FieldsOf(records);
}

}  // namespace freshet
