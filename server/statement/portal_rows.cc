#include "server/statement/portal_rows.h"

#include "server/statement/portal_table.h"
#include "server/statement/session_state.h"
#include "sql/parser/hide_secrets.h"
#include "sql/types/oid.h"

namespace freshet {
namespace {

Column AsRegTypes(std::span<const Type> types) {
  ColumnBuilder column(TypeId::kRegType, types.size());
  for (const Type type : types)
    column.Append(RegType::Make(TypeOid(type), TypeName(WithoutModifier(type)), column.arena()));
  return column.Finish();
}

std::string ShownText(const PreparedStatement& statement) {
  const bool may_hold_secret =
      statement.dialect() == SqlDialect::kFlink || statement.As<ast::AccessPtr>() != nullptr ||
      statement.As<ast::CreateSource>() != nullptr || statement.As<ast::CreateSink>() != nullptr ||
      statement.As<ast::CreateSecret>() != nullptr ||
      statement.As<ast::CreateConnection>() != nullptr || statement.As<ast::Alter>() != nullptr;
  return may_hold_secret ? HideSecrets(statement.sql()) : std::string(statement.sql());
}

}  // namespace

void AddPreparedStatements(SystemRows& rows, const StatementContext& context) {
  for (const auto& [name, statement] : context.session.statements.entries()) {
    if (name.empty()) continue;
    const PreparedStatement::History& history = statement->history();
    rows.Add()
        .Set("name", name)
        .Set("statement", ShownText(*statement))
        .Set("prepare_time", history.prepared_at)
        .Set("parameter_types", AsRegTypes(statement->parameter_types()))
        .Set("from_sql", history.is_from_sql)
        .Set("generic_plans", history.runs)
        .Set("custom_plans", 0);
  }
}

void AddCursors(SystemRows& rows, const StatementContext& context) {
  for (const auto& [name, portal] : context.session.portals->named()) {
    const ast::DeclareCursor* declared = portal->declaration;
    rows.Add()
        .Set("name", name)
        .Set("statement", ShownText(*portal->statement))
        .Set("is_holdable", declared != nullptr && declared->hold)
        .Set("is_binary", declared != nullptr && declared->binary)
        .Set("is_scrollable", portal->cursor && portal->cursor->can_scroll())
        .Set("creation_time", portal->opened_at);
  }
}

}  // namespace freshet
