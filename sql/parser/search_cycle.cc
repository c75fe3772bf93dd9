#include "sql/parser/search_cycle.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_primary.h"

namespace freshet {
namespace {

using Names = std::vector<ast::Name>;

SqlError Malformed(std::string message, size_t position) {
  return SqlError(SqlState::kSyntaxError, std::move(message)).At(position);
}

bool Has(std::span<const ast::Name> names, const std::string& text) {
  return std::ranges::count(names, text, &ast::Name::text) > 0;
}

ast::Expr Column(const ast::Name& name) {
  return MakeNode(ast::ColumnName{{}, name.text}, name.position);
}

ast::Expr Infix(std::string symbol, ast::Expr left, ast::Expr right) {
  const size_t position = left.position;
  return MakeNode(ast::Operator{std::move(symbol)}, position,
                  Arguments(std::move(left), std::move(right)));
}

ast::Expr Bigint(std::string digits, size_t position) {
  return MakeCastNode(MakeLiteralNode(ast::Literal::Kind::kInteger, std::move(digits), position),
                      {.name = {"pg_catalog", "int8", position}}, position);
}

// ROW(fields..., columns...)
ast::Expr RowOf(const Names& columns, std::vector<ast::Expr> fields = {}) {
  fields.reserve(fields.size() + columns.size());
  for (const ast::Name& column : columns) fields.push_back(Column(column));
  return MakeNode(ast::Row{.has_keyword = true}, columns.front().position, std::move(fields));
}

ast::Expr PathOf(const Names& columns) {
  return MakeNode(ast::Array{}, columns.front().position, Arguments(RowOf(columns)));
}

bool GivesSeveralColumns(const ast::Expr& item) {
  return std::holds_alternative<ast::Star>(item.node) ||
         std::holds_alternative<ast::AllFields>(item.node);
}

// Null unless the item is, or joins, the relation `name`.
const ast::FromItem* FindReference(const ast::FromItem& item, const std::string& name) {
  if (const auto* join = std::get_if<ast::Join>(&item.node)) {
    const ast::FromItem* left = FindReference(*join->left, name);
    return left != nullptr ? left : FindReference(*join->right, name);
  }
  const auto* table = std::get_if<ast::NamedTable>(&item.node);
  return table != nullptr && table->name.schema.empty() && table->name.name == name ? &item
                                                                                    : nullptr;
}

// Those of the column list, and then those that the first SELECT plainly gives.
Names ColumnNames(const ast::Alias& alias, const ast::Query& query) {
  if (const auto* chain = std::get_if<ast::SetOperation>(&query.body)) {
    return ColumnNames(alias, chain->operands.front());
  }
  Names names = alias.columns;
  const auto* select = std::get_if<ast::Select>(&query.body);
  const size_t items = select != nullptr ? select->items.size() : 0;
  while (names.size() < items) {
    const ast::SelectItem& item = select->items[names.size()];
    const auto* column = std::get_if<ast::ColumnName>(&item.expr.node);
    if (!item.alias && column == nullptr) break;
    names.push_back({item.alias ? *item.alias : column->name, item.expr.position});
  }
  if (names.empty() || names.size() < items) {
    throw NotSupported("SEARCH or CYCLE without a name for each column", alias.name.position)
        .WithHint("List the columns after the name of the WITH query.");
  }
  return names;
}

// Puts each term of the recursion into the FROM of a SELECT that adds the clauses' columns.
class Rewriter {
 public:
  explicit Rewriter(ast::CommonTable& table)
      : table_(table),
        chain_(UnionOf(table)),
        own_columns_(ColumnNames(table.alias, *table.query)),
        reference_(ReferenceName()) {
    CheckRecursiveOutputs();
    TypeLiterals();
    columns_ = own_columns_;
    // With all that the term gives, a column list that is too short cannot drop a column.
    start_.items.push_back({MakeNode(ast::Star{}, table.query->position)});
    for (const ast::Name& column : own_columns_) step_.items.push_back({Column(column)});
  }

