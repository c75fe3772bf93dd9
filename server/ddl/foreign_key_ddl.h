// Adds foreign keys to a table's definition, and drops them with what they refer to.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "server/statement/statement_context.h"

namespace freshet {

// Takes out those that the binder has just made, which have no ids.
std::vector<ForeignKey> TakeNewForeignKeys(Relation& table);

// Due once the table and its indexes are in the transaction's catalog. Checks the existing rows.
void AddForeignKeys(RelationId table, std::vector<ForeignKey> keys,
                    const StatementContext& context);

// Due before a table or a unique index is removed. The
// keys of tables that `goes_too` are left alone. Without `cascade` there must be no others.
void DropForeignKeysTo(const Relation& target, bool cascade,
                       const std::function<bool(RelationId)>& goes_too,
                       const StatementContext& context);

// Likewise for the primary key of `table`, which is being altered and loses its own keys to it.
void DropForeignKeysToPrimaryKey(Relation& table, std::string_view key_name, bool cascade,
                                 const StatementContext& context);

// Due once a table that was `old_id` has been rewritten or retyped, and has its indexes again.
// Points the keys from it and to it at what now stands, and checks those on `changed` columns.
void RenewForeignKeys(RelationId old_id, RelationId id, std::span<const uint32_t> changed,
                      const StatementContext& context);

}  // namespace freshet
