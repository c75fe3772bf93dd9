// The built-in functions as pg_proc lists them: those that SQL can call, and the input and output
// functions that pg_type names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

struct Procedure {
  uint32_t oid = 0;
  std::string name;
  std::vector<uint32_t> parameters;  // These and the result are OIDs of types.
  uint32_t result = 0;
  char kind = 'f';        // 'a' for an aggregate, 'w' for a window function.
  char volatility = 'i';  // 's' for stable, 'v' for volatile.
  bool is_strict = true;
  bool returns_set = false;
  bool is_variadic = false;  // Its last parameter repeats.
};

std::span<const Procedure> Procedures();       // By OID.
const Procedure* FindProcedure(uint32_t oid);  // Null if there is none.

// Of an input, output or subscript function, or 0 if there is none of that name.
uint32_t SupportProcedureOid(std::string_view name);

bool IsOperatorName(std::string_view name);

}  // namespace freshet
