#include "sql/types/builtin_types.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "sql/types/type.h"

namespace freshet {
namespace {

using enum TypeId;

constexpr uint32_t kDefaultCollation = 100;
constexpr uint32_t kCCollation = 950;

// What type.cc does not say of a type.
struct Storage {
  TypeId id;
  char category;
  char alignment;
  char storage;
  std::string_view function_prefix;  // "date_" for date_in, date_out and so on.
};

constexpr Storage kStorage[] = {
    {kUnknown, 'X', 'c', 'p', "unknown"},
    {kBool, 'B', 'c', 'p', "bool"},
    {kInt16, 'N', 's', 'p', "int2"},
    {kInt32, 'N', 'i', 'p', "int4"},
    {kInt64, 'N', 'd', 'p', "int8"},
    {kFloat32, 'N', 'i', 'p', "float4"},
    {kFloat64, 'N', 'd', 'p', "float8"},
    {kNumeric, 'N', 'i', 'm', "numeric_"},
    {kText, 'S', 'i', 'x', "text"},
    {kVarchar, 'S', 'i', 'x', "varchar"},
    {kDate, 'D', 'i', 'p', "date_"},
    {kTimestamp, 'D', 'd', 'p', "timestamp_"},
    {kTimestampTz, 'D', 'd', 'p', "timestamptz_"},
    {kInterval, 'T', 'd', 'p', "interval_"},
    {kTime, 'D', 'd', 'p', "time_"},
    {kChar, 'S', 'i', 'x', "bpchar"},
    {kBytea, 'U', 'i', 'x', "bytea"},
    {kUuid, 'U', 'c', 'p', "uuid_"},
    {kJsonPath, 'U', 'i', 'x', "jsonpath_"},
    {kJson, 'U', 'i', 'x', "json_"},
    {kJsonb, 'U', 'i', 'x', "jsonb_"},
    {kRecord, 'P', 'd', 'x', "record_"},
    {kAny, 'P', 'i', 'p', "any_"},
    {kAnyElement, 'P', 'i', 'p', "anyelement_"},
    {kAnyArray, 'P', 'd', 'x', "anyarray_"},
    {kAnyNonArray, 'P', 'i', 'p', "anynonarray_"},
    {kAnyEnum, 'P', 'i', 'p', "anyenum_"},
    {kAnyCompatible, 'P', 'i', 'p', "anycompatible_"},
    {kAnyCompatibleArray, 'P', 'd', 'x', "anycompatiblearray_"},
    {kOid, 'N', 'i', 'p', "oid"},
    {kXid, 'U', 'i', 'p', "xid"},
    {kName, 'S', 'c', 'p', "name"},
    {kByteChar, 'Z', 'c', 'p', "char"},
    {kVoid, 'P', 'i', 'p', "void_"},
    {kNodeTree, 'Z', 'i', 'x', "pg_node_tree_"},
    {kAclItem, 'U', 'i', 'p', "aclitem"},
    {kInet, 'I', 'i', 'm', "inet_"},
    {kRegClass, 'N', 'i', 'p', "regclass"},
    {kRegType, 'N', 'i', 'p', "regtype"},
    {kRegProc, 'N', 'i', 'p', "regproc"},
    {kRegProcedure, 'N', 'i', 'p', "regprocedure"},
    {kRegNamespace, 'N', 'i', 'p', "regnamespace"},
    {kRegRole, 'N', 'i', 'p', "regrole"},
};

// No value here has one of these, but clients name them to find or rule out functions.
struct SignatureType {
  uint32_t oid;
  std::string_view name;
  int16_t length;
  char alignment;
};

constexpr SignatureType kSignatureTypes[] = {{2275, "cstring", -2, 'c'},
                                             {2279, "trigger", 4, 'i'},
                                             {2281, "internal", 8, 'd'},
                                             {3838, "event_trigger", 4, 'i'}};

constexpr TypeId kPreferred[] = {kBool, kFloat64, kText, kTimestampTz, kInterval, kOid, kInet};

void NameFunctions(std::string_view prefix, bool has_binary, BuiltinType& type) {
  const std::string start(prefix);
  type.input = start + "in";
  type.output = start + "out";
  if (!has_binary) return;
  type.receive = start + "recv";
  type.send = start + "send";
}

uint32_t CollationOf(const Storage& storage) {
  if (storage.id == kName) return kCCollation;
  return storage.category == 'S' || storage.id == kNodeTree ? kDefaultCollation : 0;
}

BuiltinType Describe(const Storage& storage) {
  const TypeId id = storage.id;
  const int16_t length = TypeLength(id);
  const bool has_array = id != kUnknown && !IsPseudoType(id);
  BuiltinType type{
      .oid = TypeOid(id),
      .name = std::string(ShortTypeName(id)),
      .sql_name = TypeName(id),
      .length = length,
      .by_value = length > 0 && length <= 8,
      .kind = storage.category == 'P' || id == kUnknown ? 'p' : 'b',
      .category = storage.category,
      .preferred = std::ranges::count(kPreferred, id) > 0,
      .element = id == kName ? TypeOid(kByteChar) : 0,
      .array = has_array ? TypeOid(ArrayType(id)) : 0,
      .alignment = storage.alignment,
      .storage = storage.storage,
      .collation = CollationOf(storage),
  };
  const bool is_only_text = id == kAclItem || (IsPseudoType(id) && length > 0);
  NameFunctions(storage.function_prefix, !is_only_text, type);
  return type;
}

BuiltinType Describe(const SignatureType& listed) {
  const std::string name(listed.name);
  BuiltinType type{.oid = listed.oid,
                   .name = name,
                   .sql_name = name,
                   .length = listed.length,
                   .by_value = listed.length > 0,
                   .kind = 'p',
                   .category = 'P',
                   .alignment = listed.alignment,
                   .storage = 'p'};
  NameFunctions(name + "_", /*has_binary=*/listed.length < 0, type);
  return type;
}

BuiltinType DescribeVector(Type vector) {
  const TypeDeclaration& declared = DeclarationOf(vector);
  BuiltinType type{.oid = declared.oid,
                   .name = declared.name,
                   .sql_name = declared.name,
                   .length = -1,
                   .category = 'A',
                   .element = TypeOid(ElementType(vector)),
                   .array = declared.array_oid};
  NameFunctions(declared.name, /*has_binary=*/true, type);
  return type;
}

BuiltinType DescribeArray(const BuiltinType& element) {
  BuiltinType type{.oid = element.array,
                   .name = "_" + element.name,
                   .sql_name = element.sql_name + "[]",
                   .length = -1,
                   .kind = element.kind,
                   .category = element.kind == 'p' ? 'P' : 'A',
                   .element = element.oid,
                   .alignment = element.alignment == 'd' ? 'd' : 'i',
                   .storage = 'x',
                   .collation = element.collation};
  NameFunctions("array_", /*has_binary=*/true, type);
  return type;
}

std::vector<BuiltinType> DescribeAll() {
  std::vector<BuiltinType> types = {DescribeVector(Int2VectorType()),
                                    DescribeVector(OidVectorType())};
  for (const Storage& storage : kStorage) types.push_back(Describe(storage));
  for (const SignatureType& listed : kSignatureTypes) types.push_back(Describe(listed));
  for (size_t i = types.size(); i-- > 0;) {
    if (types[i].array != 0) types.push_back(DescribeArray(types[i]));
  }
  std::ranges::sort(types, {}, &BuiltinType::oid);
  return types;
}

}  // namespace

std::span<const BuiltinType> BuiltinTypes() {
  static const std::vector<BuiltinType> kTypes = DescribeAll();
  return kTypes;
}

const BuiltinType* FindBuiltinType(uint32_t oid) {
  const std::span<const BuiltinType> types = BuiltinTypes();
  const auto found = std::ranges::lower_bound(types, oid, {}, &BuiltinType::oid);
  return found != types.end() && found->oid == oid ? &*found : nullptr;
}

}  // namespace freshet