  void ParseSearch(TokenStream& in) {
    const bool is_breadth_first = in.Accept("breadth");
    if (!is_breadth_first) in.Expect("depth");
    in.Expect("first by");
    const Names keys = ParseKeys(in, "search");
    in.Expect("set");
    const ast::Name order = ParseNewName(in);
    if (!is_breadth_first) {
      Add(order, PathOf(keys), Infix("||", Column(Carry(order)), PathOf(keys)));
      return;
    }
    ast::Expr depth = MakeNode(ast::Field{"f1"}, order.position, Arguments(Column(Carry(order))));
    Add(order, RowOf(keys, Arguments(Bigint("0", order.position))),
        RowOf(keys, Arguments(Infix("+", std::move(depth), Bigint("1", order.position)))));
  }

  void ParseCycle(TokenStream& in) {
    const Names keys = ParseKeys(in, "cycle");
    in.Expect("set");
    const ast::Name mark = ParseNewName(in);
    const bool has_values = in.Accept("to");
    Copies on_cycle = has_values ? ParseTwice(in) : Booleans("true", mark.position);
    if (has_values) in.Expect("default");
    Copies otherwise = has_values ? ParseTwice(in) : Booleans("false", mark.position);
    in.Expect("using");
    const ast::Name path = ParseNewName(in);
    if (path.text == mark.text) {
      throw Malformed("cycle mark column name and cycle path column name are the same",
                      path.position);
    }

    const ast::Name last_path = Carry(path);
    ast::Expr is_repeated =
        MakeNode(ast::Quantified{"="}, mark.position, Arguments(RowOf(keys), Column(last_path)));
    Add(mark, std::move(otherwise.first),
        MakeNode(ast::Case{.has_else = true}, mark.position,
                 Arguments(std::move(is_repeated), std::move(on_cycle.first),
                           std::move(otherwise.second))));
    Add(path, PathOf(keys), Infix("||", Column(last_path), PathOf(keys)));
    step_.where = Infix("<>", Column(Carry(mark)), std::move(on_cycle.second));
  }

  void Finish() && {
    Wrap(chain_.operands.front(), std::move(start_), own_columns_);
    // If a * has given too many columns, these names then occur twice, and cannot be used.
    carried_.insert(carried_.begin(), own_columns_.begin(), own_columns_.end());
    Wrap(chain_.operands.back(), std::move(step_), std::move(carried_));
    table_.alias.columns = std::move(columns_);
  }

 private:
  using Copies = std::pair<ast::Expr, ast::Expr>;

  static ast::SetOperation& UnionOf(ast::CommonTable& table) {
    const size_t position = table.alias.name.position;
    auto* chain = std::get_if<ast::SetOperation>(&table.query->body);
    if (chain == nullptr) throw Malformed("WITH query is not recursive", position);
    const auto* last = std::get_if<ast::Select>(&chain->operands.back().body);
    if (chain->operands.size() > 2 || last == nullptr) {
      throw NotSupported("SEARCH or CYCLE on other than the UNION of two SELECTs", position);
    }
    return *chain;
  }

  static Copies Booleans(const std::string& text, size_t position) {
    return {MakeLiteralNode(ast::Literal::Kind::kBoolean, text, position),
            MakeLiteralNode(ast::Literal::Kind::kBoolean, text, position)};
  }

  // A literal, perhaps with a type before it.
  static Copies ParseTwice(TokenStream& in) {
    ast::Expr value = ParsePrimary(in);
    const auto* cast = std::get_if<ast::Cast>(&value.node);
    const auto* literal =
        std::get_if<ast::Literal>(&(cast != nullptr ? value.args[0] : value).node);
    if (literal == nullptr) throw Malformed("a cycle mark must be a constant", value.position);
    ast::Expr copy = MakeNode(*literal, value.position);
    if (cast != nullptr) copy = MakeCastNode(std::move(copy), *cast->type, value.position);
    return {std::move(value), std::move(copy)};
  }

  ast::Select& RecursiveTerm() { return std::get<ast::Select>(chain_.operands.back().body); }

  // What the recursive term calls the last round.
  std::string ReferenceName() {
    const ast::Name& name = table_.alias.name;
    for (const ast::FromItem& item : RecursiveTerm().from) {
      const ast::FromItem* reference = FindReference(item, name.text);
      if (reference == nullptr) continue;
      return reference->alias ? reference->alias->name.text : name.text;
    }
    throw NotSupported("SEARCH or CYCLE without a recursive reference in the last SELECT's FROM",
                       name.position);
  }

