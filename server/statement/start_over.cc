#include "server/statement/start_over.h"

#include "server/statement/foreign_keys.h"
#include "server/statement/table_locks.h"

namespace freshet {

StaleStatement::StaleStatement() : SqlError(SerializationFailure()) {}

void StartOver(const StatementContext& context) {
  if (context.transaction.keeps_snapshot()) throw SerializationFailure();
  throw StaleStatement();
}

bool FollowsForeignKeys(const BoundStatement& statement, const Catalog& catalog) {
  if (const auto* insert = std::get_if<BoundInsert>(&statement)) {
    return insert->on_conflict ? HasForeignKeys(*insert->table, catalog)
                               : !insert->table->foreign_keys.empty();
  }
  if (const auto* update = std::get_if<BoundUpdate>(&statement))
    return HasForeignKeys(*update->table, catalog);
  if (const auto* deletion = std::get_if<BoundDelete>(&statement))
    return HasForeignKeys(*deletion->table, catalog);
  if (const auto* create = std::get_if<BoundCreate>(&statement))
    return !create->relation.foreign_keys.empty();
  if (const auto* alter = std::get_if<BoundAlter>(&statement))
    return alter->before != nullptr && HasForeignKeys(alter->after, catalog);
  if (const auto* drop = std::get_if<BoundDrop>(&statement)) return drop->cascade;
  return std::holds_alternative<BoundSetConstraints>(statement);
}

}  // namespace freshet
