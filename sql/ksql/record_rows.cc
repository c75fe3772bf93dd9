#include "sql/ksql/record_rows.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/time_nodes.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

std::vector<Expr> HeadColumns() {
  std::vector<Expr> head;
  head.reserve(record_head::kWidth);
  for (uint32_t column = 0; column < record_head::kWidth; ++column)
    head.push_back(QueryColumns::Head(column));
  return head;
}

}  // namespace

void AddColumnsRead(std::span<const Expr> exprs, ColumnNumbers& numbers) {
  for (const Expr& expr : exprs) {
    for (const uint32_t number : ColumnsRead(expr)) numbers.insert(number);
  }
}

RecordRows::RecordRows(const QuerySource& source, const ColumnNumbers& needed)
    : plan_(MakeScan(*source.read)), numbers_(ColumnRange(record_head::kWidth)) {
  std::vector<uint32_t> places = {record_column::kRowTime, record_column::kNullValue,
                                  record_column::kHeaders, record_column::kPartition};
  std::vector<Expr> has_key;
  for (const NamedColumn& column : source.columns) {
    const bool is_table_key = source.object.is_table && column.kind == NamedColumn::Kind::kKey;
    if (is_table_key) has_key.push_back(MakeNot(MakeIsNull(column.value)));
    if (!is_table_key && !needed.contains(NumberOf(column.value))) continue;
    places.push_back(column.place);
    numbers_.push_back(NumberOf(column.value));
  }
  // A scan names no column twice.
  std::vector<uint32_t>& scanned = std::get<Scan>(plan_.node).columns;
  scanned.clear();
  plan_.types.clear();
  for (uint32_t& place : places) {
    const auto index = std::ranges::find(scanned, place) - scanned.begin();
    if (std::cmp_equal(index, scanned.size())) {
      scanned.push_back(place);
      plan_.types.push_back(source.read->columns[place].type);
    }
    place = static_cast<uint32_t>(index);
  }
  if (places.size() > scanned.size()) plan_ = MakeSelection(std::move(plan_), places);
  if (!has_key.empty()) Filter(MakeOr(std::move(has_key)));
}

uint32_t RecordRows::PlaceOf(const Expr& column) const {
  const auto found = std::ranges::find(numbers_, NumberOf(column));
  FRESHET_CHECK(found != numbers_.end(), "column {} was not carried along", NumberOf(column));
  return static_cast<uint32_t>(found - numbers_.begin());
}

Expr RecordRows::Placed(Expr expr) const {
  if (std::holds_alternative<ColumnRef>(expr.node)) return MakeColumn(PlaceOf(expr), expr.type);
  for (Expr& arg : expr.args) arg = Placed(std::move(arg));
  return expr;
}

void RecordRows::Filter(Expr condition) {
  plan_ = MakeFilter(std::move(plan_), Placed(std::move(condition)));
}

void RecordRows::DropNullValues() { Filter(MakeNot(QueryColumns::Head(record_head::kDeleted))); }

void RecordRows::DeleteUnless(Expr condition) {
  std::vector<Expr> exprs = ColumnsOf(plan_);
  Expr& is_deleted = exprs[record_head::kDeleted];
  is_deleted = MakeForm(Form::kCase, {is_deleted, MakeBool(true), Placed(std::move(condition)),
                                      MakeBool(false), MakeBool(true)});
  plan_ = MakeProject(std::move(plan_), std::move(exprs));
}

void RecordRows::Project(std::vector<Expr> exprs, std::vector<uint32_t> numbers) {
  for (Expr& expr : exprs) expr = Placed(OrNull(std::move(expr)));
  if (exprs != ColumnsOf(plan_)) plan_ = MakeProject(std::move(plan_), std::move(exprs));
  numbers_ = std::move(numbers);
}

void RecordRows::Choose(std::span<const Expr> values) { Lead(values, {}); }

void RecordRows::Lead(std::span<const Expr> values, const ColumnNumbers& needed) {
  std::vector<Expr> exprs = HeadColumns();
  exprs.insert(exprs.end(), values.begin(), values.end());
  ColumnNumbers carried;
  for (Expr& column : ColumnsFrom(record_head::kWidth)) {
    const uint32_t number = NumberOf(column);
    if (needed.contains(number) && carried.insert(number).second)
      exprs.push_back(std::move(column));
  }
  std::vector<uint32_t> numbers;
  numbers.reserve(exprs.size());
  for (const Expr& expr : exprs)
    numbers.push_back(std::holds_alternative<ColumnRef>(expr.node) ? NumberOf(expr) : kUnnamed);
  Project(std::move(exprs), std::move(numbers));
}

void RecordRows::Explode(std::span<const Expr> arrays, std::span<const Expr> elements,
                         const ColumnNumbers& needed) {
  Lead(arrays, needed);
  Unnest unnest;
  std::vector<Type> types;
  for (const Expr& element : elements) {
    unnest.arrays.push_back(record_head::kWidth + static_cast<uint32_t>(types.size()));
    types.push_back(element.type);
    numbers_.push_back(NumberOf(element));
  }
  plan_ = MakeUnnest(std::move(plan_), std::move(unnest), types);
}

void RecordRows::Through(Records node) {
  const std::vector<Type> types = plan_.types;
  plan_ = MakeTimeNode({std::move(node)}, std::move(plan_), types);
}

RecordRows RecordRows::Above(Records node, std::vector<RecordRows> inputs,
                             std::span<const Expr> columns) {
  Plan plan{.node = Timed(TimeNode{std::move(node)})};
  for (RecordRows& input : inputs) plan.inputs.push_back(std::move(input.plan_));
  std::vector<Expr> all = HeadColumns();
  all.insert(all.end(), columns.begin(), columns.end());
  std::vector<uint32_t> numbers;
  for (const Expr& column : all) {
    plan.types.push_back(column.type);
    numbers.push_back(NumberOf(column));
  }
  return {std::move(plan), std::move(numbers)};
}

std::vector<Expr> RecordRows::ColumnsFrom(size_t place) const {
  std::vector<Expr> columns;
  for (; place < numbers_.size(); ++place)
    columns.push_back(MakeColumn(numbers_[place], plan_.types[place]));
  return columns;
}

Plan RecordRows::Finish(std::span<const Expr> columns) && {
  std::vector<Expr> exprs;
  exprs.reserve(columns.size());
  for (const Expr& column : columns) exprs.push_back(Placed(OrNull(column)));
  return MakeProject(std::move(plan_), std::move(exprs));
}

Plan RecordRows::FinishWithPlaces(std::span<const uint32_t> places) && {
  return MakeSelection(std::move(plan_), places);
}

TableKey TableKeyAt(uint32_t first, const RowsKind& kind) {
  TableKey key{ColumnRange(kind.key.size() + kind.bounds.size())};
  for (uint32_t& column : key.columns) column += first;
  if (kind.bounds.empty()) return key;
  std::ranges::rotate(key.columns, key.columns.end() - 1);
  // The retention of a fixed window counts from its start.
  const KsqlWindowing& window = kind.window;
  if (window.retention_ms > 0)
    key.lasts = window.retention_ms + (window.kind == KeyWindow::kSession ? 1 : -window.size_ms);
  return key;
}

std::vector<Expr> WholeKeyOf(const RowsKind& kind) {
  std::vector<Expr> whole;
  whole.reserve(kind.key.size() + kind.bounds.size());
  for (const KeyColumn& column : kind.key) whole.push_back(column.value);
  whole.insert(whole.end(), kind.bounds.begin(), kind.bounds.end());
  return whole;
}

}  // namespace freshet
