// The rows that ksqlDB's statements return, which a client may ask about before they run.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sql/ast/ksql.h"
#include "sql/binder/binder.h"
#include "sql/ksql/bind_query.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

// Of a push or a pull query's result.
struct KsqlShape {
  std::vector<KsqlColumn> columns;
  bool is_table = false;
};

const ast::KsqlSelect* AsPullQuery(const ast::KsqlStatement& statement);  // Or null.

struct BoundKsqlStatement {
  BoundStatement bound;                    // A pull query is an ordinary BoundQuery.
  std::shared_ptr<const KsqlShape> shape;  // Null unless it is a SELECT.
};
BoundKsqlStatement BindKsqlStatement(const ast::KsqlPtr& statement, const Catalog& catalog,
                                     bool is_over_http, RelationUses& uses);

// PostgreSQL's clients get maps, structs and nested arrays as jsonb, as in their own dialect.
void FitToClient(ClientQuery& query, bool is_over_http);

// Of any but a pull query. None without rows.
std::optional<std::vector<pg::Field>> KsqlFields(const ast::KsqlStatement& statement,
                                                 const KsqlShape* shape);

}  // namespace freshet
