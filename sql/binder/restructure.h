// Binds the parts of ALTER TABLE that change the form of stored rows: a column's type, and the key.
#pragma once

#include <span>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

void ChangeColumnType(const ast::AlterType& change, BoundAlter& alter, BindContext& context);

// Leaves the table without any key, until a new one is added or FinishRestructuring runs.
void DropPrimaryKey(Relation& table);

// Due after the last action. Binds again what reads a retyped column. Those of `kept_indexes` that
// must be built again join `alter.new_indexes`, with the ids that they have now.
void FinishRestructuring(BoundAlter& alter, std::span<const RelationPtr> kept_indexes,
                         BindContext& context);

bool DropsPrimaryKey(const BoundAlter& alter);  // Even if it adds another.
bool RewritesRows(const BoundAlter& alter);

}  // namespace freshet
