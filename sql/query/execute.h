// The pull executor for one-shot queries. A backfill reads its inputs through it too.
#pragma once

#include <functional>
#include <memory>

#include "sql/expr/evaluate.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"
#include "sql/types/cancel_token.h"
#include "storage/runtime/memory_budget.h"
#include "storage/store/version.h"

namespace freshet {

// What a query reads and answers to.
struct QueryContext {
  std::function<storage::KeyspaceView(RelationId)> stored_rows;
  std::function<std::unique_ptr<BatchStream>(const Scan&)> open_unstored;  // kSource and kSystem.
  EvalContext eval;
  const CancelToken* cancel = nullptr;
  MemoryBudget* budget = nullptr;

  // Gives those of the rows that it has locked and not skipped.
  std::function<std::vector<uint32_t>(std::span<const RowLocking>, const Batch&)> lock_rows;
};

// The rows of `plan`, each with weight 1. `plan` and `context` outlive the stream.
std::unique_ptr<BatchStream> OpenQuery(const Plan& plan, const QueryContext& context);

}  // namespace freshet
