// Finds the schemas, relations and types that a statement names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/ast/name.h"
#include "sql/catalog/catalog.h"

namespace freshet {

inline constexpr std::string_view kPublicSchema = "public";

std::string Spelling(const ast::QualifiedName& name);  // As written: "freshet.errors".

bool SchemaExists(const ast::QualifiedName& name,
                  const Catalog& catalog);  // True if it names none.
void CheckSchemaExists(const ast::QualifiedName& name, const Catalog& catalog);

bool IsSystemSchema(std::string_view schema);

// Whether a built-in function or type may go by this name's schema.
bool MayBeBuiltIn(const ast::QualifiedName& name);

RelationPtr FindRelation(const ast::QualifiedName& name, const Catalog& catalog);  // Or null.
RelationPtr ResolveRelation(const ast::QualifiedName& name, const Catalog& catalog);

// What CREATE TYPE declared under this name, in its schema or along the search path.
std::optional<Type> FindDeclaredType(const ast::QualifiedName& name, const Catalog& catalog);

// The first schema of the search path that exists, which is where a new relation goes.
std::optional<std::string> CurrentSchema(const Catalog& catalog);

}  // namespace freshet
