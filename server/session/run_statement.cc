#include "server/session/run_statement.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <array>
#include <memory>
#include <utility>

#include "server/ddl/access.h"
#include "server/ddl/alter_table.h"
#include "server/ddl/comment.h"
#include "server/ddl/ddl.h"
#include "server/ddl/feed_ddl.h"
#include "server/ddl/job_control.h"
#include "server/ddl/replace_view.h"
#include "server/flink/flink_settings.h"
#include "server/flink/run_flink.h"
#include "server/flink/table_readers.h"
#include "server/ksql/run_ksql.h"
#include "server/statement/dml.h"
#include "server/statement/foreign_keys.h"
#include "server/statement/past.h"
#include "server/statement/reading.h"
#include "server/statement/table_locks.h"
#include "server/statement/temporary_relations.h"
#include "server/subscription/subscribe.h"
#include "sql/catalog/index.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/explain.h"
#include "sql/plan/expressions.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

std::string DdlName(std::string_view verb, RelationKind kind) {
  return absl::AsciiStrToUpper(fmt::format("{} {}", verb, KindName(kind)));
}

// A read-only transaction may change the rows of a temporary table.
template <typename Write>
std::optional<std::string> IfPermanent(const Write& write, std::string_view command) {
  if (write.table->temporary) return std::nullopt;
  return std::string(command);
}

const Plan& PlanOf(const Relation& relation) {
  if (!relation.plan) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("{} \"{}\" has no plan", KindName(relation.kind), relation.name));
  }
  return *relation.plan;
}

// A stored plan has the names that its relations had when it was made.
Plan WithCurrentNames(Plan plan, const Catalog& catalog) {
  ForEachNode(plan, [&catalog](Plan& node) {
    auto* scan = std::get_if<Scan>(&node.node);
    const RelationPtr relation = scan != nullptr ? catalog.Find(scan->relation) : nullptr;
    if (relation == nullptr) return;
    scan->name = relation->name;
    for (size_t i = 0; i < scan->column_names.size(); ++i)
      scan->column_names[i] = relation->columns[i].name;
  });
  return plan;
}

struct ExplainedPlan {
  Plan operator()(const BoundQuery& query) const {
    return OptimizeQuery(query.plan, context.view.catalog.get());
  }
  Plan operator()(const BoundCreate& create) const {
    Relation relation = create.relation;
    if (relation.dialect == SqlDialect::kFlink)
      ApplyJobSettings(context.session.settings, relation.timing);
    if (RunsAsJob(relation)) PlanJob(relation, context);
    return PlanOf(relation);
  }
  Plan operator()(const RelationPtr& relation) const { return PlanOf(*relation); }

  const StatementContext& context;
};

// Keeps the whole compiled statement, which the cache may drop while its rows are read.
class StatementRows final : public BatchStream {
 public:
  StatementRows(CompiledPtr compiled, std::unique_ptr<BatchStream> rows)
      : compiled_(std::move(compiled)), rows_(std::move(rows)) {}

  std::optional<Batch> Next() override { return rows_->Next(); }

 private:
  CompiledPtr compiled_;
  std::unique_ptr<BatchStream> rows_;
};

class Runner {
 public:
  using Result = std::optional<StatementResult>;

  Runner(const CompiledPtr& compiled, const StatementContext& context)
      : compiled_(compiled), context_(context) {}

