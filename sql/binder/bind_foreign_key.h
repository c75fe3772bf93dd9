// Binds foreign keys, and the statements that depend on them.
#pragma once

#include <span>

#include "sql/ast/statement.h"
#include "sql/binder/bound_statement.h"
#include "sql/catalog/catalog.h"

namespace freshet {

// The result has no id, name or `parent_key` yet, since the statement may be creating that key, as
// one of `new_indexes`. If `table` is new and refers to itself, it has no `parent` either.
ForeignKey BindForeignKey(const ast::ForeignKey& written, const Relation& table,
                          std::span<const Relation> new_indexes, const Catalog& catalog);

// Throws 42804 unless the columns of the two tables can be compared.
void CheckKeyTypes(const ForeignKey& key, const Relation& table, const Relation& parent);

// Whether a foreign key can refer to `columns` through this index.
bool IsUniqueOn(const Relation& index, std::span<const uint32_t> columns);
bool IsPrimaryKeyOn(const Relation& table, std::span<const uint32_t> columns);

// With `cascade`, adds the tables that refer to those being emptied. Otherwise there must be none.
void AddReferrers(BoundTruncate& truncate, bool cascade, const Catalog& catalog);

BoundSetConstraints BindSetConstraints(const ast::SetConstraints& set, const Catalog& catalog);

}  // namespace freshet
