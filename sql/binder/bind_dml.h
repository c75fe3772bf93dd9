// Plans the rows that INSERT, UPDATE, DELETE and TRUNCATE write or remove.
#pragma once

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundInsert BindInsert(const ast::Insert& insert, BindContext& context);
BoundUpdate BindUpdate(const ast::Update& update, BindContext& context);
BoundDelete BindDelete(const ast::Delete& deletion, BindContext& context);
BoundTruncate BindTruncate(const ast::Truncate& truncate, const Catalog& catalog);

}  // namespace freshet