  Result operator()(const BoundQuery& query) const {
    if (SubscriptionOf(compiled_->bound) != nullptr) return Subscribe(compiled_, context_);
    auto rows = query.timing ? OpenPastRows(query, context_) : OpenRows(query.plan, context_);
    return StatementResult{.tag = "SELECT", .counts_rows = true, .more = Keep(std::move(rows))};
  }
  Result operator()(const BoundInsert& insert) const {
    if (insert.copied) {
      std::unique_ptr<RowSink> sink = OpenInsert({compiled_, &insert}, context_);
      if (sink == nullptr) return std::nullopt;
      return StatementResult{.sink = std::move(sink)};
    }
    // The 0 stands where PostgreSQL once gave the new row's OID.
    return Report("INSERT 0", RunInsert(insert, context_));
  }
  Result operator()(const BoundUpdate& update) const {
    return Report("UPDATE", RunUpdate(update, context_));
  }
  Result operator()(const BoundDelete& deletion) const {
    return Report("DELETE", RunDelete(deletion, context_));
  }
  Result operator()(const BoundTruncate& truncate) const {
    if (!TruncateTables(truncate, context_)) return std::nullopt;
    return StatementResult{.tag = "TRUNCATE TABLE"};
  }
  Result operator()(const BoundCreate& create) const {
    if (!Lock(create)) return std::nullopt;
    if (!create.replaced) {
      CreateWithOwnSources(create, context_);
    } else if (!ReplaceView(create, context_)) {
      return std::nullopt;
    }
    return StatementResult{.tag = DdlName("CREATE", create.relation.kind)};
  }
  Result operator()(const BoundCreateAs& create) const {
    if (!Lock(create.table)) return std::nullopt;
    const RelationPtr table = CreateRelation(create.table, context_);
    if (table == nullptr || !create.rows) return StatementResult{.tag = "CREATE TABLE AS"};
    StatementContext after = context_.AfterDdl();
    if (compiled_->reads_flink_tables) {
      // Their sources are in no catalog but the statement's.
      auto with_table = std::make_shared<Catalog>(*context_.view.catalog);
      with_table->Apply(AddRelation{after.view.catalog->Find(table->id)});
      after.view.catalog = std::move(with_table);
    }
    return Report("SELECT", RunInsert({.table = table, .plan = *create.rows}, after));
  }
  Result operator()(const BoundAlter& alter) const {
    if (!AlterRelation(alter, context_)) return std::nullopt;
    return StatementResult{.tag = DdlName("ALTER", alter.kind)};
  }
  Result operator()(const BoundDrop& drop) const {
    for (const RelationPtr& relation : drop.relations) {
      const auto lock =
          relation->kind == RelationKind::kSequence ? LockExclusively : LockForDropping;
      if (!lock(*relation, context_)) return std::nullopt;
    }
    DropRelations(drop, context_);
    return StatementResult{.tag = DdlName("DROP", drop.kind)};
  }
  Result operator()(const BoundComment& comment) const {
    if (!SetComment(comment, context_)) return std::nullopt;
    return StatementResult{.tag = "COMMENT"};
  }
  Result operator()(const BoundSetConstraints& set) const {
    SetConstraints(set, context_);
    return StatementResult{.tag = "SET CONSTRAINTS"};
  }
  Result operator()(const BoundExplain& explain) const {
    const Catalog& catalog = *context_.view.catalog;
    const std::array<std::vector<std::string>, 1> lines = {ExplainPlan(
        WithCurrentNames(std::visit(ExplainedPlan{context_}, explain.subject), catalog))};
    return TextResult("EXPLAIN", lines);
  }
  Result operator()(const BoundAccess& access) const {
    if (!RunAccess(*access.statement, context_)) return std::nullopt;
    return StatementResult{.tag = access.statement->tag};
  }
  Result operator()(const BoundFlink& flink) const { return RunFlink(flink, context_); }
  Result operator()(const BoundKsql& ksql) const { return RunKsql(ksql, context_); }
  Result operator()(const ast::Command& /*command*/) const {
    FRESHET_FAIL("a command was compiled");
  }

 private:
  bool Lock(const BoundCreate& create) const {
    if (!ProvideTemporarySchema(create.relation, context_)) return false;
    if (!LockForDefining(create.relation, context_)) return false;
    if (!LockCapturedSource(create.relation, context_)) return false;
    if (!create.parent) return true;
    return RestrictsWrites(create.relation) ? LockExclusively(*create.parent, context_)
                                            : LockForWriting(*create.parent, context_);
  }

  std::unique_ptr<BatchStream> Keep(std::unique_ptr<BatchStream> rows) const {
    if (rows == nullptr) return nullptr;
    return std::make_unique<StatementRows>(compiled_, std::move(rows));
  }

  Result Report(std::string_view tag, std::optional<Written> written) const {
    if (!written) return std::nullopt;
    return StatementResult{.tag = fmt::format("{} {}", tag, written->count),
                           .more = Keep(std::move(written->returned))};
  }

  const CompiledPtr& compiled_;
  const StatementContext& context_;
};

}  // namespace

std::optional<std::string> WritingCommandName(const BoundStatement& bound) {
  if (const auto* insert = std::get_if<BoundInsert>(&bound))
    return IfPermanent(*insert, insert->copied ? "COPY FROM" : "INSERT");
  if (const auto* update = std::get_if<BoundUpdate>(&bound)) return IfPermanent(*update, "UPDATE");
  if (const auto* deletion = std::get_if<BoundDelete>(&bound))
    return IfPermanent(*deletion, "DELETE");
  if (const auto* create = std::get_if<BoundCreate>(&bound)) {
    return DdlName("CREATE", create->relation.kind);
  }
  if (const auto* flink = std::get_if<BoundFlink>(&bound)) return WritingCommandName(*flink);
  if (const auto* ksql = std::get_if<BoundKsql>(&bound)) return WritingCommandName(*ksql);
  if (std::holds_alternative<BoundComment>(bound)) return "COMMENT";
  if (const auto* access = std::get_if<BoundAccess>(&bound)) return access->statement->tag;
  if (std::holds_alternative<BoundTruncate>(bound)) return "TRUNCATE TABLE";
  if (std::holds_alternative<BoundCreateAs>(bound)) return "CREATE TABLE AS";
  if (const auto* alter = std::get_if<BoundAlter>(&bound)) return DdlName("ALTER", alter->kind);
  if (const auto* drop = std::get_if<BoundDrop>(&bound)) return DdlName("DROP", drop->kind);
  return std::nullopt;
}

std::optional<StatementResult> RunStatement(const CompiledPtr& compiled,
                                            const StatementContext& context) {
  if (compiled->refusal) throw SqlError(*compiled->refusal);
  if (!compiled->reads_flink_tables) return std::visit(Runner(compiled, context), compiled->bound);
  const auto [own, own_context] = WithOwnSources(*compiled, context);
  return std::visit(Runner(own, own_context), own->bound);
}

}  // namespace freshet
