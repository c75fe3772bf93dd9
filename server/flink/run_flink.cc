#include "server/flink/run_flink.h"

#include <fmt/core.h>

#include <memory>
#include <utility>
#include <vector>

#include "server/flink/create_table.h"
#include "server/flink/flink_settings.h"
#include "server/flink/jobs.h"
#include "server/flink/listings.h"
#include "server/statement/dml.h"
#include "server/statement/start_over.h"
#include "sql/ast/flink.h"

namespace freshet {

struct OpenStatementSet {
  std::vector<ast::FlinkPtr> pieces;  // These own the inserts.
  std::vector<JobInsert> inserts;
  bool has_failed = false;
};

namespace {

constexpr size_t kMaxInsertsOfJob = 100;

std::vector<JobInsert> InsertsOf(std::span<const ast::FlinkInsert> written) {
  std::vector<JobInsert> inserts;
  inserts.reserve(written.size());
  for (const ast::FlinkInsert& insert : written) inserts.push_back(JobInsert::Of(insert));
  return inserts;
}

void CheckInsertCount(size_t count) {
  if (count <= kMaxInsertsOfJob) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("a statement set can have at most {} inserts", kMaxInsertsOfJob));
}

class FlinkRunner {
 public:
  using Result = std::optional<StatementResult>;

  FlinkRunner(const ast::FlinkPtr& statement, const StatementContext& context)
      : statement_(statement), context_(context), open_set_(context.session.statement_set) {}

  Result operator()(const ast::FlinkCreateTable& create) const {
    RefuseInSet();
    return CreateFlinkTable(create, context_);
  }

  Result operator()(const ast::FlinkInsert& written) const {
    const JobInsert insert = JobInsert::Of(written);
    if (statement_->is_explained) return Explain({&insert, 1});
    if (open_set_) return AddToSet({&insert, 1}, "INSERT 0 0");
    if (const std::optional<BoundInsert> plain = BindPlainInsert(insert, context_)) {
      const std::optional<Written> rows =
          RunUnlessStale(context_.transaction, [&] { return RunInsert(*plain, context_); });
      return rows ? Done(fmt::format("INSERT 0 {}", rows->count)) : std::nullopt;
    }
    return StartFlinkJob({&insert, 1}, context_) ? Done("INSERT 0 0") : std::nullopt;
  }

  Result operator()(const ast::FlinkStatementSet& set) const {
    const std::vector<JobInsert> inserts = InsertsOf(set.inserts);
    CheckInsertCount(inserts.size());
    if (statement_->is_explained && !set.is_open) return Explain(inserts);
    RefuseInSet();
    if (!set.is_open) return Start(inserts);
    open_set_ = std::make_shared<OpenStatementSet>();
    if (!statement_->is_explained) return AddToSet(inserts, "BEGIN STATEMENT SET");
    throw SqlError(SqlState::kFeatureNotSupported,
                   "EXPLAIN of a statement set that is sent in pieces is not supported")
        .WithHint("End the set with END. In psql, write \\; between its parts.");
  }

  Result operator()(const ast::FlinkEndSet& /*end*/) const {
    const std::shared_ptr<OpenStatementSet> set = std::exchange(open_set_, nullptr);
    if (set == nullptr) {
      throw SqlError(SqlState::kObjectNotInPrerequisiteState, "no statement set is open")
          .WithHint("A transaction ends with COMMIT.");
    }
    if (set->has_failed) {
      throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                     "no job was started, because a statement of the set had failed");
    }
    try {
      Result result = Start(set->inserts);
      if (!result) open_set_ = set;
      return result;
    } catch (const SqlError& error) {
      // Its position would be in the text of an earlier piece.
      throw SqlError(error.state(), error.message())
          .WithDetail(error.detail())
          .WithHint(error.hint());
    }
  }

  Result operator()(const ast::FlinkDrop& drop) const {
    RefuseInSet();
    return DropFlinkObject(drop, context_);
  }

  Result operator()(const ast::FlinkSet& set) const {
    if (!set.key && !set.resets) return ShowFlinkSettings(context_.session.settings);
    ChangeFlinkSetting(set, context_);
    return Done(set.resets ? "RESET" : "SET");
  }

  Result operator()(const ast::FlinkShow& show) const { return ShowFlinkObjects(show, context_); }

  Result operator()(const ast::FlinkDescribe& describe) const {
    return DescribeFlinkObject(describe, *context_.view.catalog);
  }

  Result operator()(const ast::FlinkStopJob& stop) const {
    RefuseInSet();
    return StopFlinkJob(stop.id, context_) ? Done("STOP JOB") : std::nullopt;
  }

 private:
  static Result Done(std::string tag) { return StatementResult{.tag = std::move(tag)}; }

  void RefuseInSet() const {
    if (open_set_ == nullptr) return;
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "a statement set can hold only INSERT")
        .WithHint("End the set with END.");
  }

  Result Explain(std::span<const JobInsert> inserts) const {
    const std::vector<std::string> lines = ExplainFlinkJob(inserts, context_);
    return TextResult("EXPLAIN", {&lines, 1});
  }

  // Each is planned now too, so that an error comes with the statement that has it.
  Result AddToSet(std::span<const JobInsert> inserts, std::string tag) const {
    CheckInsertCount(open_set_->inserts.size() + inserts.size());
    ExplainFlinkJob(inserts, context_);
    open_set_->pieces.push_back(statement_);
    open_set_->inserts.insert(open_set_->inserts.end(), inserts.begin(), inserts.end());
    return Done(std::move(tag));
  }

  Result Start(std::span<const JobInsert> inserts) const {
    if (inserts.empty()) {
      context_.output.Notice("the statement set is empty, so no job was started");
    } else if (!StartFlinkJob(inserts, context_)) {
      return std::nullopt;
    }
    return Done("EXECUTE STATEMENT SET");
  }

  const ast::FlinkPtr& statement_;
  const StatementContext& context_;
  std::shared_ptr<OpenStatementSet>& open_set_;
};

}  // namespace

std::optional<StatementResult> RunFlink(const BoundFlink& flink, const StatementContext& context) {
  return std::visit(FlinkRunner(flink.statement, context), flink.statement->node);
}

std::optional<std::string> WritingCommandName(const BoundFlink& flink) {
  const auto& node = flink.statement->node;
  if (flink.statement->is_explained) return std::nullopt;
  if (std::holds_alternative<ast::FlinkCreateTable>(node)) return "CREATE TABLE";
  if (std::holds_alternative<ast::FlinkDrop>(node)) return "DROP";
  if (std::holds_alternative<ast::FlinkStopJob>(node)) return "STOP JOB";
  if (std::holds_alternative<ast::FlinkSet>(node) || std::holds_alternative<ast::FlinkShow>(node) ||
      std::holds_alternative<ast::FlinkDescribe>(node))
    return std::nullopt;
  return "INSERT";
}

void OpenFailedStatementSet(SessionState& session) {
  session.statement_set = std::make_shared<OpenStatementSet>(OpenStatementSet{.has_failed = true});
}

void FailStatementSet(SessionState& session) {
  if (session.statement_set) session.statement_set->has_failed = true;
}

}  // namespace freshet
