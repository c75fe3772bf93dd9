// Turns an INSERT of Flink's dialect into the definition of a sink.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/connectors/options.h"
#include "server/statement/statement_context.h"
#include "sql/ast/flink.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Of a statement, which outlives it.
struct JobInsert {
  static JobInsert Of(const ast::FlinkInsert& insert);

  ast::QualifiedName table;
  Options hinted;
  std::vector<ast::Name> columns;
  const ast::Query* query = nullptr;
  std::string query_text;
};

// A sink with the name of its table, and no schema. Its plan still scans Flink's tables. Throws if
// the role lacks a privilege.
Relation BindJobInsert(const JobInsert& insert, const StatementContext& context);

// Optimizes its plan. Throws if its target cannot take the changes that it makes. A trial may still
// scan Flink's tables, and waits for nothing.
void PlanJobInsert(Relation& sink, bool is_trial, const StatementContext& context);

// Rows that need no job, because they come from no relation and go into a stored table.
std::optional<BoundInsert> BindPlainInsert(const JobInsert& insert,
                                           const StatementContext& context);

}  // namespace freshet
