// What pg_type says of the built-in types, pseudo-types included.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace freshet {

// The fields are pg_type's columns. Arrays are not listed: each is named "_" + its element's name.
struct BuiltinType {
  uint32_t oid;
  std::string_view name;
  uint32_t array_oid;  // 0 if it has no array.
  int16_t length;
  char type;  // 'b' for a base type, 'p' for a pseudo-type.
  char category;
  bool is_preferred;
  char alignment;
  char storage;
  uint32_t element;
  uint32_t collation;
  uint32_t input;  // These four are OIDs of procedures.
  uint32_t output;
  uint32_t receive;
  uint32_t send;
};

std::span<const BuiltinType> BuiltinTypes();

// These give null if there is none.
const BuiltinType* FindBuiltinType(uint32_t oid);
const BuiltinType* FindBuiltinElement(uint32_t array_oid);

}  // namespace freshet
