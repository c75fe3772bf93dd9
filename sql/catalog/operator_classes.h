// PostgreSQL's btree operator classes. Text has only the C collation, so all the classes of one
// type give one order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

struct OperatorClass {
  uint32_t oid;
  std::string_view name;
  uint32_t family;
  std::string_view family_name;
  TypeId type;
  bool is_default = true;
};

std::span<const OperatorClass> OperatorClasses();

// An empty name stands for the default of `type`. Null if there is none.
const OperatorClass* FindOperatorClass(std::string_view name, Type type);

// The name that an index keeps, which is empty for the default. Throws unless it suits `type`.
std::string ChooseOperatorClass(std::string_view name, Type type);

}  // namespace freshet
