// The columns that a query's expressions can name. Each has a number that holds for the whole
// query, so that all of it is bound before any plan is made, and only what is read is carried
// along. The first numbers are those of record_head.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/ast/ksql.h"
#include "sql/catalog/ksql.h"
#include "sql/ksql/bind_expr.h"

namespace freshet {

inline constexpr std::string_view kWindowStartName = "WINDOWSTART";
inline constexpr std::string_view kWindowEndName = "WINDOWEND";

bool IsPseudoColumnName(std::string_view name);

struct NamedColumn {
  enum class Kind : uint8_t { kKey, kWindowBound, kValue, kPseudo };

  std::string name;
  Kind kind;
  Expr value;      // A reference to its number.
  uint32_t place;  // In the relation that is read.
};

struct QuerySource {
  std::vector<Expr> ColumnsOfKind(NamedColumn::Kind kind) const;

  KsqlObject object;
  RelationPtr read;
  std::string alias;
  std::vector<NamedColumn> columns;
};

// An expression as it was written, as far as that decides whether it selects a key: AS_VALUE(k)
// and CAST(k AS INT) may have k's value, but do not.
struct Spelled {
  static Spelled Of(const ast::Expr& written, Expr value);
  static Spelled OfColumn(Expr value);

  bool is_column() const;
  bool operator==(const Spelled&) const = default;

  Expr value;
  size_t form = 0;
  std::string function;
};

struct KeyColumn {
  Expr value;
  std::vector<Spelled> spellings;  // Any of these selects it, the first rather than the others.
  std::string description;         // For an error.
};

// What a query's rows are at some point.
struct RowsKind {
  bool is_table = false;
  std::vector<KeyColumn> key;
  KsqlWindowing window;
  std::vector<Expr> bounds;  // The window's start and end, or none.
};

class QueryColumns {
 public:
  explicit QueryColumns(const Catalog& catalog);

  const Catalog& catalog() const { return catalog_; }
  std::span<const QuerySource> sources() const { return sources_; }

  // `read` is the object's source, its view, or for an object of another dialect, that.
  const QuerySource& AddSource(const ast::KsqlSource& written, KsqlObject object, RelationPtr read);
  RowsKind KindOf(const QuerySource& source) const;

  Expr NewColumn(Type type);
  static Expr Head(uint32_t column);
  size_t size() const { return types_.size(); }

  // Gives a join's key a name, where no column stands for it.
  void NameJoinKey(Expr key);
  const std::optional<NamedColumn>& join_key() const { return join_key_; }

  // Under WINDOW, their names are those of its bounds.
  void HideWindowBounds() { hides_window_bounds_ = true; }

  Expr Resolve(const ast::ColumnName& name, size_t position) const;
  const QuerySource& ResolveSource(const std::string& qualifier, size_t position) const;

  // That of a result's column which only repeats this one.
  std::string ResultName(const ast::ColumnName& name, size_t position) const;
  bool AnySourceHas(std::string_view name) const;

  // Null if it is no source's.
  const NamedColumn* Find(uint32_t number, size_t* source = nullptr) const;

 private:
  const Catalog& catalog_;
  std::vector<QuerySource> sources_;
  std::optional<NamedColumn> join_key_;
  std::vector<Type> types_;
  bool hides_window_bounds_ = false;
};

// For an expression over single rows. `clause` is for errors: "WHERE".
class RowScope : public KsqlScope {
 public:
  RowScope(const QueryColumns& columns, std::string_view clause)
      : columns_(columns), clause_(clause) {}

  const Catalog& catalog() const final { return columns_.catalog(); }
  std::optional<Expr> Intercept(const ast::Expr& expr) override;

 private:
  const QueryColumns& columns_;
  std::string_view clause_;
};

uint32_t NumberOf(const Expr& column);
const ast::FunctionCall* AsCall(const ast::Expr& expr);
bool IsTableFunction(const ast::Expr& expr);

// Throws unless values of that type can be a key.
void CheckKeyType(Type type, size_t position);

SqlError InvalidQuery(std::string message, size_t position);

}  // namespace freshet
