// Gathers shared plans into one Let at the root, where they do not stand between a filter and the
// joins below it, and copies those that are not worth sharing into their readers.

#include <map>
#include <set>
#include <utility>

#include "sql/optimizer/inlining.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

// A copy of this many nodes costs little, and lets each reader's filters reach its own scan.
constexpr size_t kMaxCopiedOperators = 4;

struct Binding {
  SharedId id;
  Plan plan;
};

bool IsCheap(const Plan& plan, size_t operators_left) {
  if (Is<Scan>(plan) || Is<Get>(plan)) return true;
  if (const auto* values = std::get_if<Values>(&plan.node)) return values->rows.size() <= 1;
  return operators_left > 0 && (Is<Filter>(plan) || Is<Project>(plan)) &&
         IsCheap(plan.inputs[0], operators_left - 1);
}

size_t CountExprNodes(const Plan& plan) {
  size_t nodes = 0;
  ForEachNode(plan, [&](const Plan& node) {
    for (const Expr* expr : ExpressionsOf(node)) nodes += CountNodes(*expr);
  });
  return nodes;
}

class Hoister {
 public:
  Plan HoistAll(Plan plan) {
    std::vector<Binding> bindings;
    Lift(plan, bindings);
    return Wrap(std::move(bindings), std::move(plan));
  }

 private:
  // Takes the Lets out of `plan`, and numbers all ids afresh, so that none hides another.
  void Lift(Plan& plan, std::vector<Binding>& bindings) {
    if (auto* get = std::get_if<Get>(&plan.node)) {
      get->id = renamed_.at(get->id).back();
    } else if (Is<Let>(plan)) {
      LiftLet(plan, bindings);
    } else if (Is<Fixpoint>(plan)) {
      LiftFromFixpoint(plan, bindings);
    } else {
      for (Plan& input : plan.inputs) Lift(input, bindings);
    }
  }

  void LiftLet(Plan& plan, std::vector<Binding>& bindings) {
    const std::vector<SharedId> ids = std::get<Let>(plan.node).ids;
    for (size_t i = 0; i < ids.size(); ++i) {
      Lift(plan.inputs[i], bindings);
      bindings.push_back({Rename(ids[i]), std::move(plan.inputs[i])});
    }
    Plan result = std::move(plan.inputs.back());
    Lift(result, bindings);
    plan = std::move(result);
    for (const SharedId id : ids) renamed_[id].pop_back();
  }

  // What reads the last round's rows has to stay inside the step.
  void LiftFromFixpoint(Plan& plan, std::vector<Binding>& bindings) {
    Lift(plan.inputs[0], bindings);
    SharedId& id = std::get<Fixpoint>(plan.node).id;
    const SharedId old_id = std::exchange(id, Rename(id));
    std::vector<Binding> lifted;
    Lift(plan.inputs[1], lifted);
    renamed_[old_id].pop_back();

    std::set<SharedId> recursive = {id};
    std::vector<Binding> inner;
    for (Binding& binding : lifted) {
      const bool stays = ReadsAny(binding.plan, recursive);
      if (stays) recursive.insert(binding.id);
      (stays ? inner : bindings).push_back(std::move(binding));
    }
    plan.inputs[1] = Bind(std::move(inner), std::move(plan.inputs[1]));
  }

  static bool ReadsAny(const Plan& plan, const std::set<SharedId>& ids) {
    bool reads = false;
    ForEachNode(plan, [&](const Plan& node) {
      reads = reads || (Is<Get>(node) && ids.contains(std::get<Get>(node.node).id));
    });
    return reads;
  }

  SharedId Rename(SharedId id) { return renamed_[id].emplace_back(SharedId{++ids_}); }

  static Plan Bind(std::vector<Binding> bindings, Plan result) {
    if (bindings.empty()) return result;
    Plan let{.node = Let(), .types = result.types};
    for (Binding& binding : bindings) {
      std::get<Let>(let.node).ids.push_back(binding.id);
      let.inputs.push_back(std::move(binding.plan));
    }
    let.inputs.push_back(std::move(result));
    return let;
  }

  // From the last to the first, so that the readers of each are final when it is judged.
  Plan Wrap(std::vector<Binding> bindings, Plan result) {
    std::map<SharedId, std::vector<Plan*>> readers;
    const auto find_readers = [&](Plan& plan) {
      ForEachNode(plan, [&](Plan& node) {
        if (const auto* get = std::get_if<Get>(&node.node)) readers[get->id].push_back(&node);
      });
    };
    find_readers(result);
    std::vector<bool> is_kept(bindings.size());
    for (size_t i = bindings.size(); i-- > 0;) {
      Plan& shared = bindings[i].plan;
      const std::vector<Plan*> own = std::move(readers[bindings[i].id]);
      is_kept[i] = !ShouldCopy(shared, own.size());
      if (is_kept[i]) {
        find_readers(shared);
        continue;
      }
      for (Plan* reader : own) {
        *reader = MakeSelection(shared, std::vector<uint32_t>(std::get<Get>(reader->node).columns));
        find_readers(*reader);
      }
    }
    std::vector<Binding> kept;
    for (size_t i = 0; i < bindings.size(); ++i) {
      if (is_kept[i]) kept.push_back(std::move(bindings[i]));
    }
    return Bind(std::move(kept), std::move(result));
  }

  bool ShouldCopy(const Plan& shared, size_t readers) {
    if (readers == 0) return true;
    // Even a single reader may run many times, in a recursion.
    if (IsVolatile(shared)) return false;
    if (readers == 1) return true;
    if (!IsCheap(shared, kMaxCopiedOperators)) return false;
    copied_nodes_ += readers * (kMaxCopiedOperators + CountExprNodes(shared));
    return copied_nodes_ <= kMaxCopiedNodes / 10;
  }

  std::map<SharedId, std::vector<SharedId>> renamed_;  // The innermost meaning is last.
  uint32_t ids_ = 0;
  size_t copied_nodes_ = 0;
};

}  // namespace

Plan HoistLets(Plan plan) { return Hoister().HoistAll(std::move(plan)); }

}  // namespace freshet
