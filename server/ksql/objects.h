// Puts streams and tables into the catalog as relations, and replaces them there.
#pragma once

#include <string>
#include <string_view>

#include "server/statement/statement_context.h"
#include "sql/ast/name.h"
#include "sql/catalog/ksql.h"

namespace freshet {

// A relation of the catalog's role for what ksqlDB calls `name`, with only its schema and its name
// in PostgreSQL's dialect. Throws if the role may not create it.
Relation PlaceKsqlRelation(const ast::Name& name, RelationKind kind, const Catalog& catalog);

// Whoever chooses a topic reads or writes it with the server's credentials. Throws 42501.
void RequireRightToTopics(const Catalog& catalog);

// Makes `relation`, a source or a sink, read or write the records of `definition`.
void DefineRecords(const KsqlDefinition& definition, Relation& relation, const Services& services);

// For a definition that differs from the stored one in its topic or its statement alone.
void RestateDefinition(const KsqlDefinition& definition, Relation& relation);

// `source` is from PlaceKsqlRelation and DefineRecords. A table has its present rows on return.
KsqlObject CreateKsqlObject(Relation source, const StatementContext& context);

// Holds the object and the queries that write it alone. False as in table_locks.h.
[[nodiscard]] bool LockKsqlObject(const KsqlObject& object, const StatementContext& context);

// `after` has passed CheckReplacement, or has another topic, which is then read from its start.
KsqlObject ReplaceKsqlObject(const KsqlObject& object, const KsqlDefinition& after,
                             const StatementContext& context);

// Throws 42809 if it is not of the kind that a statement names.
void RequireKind(const KsqlObject& object, bool is_table, const ast::Name& name);

// Throws 42809 for a SOURCE stream or table. `action` is for the message: "insert into".
void RefuseIfReadOnly(const KsqlDefinition& object, std::string_view action);

}  // namespace freshet