  // A * that covers the last round would take in the added columns.
  void CheckRecursiveOutputs() {
    const std::vector<ast::SelectItem>& items = RecursiveTerm().items;
    bool is_countable = true;
    for (const ast::SelectItem& item : items) {
      const auto* star = std::get_if<ast::Star>(&item.expr.node);
      is_countable = is_countable && !GivesSeveralColumns(item.expr);
      if (star != nullptr && (star->qualifier.empty() || star->qualifier.back() == reference_)) {
        throw NotSupported("* of a recursive reference with SEARCH or CYCLE", item.expr.position);
      }
    }
    if (is_countable && items.size() != own_columns_.size()) {
      throw Malformed("each UNION query must have the same number of columns",
                      chain_.operands.back().position);
    }
  }

  // Inside FROM, a NULL or a string would be text. Beside the last round's column it gets its type.
  void TypeLiterals() {
    using Kind = ast::Literal::Kind;
    std::vector<ast::SelectItem>& items = RecursiveTerm().items;
    for (size_t i = 0; i < std::min(items.size(), own_columns_.size()); ++i) {
      ast::Expr& item = items[i].expr;
      if (GivesSeveralColumns(item)) return;
      const auto* literal = std::get_if<ast::Literal>(&item.node);
      if (literal == nullptr || (literal->kind != Kind::kNull && literal->kind != Kind::kString)) {
        continue;
      }
      const size_t position = item.position;
      ast::Expr never = MakeLiteralNode(Kind::kBoolean, "false", position);
      item = MakeNode(ast::Case{.has_else = true}, position,
                      Arguments(std::move(never), InLastRound(own_columns_[i]), std::move(item)));
    }
  }

  ast::Expr InLastRound(const ast::Name& column) const {
    return MakeNode(ast::ColumnName{{reference_}, column.text}, column.position);
  }

  Names ParseKeys(TokenStream& in, std::string_view clause) const {
    Names keys = ParseList(in, ParseName);
    for (size_t i = 0; i < keys.size(); ++i) {
      const ast::Name& key = keys[i];
      if (!Has(own_columns_, key.text)) {
        throw Malformed(
            fmt::format("{} column \"{}\" not in WITH query column list", clause, key.text),
            key.position);
      }
      if (!Has(std::span(keys).first(i), key.text)) continue;
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("{} column \"{}\" specified more than once", clause, key.text))
          .At(key.position);
    }
    return keys;
  }

  ast::Name ParseNewName(TokenStream& in) const {
    ast::Name name = ParseName(in);
    if (!Has(columns_, name.text)) return name;
    throw Malformed(
        fmt::format("column name \"{}\" already used in WITH query column list", name.text),
        name.position);
  }

  void Add(const ast::Name& name, ast::Expr first, ast::Expr next) {
    columns_.push_back(name);
    start_.items.push_back({std::move(first)});
    step_.items.push_back({std::move(next)});
  }

  // Makes the recursive term hand on an added column of the last round, and gives its name there.
  ast::Name Carry(const ast::Name& column) {
    ast::Name carried{fmt::format("last round's {}", column.text), column.position};
    RecursiveTerm().items.push_back({InLastRound(column), carried.text});
    return carried_.emplace_back(std::move(carried));
  }

  void Wrap(ast::Query& term, ast::Select select, Names columns) const {
    const size_t position = term.position;
    select.from.push_back({ast::DerivedTable{std::make_unique<ast::Query>(std::move(term))},
                           ast::Alias{table_.alias.name, std::move(columns)}, position});
    term = {.body = std::move(select), .position = position};
  }

  ast::CommonTable& table_;
  ast::SetOperation& chain_;
  Names own_columns_;
  std::string reference_;
  Names columns_;
  Names carried_;
  ast::Select start_;
  ast::Select step_;
};

}  // namespace

void ParseSearchAndCycle(TokenStream& in, ast::CommonTable& table) {
  if (!in.AtAny({"search", "cycle"})) return;
  Rewriter rewriter(table);
  if (in.Accept("search")) rewriter.ParseSearch(in);
  if (in.Accept("cycle")) rewriter.ParseCycle(in);
  std::move(rewriter).Finish();
}

}  // namespace freshet
