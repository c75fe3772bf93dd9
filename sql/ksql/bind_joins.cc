#include "sql/ksql/bind_joins.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/ksql/bind_query.h"

namespace freshet {
namespace {

constexpr int64_t kDefaultJoinRetention = kMicrosPerDay / 1000;

const QuerySource& AddReadSource(const ast::KsqlSource& written, QueryColumns& columns) {
  KsqlObject object = ResolveKsqlObject(written.name, columns.catalog());
  RelationPtr records = object.records;
  return columns.AddSource(written, std::move(object), std::move(records));
}

size_t OnlySourceOf(const Expr& value, const QueryColumns& columns, size_t position) {
  std::set<size_t> sources;
  for (const uint32_t number : ColumnsRead(value)) {
    size_t source = 0;
    columns.Find(number, &source);
    sources.insert(source);
  }
  if (sources.size() == 1) return *sources.begin();
  throw InvalidQuery("each side of a join's condition must name columns of exactly one source",
                     position);
}

void SetWithin(const ast::KsqlJoin& join, RecordJoin& node) {
  if (join.within.has_value() != (node.kind == RecordJoin::Kind::kStreams)) {
    throw InvalidQuery(join.within ? "only a join of two streams takes WITHIN"
                                   : "a join of two streams needs WITHIN",
                       join.position);
  }
  if (!join.within) return;
  node.before = join.within->before;
  node.after = join.within->after;
  node.grace =
      join.within->grace.value_or(std::max<int64_t>(kDefaultJoinRetention - 2 * node.before, 0));
  node.waits = join.within->grace && (node.keeps_left || node.keeps_right);
}

bool IsSession(const RowsKind& kind) { return kind.window.kind == KeyWindow::kSession; }

}  // namespace

bool FromClause::Side::IsJoinedByKey() const {
  return kind.key.size() == 1 && std::ranges::count(kind.key[0].spellings, joined) > 0;
}

FromClause::FromClause(const ast::KsqlSelect& select, QueryColumns& columns)
    : columns_(columns), kind_(columns.KindOf(AddReadSource(select.from, columns))) {
  for (const ast::KsqlJoin& join : select.joins) AddJoin(join, &join == &select.joins.back());
  for (KeyColumn& key : kind_.key)
    std::erase_if(key.spellings, [](const Spelled& spelled) { return !spelled.is_column(); });
}

std::array<FromClause::Side, 2> FromClause::BindSides(const ast::KsqlJoin& join,
                                                      const QuerySource& right) const {
  const ast::Expr& condition = join.condition;
  const auto* equality = std::get_if<ast::Operator>(&condition.node);
  if (equality == nullptr || equality->symbol != "=") {
    throw SqlError(SqlState::kFeatureNotSupported, "a join's condition must be one equality")
        .WithHint("Put further conditions in WHERE.")
        .At(condition.position);
  }
  RowScope scope(columns_, "a join's condition");
  std::array<Spelled, 2> joined;
  std::array<bool, 2> is_of_right{};
  for (size_t index = 0; index < 2; ++index) {
    const ast::Expr& written = condition.args[index];
    joined.at(index) = Spelled::Of(written, BindKsqlExpr(written, scope));
    is_of_right.at(index) = OnlySourceOf(joined.at(index).value, columns_, ast::StartOf(written)) ==
                            columns_.sources().size() - 1;
  }
  if (is_of_right[0] == is_of_right[1]) {
    throw InvalidQuery(
        fmt::format("the condition must compare \"{}\" with an earlier source", right.alias),
        condition.position);
  }
  if (is_of_right[0]) std::swap(joined[0], joined[1]);
  if (joined[0].value.type != joined[1].value.type) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("cannot join {} to {}", KsqlTypeName(joined[0].value.type),
                               KsqlTypeName(joined[1].value.type)))
        .WithHint("Cast one side to the other's type.")
        .At(condition.position);
  }
  CheckKeyType(joined[0].value.type, condition.position);
  using enum ast::KsqlJoin::Kind;
  return {Side{kind_, std::move(joined[0]), join.kind == kLeft || join.kind == kFull},
          Side{columns_.KindOf(right), std::move(joined[1]), join.kind >= kRight}};
}

