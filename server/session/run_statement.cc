#include "server/session/run_statement.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <array>
#include <memory>
#include <utility>

#include "server/session/ddl.h"
#include "server/session/job_control.h"
#include "server/session/reading.h"
#include "server/session/table_writer.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/explain.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

std::string DdlName(std::string_view verb, RelationKind kind) {
  return absl::AsciiStrToUpper(fmt::format("{} {}", verb, KindName(kind)));
}

const Plan& PlanOf(const Relation& relation) {
  if (!relation.plan) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("{} \"{}\" has no plan", KindName(relation.kind), relation.name));
  }
  return *relation.plan;
}

struct Explainer {
  std::vector<std::string> operator()(const BoundQuery& query) const {
    return ExplainPlan(OptimizeQuery(query.plan));
  }
  std::vector<std::string> operator()(const BoundCreate& create) const {
    Relation relation = create.relation;
    if (RunsAsJob(relation)) PlanView(relation);
    return ExplainPlan(PlanOf(relation));
  }
  std::vector<std::string> operator()(const RelationPtr& relation) const {
    return ExplainPlan(PlanOf(*relation));
  }
};

class Runner {
 public:
  using Result = std::optional<StatementResult>;

  Runner(const CompiledPtr& compiled, const StatementContext& context)
      : compiled_(compiled), context_(context) {}

  Result operator()(const BoundQuery& query) const {
    return StatementResult{.tag = "SELECT", .counts_rows = true, .more = Open(query.plan)};
  }
  Result operator()(const BoundInsert& insert) const {
    // The 0 stands where PostgreSQL once gave the new row's OID.
    return Write("INSERT 0", WriteKind::kInsert, *insert.table, insert.plan);
  }
  Result operator()(const BoundUpdate& update) const {
    return Write("UPDATE", WriteKind::kUpdate, *update.table, update.plan);
  }
  Result operator()(const BoundDelete& deletion) const {
    return Write("DELETE", WriteKind::kDelete, *deletion.table, deletion.plan);
  }
  Result operator()(const BoundCreate& create) const {
    CreateRelation(create, context_);
    return StatementResult{.tag = DdlName("CREATE", create.relation.kind)};
  }
  Result operator()(const BoundDrop& drop) const {
    DropRelations(drop, context_);
    return StatementResult{.tag = DdlName("DROP", drop.kind)};
  }
  Result operator()(const BoundExplain& explain) const {
    const std::array<std::vector<std::string>, 1> lines = {
        std::visit(Explainer(), explain.subject)};
    return TextResult("EXPLAIN", lines);
  }
  Result operator()(const ast::Command& /*command*/) const {
    FRESHET_FAIL("a command was compiled");
  }

 private:
  // The stream keeps the whole compiled statement, which the cache may drop meanwhile.
  std::unique_ptr<BatchStream> Open(const Plan& plan) const {
    return OpenRows(std::shared_ptr<const Plan>(compiled_, &plan), context_);
  }

  Result Write(std::string_view tag, WriteKind kind, const Relation& table,
               const Plan& plan) const {
    const std::optional<size_t> count = WriteRows(kind, table, *Open(plan), context_);
    if (!count) return std::nullopt;
    return StatementResult{.tag = fmt::format("{} {}", tag, *count)};
  }

  const CompiledPtr& compiled_;
  const StatementContext& context_;
};

}  // namespace

std::optional<std::string> WritingCommandName(const BoundStatement& bound) {
  if (std::holds_alternative<BoundInsert>(bound)) return "INSERT";
  if (std::holds_alternative<BoundUpdate>(bound)) return "UPDATE";
  if (std::holds_alternative<BoundDelete>(bound)) return "DELETE";
  if (const auto* create = std::get_if<BoundCreate>(&bound)) {
    return DdlName("CREATE", create->relation.kind);
  }
  if (const auto* drop = std::get_if<BoundDrop>(&bound)) return DdlName("DROP", drop->kind);
  return std::nullopt;
}

std::optional<StatementResult> RunStatement(const CompiledPtr& compiled,
                                            const StatementContext& context) {
  return std::visit(Runner(compiled, context), compiled->bound);
}

}  // namespace freshet
