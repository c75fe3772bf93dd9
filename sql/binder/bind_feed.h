// Defines sources, and tables that a connector fills.
#pragma once

#include <string_view>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundCreate BindCreate(const ast::CreateSource& create, BindContext& context);

// Puts what FORMAT and ENCODE say, if they are written, into the relation's feed and options.
void BindFormatClause(const ast::FeedDefinition& written, Relation& relation,
                      const Catalog& catalog);

// Throws 42809 for a table that a connector fills. `action` is as in "cannot truncate table t".
void RefuseIfFed(const Relation& table, std::string_view action);

// Whether it is a table that a connector fills, which Materialize calls a source.
bool PassesForSource(const Relation& relation);

// Throws unless the relation stands for a captured database.
void RequireCapturedDatabase(const Relation& source);

}  // namespace freshet
