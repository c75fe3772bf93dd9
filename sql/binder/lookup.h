// Finds the schemas, relations and types that a statement names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/ast/name.h"
#include "sql/catalog/catalog.h"

namespace freshet {

inline constexpr std::string_view kPublicSchema = "public";

std::string Spelling(const ast::QualifiedName& name);  // As written: "freshet.errors".

bool SchemaExists(const ast::QualifiedName& name);  // True if it names none.
void CheckSchemaExists(const ast::QualifiedName& name);

// Whether a built-in function or type may go by this name's schema.
bool MayBeBuiltIn(const ast::QualifiedName& name);

RelationPtr FindRelation(const ast::QualifiedName& name, const Catalog& catalog);  // Or null.
RelationPtr ResolveRelation(const ast::QualifiedName& name, const Catalog& catalog);

std::span<const TypeId> NamedTypes();                   // All but unknown.
std::optional<TypeId> FindType(std::string_view name);  // By its name in pg_type.
Type ResolveType(const ast::TypeName& name);

}  // namespace freshet
