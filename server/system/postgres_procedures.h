// PostgreSQL 15's OIDs and signatures of the functions that Freshet's registry does not describe.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace freshet {

struct PostgresProcedure {
  std::string_view name;
  uint32_t oid;
  uint32_t result;
  std::array<uint32_t, 3> parameters;  // Those that it does not have are 0.
};

// Each is in order of name.
std::span<const PostgresProcedure> SupportProcedures();  // Those that pg_type names.
std::span<const PostgresProcedure> AggregateProcedures();
std::span<const PostgresProcedure> WindowProcedures();

}  // namespace freshet
