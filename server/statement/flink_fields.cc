#include "server/statement/flink_fields.h"

#include "sql/ast/flink.h"

namespace freshet {
namespace {

std::vector<pg::Field> FieldsOfListing(ast::FlinkShow::What what) {
  using enum ast::FlinkShow::What;
  switch (what) {
    case kTables:
      return {{"table name", TypeId::kText}};
    case kViews:
      return {{"view name", TypeId::kText}};
    case kCatalogs:
      return {{"catalog name", TypeId::kText}};
    case kDatabases:
      return {{"database name", TypeId::kText}};
    case kJobs:
      break;
  }
  return {{"job id", TypeId::kText},
          {"job name", TypeId::kText},
          {"status", TypeId::kText},
          {"start time", TypeId::kTimestampTz}};
}

}  // namespace

std::optional<std::vector<pg::Field>> FlinkFields(const BoundFlink& flink) {
  using Fields = std::vector<pg::Field>;
  const ast::FlinkStatement& statement = *flink.statement;
  if (statement.is_explained) return Fields{{"QUERY PLAN", TypeId::kText}};
  if (const auto* show = std::get_if<ast::FlinkShow>(&statement.node))
    return FieldsOfListing(show->what);
  if (std::holds_alternative<ast::FlinkDescribe>(statement.node)) {
    return Fields{{"name", TypeId::kText},   {"type", TypeId::kText},
                  {"null", TypeId::kBool},   {"key", TypeId::kText},
                  {"extras", TypeId::kText}, {"watermark", TypeId::kText},
                  {"comment", TypeId::kText}};
  }
  const auto* set = std::get_if<ast::FlinkSet>(&statement.node);
  if (set == nullptr || set->key || set->resets) return std::nullopt;
  return Fields{{"key", TypeId::kText}, {"value", TypeId::kText}};
}

}  // namespace freshet
