// Plans the rows that INSERT, UPDATE, DELETE and TRUNCATE write or remove.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

BoundInsert BindInsert(const ast::Insert& insert, BindContext& context);
BoundUpdate BindUpdate(const ast::Update& update, BindContext& context);
BoundDelete BindDelete(const ast::Delete& deletion, BindContext& context);
BoundTruncate BindTruncate(const ast::Truncate& truncate, const Catalog& catalog);

// The columns that an INSERT may give values for, in its order.
std::vector<uint32_t> ResolveInsertTargets(std::span<const ast::Name> names, const Relation& table);

// The plan of a BoundInsert, from one that has a column of the right type for each of `targets`.
Plan PlanInsertedRows(Plan given, std::vector<uint32_t> targets, const Relation& table,
                      BindContext& context);

}  // namespace freshet
