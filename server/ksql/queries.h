// The persistent queries of a catalog.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/statement/statement_context.h"
#include "sql/ast/name.h"
#include "sql/catalog/ksql.h"

namespace freshet {

struct KsqlQuery {
  std::string id;
  std::string statement;
  RelationPtr sink;
  KsqlDefinition target;
  std::vector<std::string> sources;  // Their names.
  bool is_paused = false;
  RelationId target_records{};  // The source that reads what it writes.
  bool made_target = false;     // It is that of CREATE ... AS, not of INSERT.
};

// Notes in a new sink what the functions below tell of it.
void MarkAsQuery(const KsqlObject& target, std::span<const KsqlObject> sources, Relation& sink);

// These two give those of every role, oldest first.
std::vector<KsqlQuery> AllKsqlQueries(const Catalog& catalog);
std::vector<KsqlQuery> QueriesWriting(const KsqlObject& target, const Catalog& catalog);

// Those whose status the catalog's role may see, oldest first.
std::vector<KsqlQuery> ListKsqlQueries(const Catalog& catalog);

// Throws 42704. An id whose number is wrong means the query that made its object, with a warning.
KsqlQuery ResolveKsqlQuery(const ast::Name& id, const StatementContext& context);

// Those of CREATE TYPE, by their names as ksqlDB spells them.
std::vector<RecordField> ListKsqlTypes(const Catalog& catalog);

}  // namespace freshet
