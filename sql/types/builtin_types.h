// The built-in types, as pg_type describes them.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace freshet {

// Each field is the column of pg_type that its comment names.
struct BuiltinType {
  uint32_t oid = 0;
  std::string name;        // typname: "int4", "_int4"
  std::string sql_name;    // As format_type has it without a modifier: "integer", "integer[]"
  int16_t length = 0;      // typlen
  bool by_value = false;   // typbyval
  char kind = 'b';         // typtype: 'b' or 'p'
  char category = 'U';     // typcategory
  bool preferred = false;  // typispreferred
  uint32_t element = 0;    // typelem
  uint32_t array = 0;      // typarray
  char alignment = 'i';    // typalign
  char storage = 'p';      // typstorage
  uint32_t collation = 0;  // typcollation

  // The functions of typinput, typoutput, typreceive and typsend. The last two may be empty.
  std::string input;
  std::string output;
  std::string receive;
  std::string send;
};

// Arrays and pseudo-types too, in the order of their OIDs.
std::span<const BuiltinType> BuiltinTypes();
const BuiltinType* FindBuiltinType(uint32_t oid);  // Null if there is none.

}  // namespace freshet
