// Binds where a sink sends its rows, and the options that all sinks share.
#pragma once

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// For a sink that has its query and columns.
void BindSinkTarget(const ast::FeedDefinition& written, Relation& sink, BindContext& context);

// For that sink once it is planned. Chooses `feed.mode`, takes the shared options out of `options`,
// and throws if the query can change in a way that the mode cannot send, or that the catalog's
// role may not make in the sink's table.
void SettleSinkMode(Relation& sink, const Catalog& catalog);

}  // namespace freshet
