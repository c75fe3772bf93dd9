// Turns Flink's CREATE TABLE into the definition that the catalog keeps.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/ast/flink.h"
#include "sql/binder/context.h"

namespace freshet {

// `query` is that of AS SELECT, or null. The result has no id, and its secrets are not sealed.
Relation DefineFlinkTable(const ast::FlinkCreateTable& create, const BoundQuery* query,
                          BindContext& binding, const StatementContext& context);

// Binds its computed columns again, for the time zone of the catalog's viewpoint.
void FollowLocalZone(Relation& declared, const Catalog& catalog);

}  // namespace freshet
