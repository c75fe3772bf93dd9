// The types that have details: how they are interned, and what follows from their parts.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "sql/types/nested.h"
#include "sql/types/sql_error.h"
#include "sql/types/type.h"
#include "storage/runtime/check.h"

namespace freshet {

struct TypeDetails {
  bool operator==(const TypeDetails&) const = default;

  std::vector<RecordField> parts;  // An array has one and a map two, without names.
  std::vector<std::string> labels;
  TypeDeclaration declaration;

  // These follow from the parts.
  int depth = 0;
  size_t nested_parts = 0;
  bool is_comparable = true;
  bool has_several_forms = false;
};

namespace {

// At all levels together. A record of two records, and so on, doubles at each.
constexpr size_t kMaxNestedParts = 100'000;

struct HashDetails {
  size_t operator()(const TypeDetails& details) const {
    size_t hash = details.declaration.oid;
    const auto mix = [&hash](size_t value) { hash = hash * 31 + value; };
    for (const RecordField& part : details.parts) {
      mix(std::hash<std::string>()(part.name));
      mix(static_cast<size_t>(part.type.id));
      mix(static_cast<size_t>(part.type.modifier));
      mix(std::hash<const TypeDetails*>()(part.type.details));
    }
    for (const std::string& label : details.labels) mix(std::hash<std::string>()(label));
    return hash;
  }
};

void Summarize(TypeDetails& details) {
  for (const RecordField& part : details.parts) {
    const TypeDetails* inner = part.type.details;
    details.depth = std::max(details.depth, 1 + (inner != nullptr ? inner->depth : 0));
    details.nested_parts += 1 + (inner != nullptr ? inner->nested_parts : 0);
    details.is_comparable = details.is_comparable && IsComparable(part.type);
    details.has_several_forms = details.has_several_forms || HasSeveralForms(part.type);
  }
  if (details.depth > kMaxTypeDepth) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("type is nested more than {} levels deep", kMaxTypeDepth));
  }
  if (details.nested_parts > kMaxNestedParts) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("type has more than {} nested fields", kMaxNestedParts));
  }
}

Type Intern(TypeId id, TypeDetails details) {
  struct Table {
    std::mutex mutex;  // Guards `entries`.
    std::unordered_set<TypeDetails, HashDetails> entries;
  };
  static Table& table = *new Table;  // Outlives every thread that may hold a type.

  Summarize(details);
  Type type = id;
  const std::lock_guard lock(table.mutex);
  type.details = &*table.entries.insert(std::move(details)).first;
  return type;
}

const TypeDetails& DetailsOf(Type type, TypeId expected) {
  FRESHET_CHECK(type.id == expected && type.details != nullptr, "type {} lacks the details of {}",
                static_cast<int>(type.id), static_cast<int>(expected));
  return *type.details;
}

}  // namespace

Type ArrayType(Type element) {
  Type array = Intern(TypeId::kArray, {.parts = {{"", WithoutModifier(element)}}});
  array.modifier = element.modifier;
  return array;
}

Type RecordType(std::vector<RecordField> fields, TypeDeclaration declaration) {
  return Intern(TypeId::kRecord,
                {.parts = std::move(fields), .declaration = std::move(declaration)});
}

Type MapType(Type key, Type value) {
  if (!IsComparable(key)) {
    throw SqlError(SqlState::kUndefinedFunction,
                   "could not identify a comparison function for type " + TypeName(key));
  }
  return Intern(TypeId::kMap, {.parts = {{"", key}, {"", value}}});
}

Type EnumType(std::vector<std::string> labels, TypeDeclaration declaration) {
  return Intern(TypeId::kEnum,
                {.labels = std::move(labels), .declaration = std::move(declaration)});
}

Type Int2VectorType() {
  static const Type kType = Intern(
      TypeId::kArray, {.parts = {{"", TypeId::kInt16}}, .declaration = {"int2vector", 22, 1006}});
  return kType;
}

Type OidVectorType() {
  static const Type kType = Intern(
      TypeId::kArray, {.parts = {{"", TypeId::kOid}}, .declaration = {"oidvector", 30, 1013}});
  return kType;
}

bool IsVectorType(Type type) { return type.id == TypeId::kArray && DeclarationOf(type).oid != 0; }

Type ElementType(Type array) {
  Type element = DetailsOf(array, TypeId::kArray).parts[0].type;
  element.modifier = array.modifier;
  return element;
}

std::span<const RecordField> RecordFields(Type record) {
  return DetailsOf(record, TypeId::kRecord).parts;
}

Type MapKeyType(Type map) { return DetailsOf(map, TypeId::kMap).parts[0].type; }
Type MapValueType(Type map) { return DetailsOf(map, TypeId::kMap).parts[1].type; }

std::span<const std::string> EnumLabels(Type type) { return DetailsOf(type, TypeId::kEnum).labels; }

const TypeDeclaration& DeclarationOf(Type type) {
  static const TypeDeclaration kNone;
  return type.details != nullptr ? type.details->declaration : kNone;
}

size_t PartTypeCount(Type nested) { return DetailsOf(nested, nested.id).parts.size(); }

Type PartType(Type nested, size_t index) {
  if (nested.id == TypeId::kArray) return ElementType(nested);
  const std::vector<RecordField>& parts = DetailsOf(nested, nested.id).parts;
  return parts[index % parts.size()].type;
}

bool IsComparable(Type type) {
  if (type.details != nullptr) return type.details->is_comparable;
  return type.id != TypeId::kJson && type.id != TypeId::kJsonPath;
}

bool HasSeveralForms(Type type) {
  switch (type.id) {
    case TypeId::kNumeric:
    case TypeId::kChar:
      return type.modifier < 0;
    case TypeId::kFloat32:
    case TypeId::kFloat64:
    case TypeId::kInterval:
    case TypeId::kJsonb:
      return true;
    case TypeId::kArray:
      return HasSeveralForms(ElementType(type));
    default:
      return type.details != nullptr && type.details->has_several_forms;
  }
}

}  // namespace freshet
