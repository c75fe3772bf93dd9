// Binds the options of connectors, and the secrets and connections that they may name. Secret
// values are left in `options`, for whoever runs the statement to seal.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// Adds to `options`, `references` and `depends_on`. `prefix` is that of the clause (feed.h).
void BindOptions(std::span<const ast::ConnectorOption> options, std::string_view prefix,
                 Relation& relation, const Catalog& catalog);

// In lower case. Throws if the relation names none.
std::string ConnectorOf(const Relation& relation);

// Throws unless each connection that `relation` names is of the right type for its place, and sets
// no option that the relation sets too.
void CheckConnections(const Relation& relation, const Catalog& catalog);

BoundCreate BindCreate(const ast::CreateSecret& create, BindContext& context);
BoundCreate BindCreate(const ast::CreateConnection& create, BindContext& context);

void ChangeSecret(const ast::AlterSecret& change, Relation& secret);
void ChangeConnection(const ast::AlterConnection& change, Relation& connection,
                      const Catalog& catalog);

// CONNECTOR WITH on a source or a table. It changes how the upstream is reached, never what is
// read.
void ChangeLogin(const ast::AlterConnection& change, Relation& fed, const Catalog& catalog);

}  // namespace freshet
