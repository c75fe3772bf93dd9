// Gives a statement's functions their way to the session. Each part is made when first asked for.
#pragma once

#include <memory>

#include "server/statement/statement_context.h"
#include "sql/expr/evaluate.h"
#include "sql/functions/environment.h"

namespace freshet {

class StatementEnvironment final : public Environment {
 public:
  explicit StatementEnvironment(StatementContext context) : context_(std::move(context)) {}

  const StatementContext& context() const { return context_; }

  // For expressions without parameters. This outlives the result.
  EvalContext eval() { return {{}, context_.transaction.start_time(), this}; }

  AdvisoryLocker& advisory_locks() override;
  CatalogInspector& catalog() override;
  PrivilegeInspector& privileges() override;
  SequenceAccess& sequences() override;
  SessionControl& session() override;

 private:
  StatementContext context_;
  std::shared_ptr<AdvisoryLocker> advisory_locks_;
  std::shared_ptr<CatalogInspector> catalog_;
  std::shared_ptr<PrivilegeInspector> privileges_;
  std::shared_ptr<SequenceAccess> sequences_;
  std::shared_ptr<SessionControl> session_;
};

// Each is defined beside what it gives access to. `context` outlives the result.
std::shared_ptr<AdvisoryLocker> MakeAdvisoryLocker(const StatementContext& context);
std::shared_ptr<CatalogInspector> MakeCatalogInspector(const StatementContext& context);
std::shared_ptr<PrivilegeInspector> MakePrivilegeInspector(const StatementContext& context);
std::shared_ptr<SequenceAccess> MakeSequenceAccess(const StatementContext& context);
std::shared_ptr<SessionControl> MakeSessionControl(const StatementContext& context);

}  // namespace freshet
