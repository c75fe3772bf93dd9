#include "sql/binder/table_references.h"

#include <algorithm>
#include <utility>

#include "sql/ast/match_recognize.h"
#include "sql/ast/time_windows.h"

namespace freshet {
namespace {

// Each Walk takes the innermost barrier around its node.
class ReferenceFinder {
 public:
  void Walk(const ast::Query& query, std::string_view barrier) {
    const size_t outer_names = hidden_.size();
    for (const ast::CommonTable& table : query.with) {
      if (query.recursive) hidden_.emplace_back(table.alias.name.text);
    }
    for (const ast::CommonTable& table : query.with) {
      Walk(*table.query, barrier);
      hidden_.emplace_back(table.alias.name.text);
    }
    std::visit([&](const auto& body) { Walk(body, barrier); }, query.body);
    for (const ast::OrderItem& item : query.order_by) Walk(item.expr);
    Walk(query.limit);
    Walk(query.offset);
    hidden_.resize(outer_names);
  }

  std::vector<TableReference> found;

 private:
  void Walk(const ast::Select& select, std::string_view barrier) {
    for (const ast::Expr& expr : select.distinct_on) Walk(expr);
    for (const ast::SelectItem& item : select.items) Walk(item.expr);
    for (const ast::FromItem& item : select.from) Walk(item, barrier);
    Walk(select.where);
    for (const ast::GroupItem& item : select.group_by) Walk(item);
    Walk(select.having);
    Walk(select.qualify);
    for (const ast::NamedWindow& named : select.windows) {
      for (const ast::Expr& key : named.window.partition_by) Walk(key);
      for (const ast::OrderItem& key : named.window.order_by) Walk(key.expr);
    }
  }

  void Walk(const ast::Values& values, std::string_view /*barrier*/) {
    for (const std::vector<ast::Expr>& row : values.rows) {
      for (const ast::Expr& expr : row) Walk(expr);
    }
  }

  // An operand is on the right of the operator before it, and on the left of all after it.
  void Walk(const ast::SetOperation& chain, std::string_view barrier) {
    using Kind = ast::SetOperator::Kind;
    std::vector<std::string_view> barriers(chain.operands.size());
    for (size_t i = chain.operators.size(); i > 0; --i) {
      const ast::SetOperator op = chain.operators[i - 1];
      if (op.all && op.kind != Kind::kUnion) {
        barrier = op.kind == Kind::kExcept ? "EXCEPT" : "INTERSECT";
      }
      barriers[i] = op.kind == Kind::kExcept ? "EXCEPT" : barrier;
    }
    barriers[0] = barrier;
    for (size_t i = 0; i < barriers.size(); ++i) Walk(chain.operands[i], barriers[i]);
  }

  void Walk(const ast::FromItem& item, std::string_view barrier) {
    std::visit([&](const auto& node) { Walk(node, barrier); }, item.node);
  }

  void Walk(const ast::NamedTable& table, std::string_view barrier) {
    if (table.name.schema.empty() && std::ranges::count(hidden_, table.name.name) > 0) return;
    found.push_back({&table.name, barrier});
  }

  void Walk(const ast::DerivedTable& table, std::string_view barrier) {
    Walk(*table.query, barrier);
  }

  void Walk(const ast::TableFunction& function, std::string_view /*barrier*/) {
    for (const ast::TableCall& call : function.calls) Walk(call.call);
  }

  void Walk(const ast::Join& join, std::string_view barrier) {
    using Kind = ast::Join::Kind;
    constexpr std::string_view kPadded = "an outer join";
    Walk(*join.left, join.kind == Kind::kRight || join.kind == Kind::kFull ? kPadded : barrier);
    Walk(*join.right, join.kind == Kind::kLeft || join.kind == Kind::kFull ? kPadded : barrier);
    Walk(join.on);
  }

  void Walk(const ast::TimeWindowsPtr& windows, std::string_view /*barrier*/) {
    Walk(windows->input, "a window function in FROM");
  }

  void Walk(const ast::MatchRecognizePtr& match, std::string_view /*barrier*/) {
    Walk(match->input, "MATCH_RECOGNIZE");
  }

  void Walk(const ast::GroupItem& item) {
    for (const ast::Expr& key : item.keys) Walk(key);
    for (const ast::GroupItem& inner : item.items) Walk(inner);
  }

  void Walk(const std::optional<ast::Expr>& expr) {
    if (expr) Walk(*expr);
  }

  void Walk(const ast::Expr& expr) {
    if (const auto* subquery = std::get_if<ast::Subquery>(&expr.node)) {
      Walk(*subquery->query, "a subquery");
    }
    for (const ast::Expr* child : ast::ChildrenOf(expr)) Walk(*child);
  }

  std::vector<std::string_view> hidden_;
};

}  // namespace

std::vector<TableReference> FindTableReferences(const ast::Query& query, bool with_qualified) {
  ReferenceFinder finder;
  finder.Walk(query, {});
  if (!with_qualified)
    std::erase_if(finder.found,
                  [](const TableReference& one) { return !one.name->schema.empty(); });
  return std::move(finder.found);
}

}  // namespace freshet
