#include "sql/binder/bound_statement.h"

#include "sql/binder/bound_timing.h"

namespace freshet {
namespace {

template <typename Write>
void AddPlans(Write* write, std::vector<Plan*>& plans) {
  if (write == nullptr) return;
  plans.push_back(&write->plan);
  if (write->returning) plans.push_back(&write->returning->plan);
}

template <typename Write>
const BoundQuery* ReturningOf(const Write& write) {
  return write.returning ? &*write.returning : nullptr;
}

}  // namespace

const BoundSubscription* SubscriptionOf(const BoundStatement& statement) {
  const auto* query = std::get_if<BoundQuery>(&statement);
  if (query == nullptr || !query->timing || !query->timing->subscription) return nullptr;
  return &*query->timing->subscription;
}

std::vector<Plan*> ExecutedPlans(BoundStatement& statement) {
  if (SubscriptionOf(statement) != nullptr) return {};
  if (auto* query = std::get_if<BoundQuery>(&statement)) return {&query->plan};
  std::vector<Plan*> plans;
  auto* insert = std::get_if<BoundInsert>(&statement);
  AddPlans(insert, plans);
  AddPlans(std::get_if<BoundUpdate>(&statement), plans);
  AddPlans(std::get_if<BoundDelete>(&statement), plans);
  if (insert != nullptr && insert->on_conflict && insert->on_conflict->update)
    plans.push_back(&*insert->on_conflict->update);
  if (auto* create = std::get_if<BoundCreateAs>(&statement); create != nullptr && create->rows)
    plans.push_back(&*create->rows);
  return plans;
}

const BoundQuery* ReturnedRows(const BoundStatement& statement) {
  if (const auto* insert = std::get_if<BoundInsert>(&statement)) return ReturningOf(*insert);
  if (const auto* update = std::get_if<BoundUpdate>(&statement)) return ReturningOf(*update);
  if (const auto* deletion = std::get_if<BoundDelete>(&statement)) return ReturningOf(*deletion);
  return std::get_if<BoundQuery>(&statement);
}

}  // namespace freshet
