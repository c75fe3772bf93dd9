// Works out what CREATE and ALTER make of a stream or a table, and refuses what cannot be. Nothing
// here changes the catalog or the cluster.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/ksql/with_clause.h"
#include "server/statement/statement_context.h"
#include "sql/ast/ksql.h"
#include "sql/ksql/bind_query.h"

namespace freshet {

inline std::string_view NounOf(const KsqlDefinition& object) {
  return object.is_table ? "table" : "stream";
}

// Of a CREATE with no query. It asks the registry for the columns that are left out.
KsqlDefinition DeclaredDefinition(const ast::KsqlCreate& create, const KsqlWithClause& with,
                                  const StatementContext& context);

// Of a CREATE with one, whose records get their times as `with` says.
KsqlDefinition DerivedDefinition(const ast::KsqlCreate& create, const KsqlWithClause& with,
                                 PersistentQuery& query, const StatementContext& context);

KsqlDefinition WithAddedColumns(KsqlDefinition definition, std::span<const ast::KsqlColumn> added,
                                const Catalog& catalog);

// Throws unless `after` reads the records of `before` as that did, but for columns that it adds.
void CheckReplacement(const KsqlDefinition& before, const KsqlDefinition& after);

// In INSERT ... SELECT, a number that is written out takes the type of its DECIMAL column. Throws
// if that would change it.
void FitDecimalLiterals(const ast::KsqlSelect& select, const KsqlDefinition& target,
                        const Catalog& catalog, PersistentQuery& query);

// The target of INSERT ... SELECT, with its columns in the order in which `query` gives them.
// Throws unless they are the same.
KsqlDefinition InsertedDefinition(const KsqlDefinition& target, const PersistentQuery& query);

}  // namespace freshet
