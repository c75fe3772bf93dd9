// The functions that add the rows of pg_catalog and information_schema, a file for each group.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "server/system/listing.h"
#include "sql/types/builtin_types.h"

namespace freshet {

inline constexpr uint32_t kHeapMethod = 2;
inline constexpr uint32_t kBtreeMethod = 403;

// Of pg_catalog.
std::span<const Lister> ClassListers();
std::span<const Lister> ConstraintListers();
std::span<const Lister> DependencyListers();
std::span<const Lister> RoleListers();
std::span<const Lister> SummaryListers();
std::span<const Lister> TypeListers();
std::span<const Lister> BuiltinListers();

// Of information_schema.
std::span<const Lister> StandardTableListers();
std::span<const Lister> StandardConstraintListers();
std::span<const Lister> StandardPrivilegeListers();

// How the values of a type are laid out. For a declared type the OIDs and names are not its own.
const BuiltinType& FactsOfType(Type type);

// The OID of a B-tree operator class. An empty name asks for the type's default.
uint32_t OperatorClassOid(std::string_view name, Type type);

}  // namespace freshet
