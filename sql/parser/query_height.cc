#include "sql/parser/query_height.h"

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "sql/ast/match_recognize.h"
#include "sql/ast/time_windows.h"

namespace freshet {
namespace {

// The greatest height among the parts that it is shown.
class Tallest {
 public:
  template <typename... Parts>
  static uint32_t Of(const Parts&... parts) {
    Tallest tallest;
    (tallest.Add(parts), ...);
    return tallest.height_;
  }

 private:
  template <typename Part>
  void Add(const std::vector<Part>& parts) {
    for (const Part& part : parts) Add(part);
  }
  template <typename Part>
  void Add(const std::optional<Part>& part) {
    if (part) Add(*part);
  }
  template <typename... Parts>
  void Add(const std::variant<Parts...>& part) {
    std::visit([this](const auto& held) { this->Add(held); }, part);
  }

  void Add(uint32_t height) { height_ = std::max(height_, height); }
  void Add(const ast::Expr& expr) { Add(expr.height); }
  void Add(const ast::OrderItem& item) { Add(item.expr); }
  void Add(const ast::SelectItem& item) { Add(item.expr); }
  void Add(const ast::GroupItem& item) { Add(Of(item.keys, item.items) + 1); }
  void Add(const ast::Frame& frame) { Add(Of(frame.start.offset, frame.end.offset)); }
  void Add(const ast::NamedWindow& named) {
    Add(Of(named.window.partition_by, named.window.order_by, named.window.frame));
  }

  void Add(const ast::NamedTable& /*table*/) {}
  void Add(const ast::DerivedTable& table) { Add(*table.query); }
  void Add(const ast::TableCall& call) { Add(call.call); }
  void Add(const ast::TableFunction& function) { Add(function.calls); }
  void Add(const ast::Join& join) { Add(Of(*join.left, *join.right, join.on) + 1); }
  void Add(const ast::TimeWindowsPtr& windows) {
    Add(Of(windows->input, windows->partition_by, windows->time, windows->lengths) + 1);
    Add(Of(windows->offset, windows->time_zone));
  }
  void Add(const ast::MatchRecognizePtr& match) {
    Add(Of(match->input, match->partition_by, match->order_by, match->within) + 1);
    Add(Of(match->measures, match->definitions) + 1);
  }
  void Add(const ast::NamedExpr& named) { Add(named.expr); }
  void Add(const ast::FromItem& item) { Add(Of(item.node, item.system_time)); }

  void Add(const ast::Select& select) {
    Add(Of(select.distinct_on, select.items, select.from, select.where, select.group_by,
           select.having, select.windows, select.qualify));
  }
  void Add(const ast::Values& values) { Add(values.rows); }
  void Add(const ast::SetOperation& chain) { Add(chain.operands); }
  void Add(const ast::CommonTable& table) { Add(*table.query); }
  void Add(const ast::Query& query) {
    Add(Of(query.with, query.body, query.order_by, query.limit, query.offset) + 1);
  }

  uint32_t height_ = 0;
};

}  // namespace

uint32_t HeightOf(const ast::Query& query) { return Tallest::Of(query); }

}  // namespace freshet
