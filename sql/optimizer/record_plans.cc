#include "sql/optimizer/record_plans.h"

#include <algorithm>
#include <utility>

#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

template <typename Node>
const Node* RecordNodeOf(const Plan& plan) {
  const Records* records = TimeNodeOf<Records>(plan);
  return records != nullptr ? std::get_if<Node>(&records->kind) : nullptr;
}

}  // namespace

bool ReadsRecords(const Plan& plan) {
  return TimeNodeOf<Records>(plan) != nullptr || std::ranges::any_of(plan.inputs, ReadsRecords);
}

std::optional<std::vector<uint32_t>> KeyOfLatestRows(const Plan& plan) {
  const auto* project = std::get_if<Project>(&plan.node);
  const auto* latest = project != nullptr ? RecordNodeOf<LatestRows>(plan.inputs[0]) : nullptr;
  if (latest == nullptr) return std::nullopt;
  std::vector<uint32_t> key;
  for (uint32_t place = 0; place < project->exprs.size(); ++place) {
    const auto* column = std::get_if<ColumnRef>(&project->exprs[place].node);
    if (column != nullptr && std::ranges::count(latest->key.columns, column->index) > 0)
      key.push_back(place);
  }
  return key.size() == latest->key.columns.size() ? std::optional(key) : std::nullopt;
}

std::shared_ptr<const Timeline> TimelineForHorizon(const Plan& plan) {
  Timeline timeline;
  bool is_needed = false;
  ForEachNode(plan, [&](const Plan& node) {
    const auto* join = RecordNodeOf<RecordJoin>(node);
    const auto* groups = RecordNodeOf<RecordGroups>(node);
    is_needed = is_needed || (join != nullptr && join->takes_time_order()) ||
                (groups != nullptr && groups->window && !groups->window->closes_by_partition);
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan == nullptr) return;
    Frontier watermark{InputFrontier{scan->relation}, TypeId::kTimestamp};
    if (std::ranges::count(timeline.frontiers, watermark) == 0)
      timeline.frontiers.push_back(std::move(watermark));
  });
  return is_needed ? std::make_shared<const Timeline>(std::move(timeline)) : nullptr;
}

}  // namespace freshet