void FromClause::AddJoin(const ast::KsqlJoin& join, bool is_last) {
  using enum RecordJoin::Kind;
  const std::array<Side, 2> sides = BindSides(join, AddReadSource(join.source, columns_));
  JoinStep step{.is_swapped = sides[0].kind.is_table && !sides[1].kind.is_table};
  const Side& left = sides.at(step.is_swapped ? 1 : 0);
  const Side& right = sides.at(step.is_swapped ? 0 : 1);
  RecordJoin& node = step.node = {.keeps_left = left.is_kept, .keeps_right = right.is_kept};
  if (left.kind.is_table) {
    node.kind = left.IsJoinedByKey() ? kTables : kForeignKey;
    if (!right.IsJoinedByKey())
      throw InvalidQuery("a join of tables must be on the right one's whole primary key",
                         join.position);
  } else {
    node.kind = right.kind.is_table ? kStreamTable : kStreams;
  }
  if (node.keeps_right && node.kind == kStreamTable)
    throw InvalidQuery("a join of a stream and a table cannot keep the table's unmatched rows",
                       join.position);
  if (node.keeps_right && node.kind == kForeignKey)
    throw InvalidQuery("a join by a foreign key must be an inner or a left join", join.position);
  SetWithin(join, node);

  const bool is_windowed = !left.kind.bounds.empty() || !right.kind.bounds.empty();
  if (is_windowed && (left.kind.bounds.size() != right.kind.bounds.size() ||
                      IsSession(left.kind) != IsSession(right.kind) || !left.IsJoinedByKey() ||
                      !right.IsJoinedByKey())) {
    throw InvalidQuery("a windowed source joins only one with windows of its kind, by their keys",
                       join.position);
  }
  for (size_t input = 0; input < 2; ++input) {
    const Side& side = input == 0 ? left : right;
    std::vector<Expr>& leading = step.leading.at(input);
    leading = side.IsJoinedByKey() ? WholeKeyOf(side.kind) : std::vector{side.joined.value};
    // Fixed windows match by their starts.
    if (is_windowed && !IsSession(side.kind)) {
      leading[2] = MakeCall("+", leading[1],
                            MakeConstant(Value::Of(TypeId::kInt64, sides[0].kind.window.size_ms)));
    }
    node.keys = static_cast<uint32_t>(leading.size());
    if (!side.kind.is_table || side.IsJoinedByKey()) continue;
    std::ranges::copy(WholeKeyOf(side.kind), std::back_inserter(leading));
    node.own_keys = static_cast<uint32_t>(side.kind.key.size());
  }

  if (node.kind == kForeignKey) {
    for (KeyColumn& key : kind_.key)
      step.result_keys.push_back(key.value = columns_.NewColumn(key.value.type));
    // An earlier join's key stays the key, and needs its name.
    if (is_last && std::ranges::none_of(kind_.key[0].spellings, &Spelled::is_column)) {
      columns_.NameJoinKey(kind_.key[0].value);
      kind_.key[0].spellings = {Spelled::OfColumn(kind_.key[0].value)};
    }
  } else {
    KeyByMatch(sides, join, is_last, step);
  }
  joins_.push_back(std::move(step));
}

void FromClause::KeyByMatch(const std::array<Side, 2>& sides, const ast::KsqlJoin& join,
                            bool is_last, JoinStep& step) {
  KeyColumn key{columns_.NewColumn(sides[0].joined.value.type), {}, "a column that it joins by"};
  if (join.kind != ast::KsqlJoin::Kind::kFull) {
    key.spellings =
        sides[0].IsJoinedByKey() ? sides[0].kind.key[0].spellings : std::vector{sides[0].joined};
    key.spellings.push_back(sides[1].joined);
  }
  if (is_last && std::ranges::none_of(key.spellings, &Spelled::is_column)) {
    columns_.NameJoinKey(key.value);
    key.spellings = {Spelled::OfColumn(key.value)};
    key.description = fmt::format("the join's key \"{}\"", columns_.join_key()->name);
  }
  kind_.is_table = sides[0].kind.is_table && sides[1].kind.is_table;
  kind_.key = {std::move(key)};
  for (Expr& bound : kind_.bounds) bound = columns_.NewColumn(bound.type);
  step.result_keys = WholeKeyOf(kind_);
}

RecordRows FromClause::Plan(const ColumnNumbers& needed) const {
  // What is read after the first so many joins.
  std::vector<ColumnNumbers> later(joins_.size() + 1, needed);
  for (size_t index = joins_.size(); index-- > 0;) {
    later[index] = later[index + 1];
    for (const std::vector<Expr>& leading : joins_[index].leading)
      AddColumnsRead(leading, later[index]);
  }
  const auto read = [&](size_t index) {
    const QuerySource& source = columns_.sources()[index];
    RecordRows rows(source, later[0]);
    if (!joins_.empty() && !source.object.is_table) rows.DropNullValues();
    return rows;
  };
  RecordRows rows = read(0);
  for (size_t index = 0; index < joins_.size(); ++index) {
    const JoinStep& step = joins_[index];
    std::vector<RecordRows> inputs;
    inputs.push_back(std::move(rows));
    inputs.insert(step.is_swapped ? inputs.begin() : inputs.end(), read(index + 1));
    std::vector<Expr> columns = step.result_keys;
    for (size_t input = 0; input < 2; ++input) {
      inputs[input].Lead(step.leading.at(input), later[index + 1]);
      std::ranges::move(inputs[input].ColumnsFrom(step.node.FirstValue(input)),
                        std::back_inserter(columns));
    }
    rows = RecordRows::Above({step.node}, std::move(inputs), columns);
  }
  return rows;
}

}  // namespace freshet
