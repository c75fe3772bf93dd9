// The columns and the key of a relation that a connector fills: those that are written, those that
// the upstream describes, and those that INCLUDE adds.
#pragma once

#include <span>
#include <string>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// False if the upstream must describe itself first. The relation then has only the columns whose
// types are written.
bool BindFedColumns(const ast::FeedDefinition& written, Relation& relation, BindContext& context);

// Finishes such a relation, whose columns have been cleared, with the upstream's columns and key.
// Returns whether its columns were wanted, and not only its key.
bool BindDescribedColumns(const ast::FeedDefinition& written,
                          std::span<const ColumnDefinition> columns,
                          std::span<const std::string> key, Relation& relation,
                          const Catalog& catalog);

}  // namespace freshet
