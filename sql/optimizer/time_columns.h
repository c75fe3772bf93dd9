// Follows time columns, and their frontiers, from the scans of a view's plan to its root.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "sql/plan/plan.h"
#include "sql/plan/timeline.h"

namespace freshet {

// Collects a timeline. Equal frontiers get one id.
class FrontierTable {
 public:
  FrontierId Clock();
  FrontierId Begun();  // Infinite, once the job has moved its frontiers at all.
  FrontierId OfInput(RelationId relation, const TimeColumn& time);
  FrontierId Of(const TimeColumn& time);
  FrontierId Least(FrontierId first, FrontierId second);
  FrontierId Shifted(FrontierId frontier, int64_t micros);

  // A time column that is never behind `frontier`.
  TimeColumn ColumnAt(uint32_t column, Type type, TimeRole role, FrontierId frontier) const;

  // Returns its argument. Unless some frontier is used, there is no timeline.
  FrontierId Use(FrontierId frontier);
  std::shared_ptr<const Timeline> Finish() &&;

 private:
  FrontierId Add(Frontier frontier);
  FrontierId Add(Expr rule);
  Expr Read(FrontierId frontier) const;

  Timeline timeline_;
  bool is_used_ = false;
};

// Whether it is a TopN of one row in the order of what may be processing time and arrival. It then
// gives a row in the step that reads it, or never.
bool MayKeepFirstArrivals(const Plan& plan);

// False if no column anywhere in it can be a time column.
bool DependsOnTime(const Plan& plan);

// Whether `expr` calls a function of sql/functions/time_windows.cc that keeps a time column one.
bool CarriesTime(const Expr& expr);

// `times` as those of a node whose column i is its input's columns[i].
TimeColumns PickTimes(const TimeColumns& times, std::span<const uint32_t> columns);

inline bool IsOfWindow(TimeRole role) { return role >= TimeRole::kWindowEnd; }

// Those of one node. A plan is walked from its leaves, and a Let's shared inputs before its last.
class TimeTracer {
 public:
  explicit TimeTracer(FrontierTable& frontiers) : frontiers_(frontiers) {}

  TimeColumns Trace(const Plan& node, std::span<const TimeColumns> inputs);

  // Calls visit(node, the time columns of its inputs) for each node, which gives the node's own.
  template <typename Visit>
  TimeColumns Walk(Plan& plan, const Visit& visit) {
    std::vector<TimeColumns> inputs;
    const auto* let = std::get_if<Let>(&plan.node);
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      inputs.push_back(Walk(plan.inputs[i], visit));
      if (let != nullptr && i < let->ids.size()) shared_[let->ids[i]] = inputs.back();
    }
    return visit(plan, std::span(inputs));
  }

 private:
  FrontierTable& frontiers_;
  std::map<SharedId, TimeColumns> shared_;
};

}  // namespace freshet
