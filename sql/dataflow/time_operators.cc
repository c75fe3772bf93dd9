#include "sql/dataflow/time_operators.h"

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/asof_join.h"
#include "sql/dataflow/await.h"
#include "sql/dataflow/clock_filter.h"
#include "sql/dataflow/described_changes.h"
#include "sql/dataflow/interval_join.h"
#include "sql/dataflow/late_filter.h"
#include "sql/dataflow/lookup_join.h"
#include "sql/dataflow/ordered_window.h"
#include "sql/dataflow/pattern.h"
#include "sql/dataflow/record_operator.h"
#include "sql/dataflow/sessions.h"
#include "sql/dataflow/stateless.h"
#include "sql/dataflow/temporal_join.h"
#include "sql/plan/explain_time.h"
#include "storage/runtime/check.h"
#include "storage/runtime/overloaded.h"

namespace freshet {
namespace {

// No operator on time has more keyspaces than this.
constexpr uint16_t kTimeOperatorParts = 6;

}  // namespace

std::unique_ptr<Operator> MakeTimeOperator(const Plan& plan, const TimeServices& services,
                                           Outlet outlet) {
  using Made = std::unique_ptr<Operator>;
  const JobContext& context = services.context;
  return std::visit(
      Overloaded{
          [](const Stamp&) -> Made { FRESHET_FAIL("stamps come from a job's input"); },
          [&](const LateFilter& late) {
            return MakeLateFilterOperator(late, services.late, outlet);
          },
          [&](const Await&) { return MakeAwaitOperator(plan, context, outlet); },
          [&](const SpreadWindows&) { return MakeSpreadOperator(plan, outlet); },
          [&](const Sessions&) { return MakeSessionsOperator(plan, services, outlet); },
          [&](const IntervalJoin&) {
            return MakeIntervalJoinOperator(plan, context, services.failed, outlet);
          },
          [&](const TemporalJoin& temporal) {
            return temporal.left_time
                       ? MakeTemporalJoinOperator(plan, context, services.failed, outlet)
                       : MakeLookupJoinOperator(plan, context, services.failed, outlet);
          },
          [&](const AsofJoin&) { return MakeAsofJoinOperator(plan, context, outlet); },
          [&](const Changelog&) {
            return MakeChangelogOperator(plan, context, services.failed, outlet);
          },
          [&](const OrderedWindow&) {
            return MakeOrderedWindowOperator(plan, context, services.failed, outlet);
          },
          [&](const Pattern&) {
            return MakePatternOperator(plan, context, services.failed, outlet);
          },
          [&](const ClockFilter&) { return MakeClockFilterOperator(plan, context, outlet); },
          [&](const Records&) { return MakeRecordOperator(plan, services, outlet); },
      },
      std::get<Timed>(plan.node)->kind);
}

bool NeedsOrder(const Plan& plan) {
  const Sessions* sessions = TimeNodeOf<Sessions>(plan);
  return (sessions != nullptr && sessions->lateness) || TimeNodeOf<Changelog>(plan) != nullptr ||
         TimeNodeOf<TemporalJoin>(plan) != nullptr || TimeNodeOf<Records>(plan) != nullptr;
}

std::vector<storage::KeyspaceId> TimeOperatorKeyspaces(const Plan& plan, RelationId job) {
  std::vector<storage::KeyspaceId> keyspaces;
  if (StateOfTimeNode(*std::get<Timed>(plan.node)).kept.empty()) return keyspaces;
  for (uint16_t part = 0; part < kTimeOperatorParts; ++part)
    keyspaces.push_back(StateKeyspace(job, plan.id, part));
  return keyspaces;
}

}  // namespace freshet
