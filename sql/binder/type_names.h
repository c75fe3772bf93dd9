// Finds the type that a statement names: built in, declared, or made of others.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sql/ast/name.h"
#include "sql/binder/context.h"

namespace freshet {

std::span<const TypeId> NamedTypes();                   // The built-in ones that have no members.
std::optional<TypeId> FindType(std::string_view name);  // Among those, by its name in pg_type.

Type ResolveType(const ast::TypeName& name, const BindContext& context);

}  // namespace freshet
