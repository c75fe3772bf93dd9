// The names that a FROM clause gives to the columns of its plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/ast/query.h"
#include "sql/catalog/relation.h"
#include "sql/types/sql_error.h"

namespace freshet {

class PatternTerms;

struct ScopeColumn {
  std::string name;
  Expr value;  // A column of the plan, or what USING has merged from two.
  ColumnOrigin origin;
};

class Scope {
 public:
  Scope() = default;  // Without FROM.

  static Scope OfRelation(const Relation& relation);
  static Scope OfColumns(std::string name, std::span<const std::string> column_names,
                         std::span<const Type> types);

  // Of a function in FROM that gives no record. The name of the relation means its one column.
  static Scope OfScalar(std::string name, std::string column_name, Type type);

  // For a scope of one range. `origins` are as in BoundQuery.
  void SetOrigins(std::span<const ColumnOrigin> origins);

  // Hides every other name of a relation.
  void Rename(const ast::Alias& alias);

  // Adds the names of a join's right input. Throws if both have a relation of one name.
  void Append(Scope right);

  // For the side of an outer join that may have no row. It may widen by a column, to hold true.
  void MarkPadded();

  // For USING: `merged` come first, in place of all that have their names.
  void Merge(std::vector<ScopeColumn> merged, const std::optional<ast::Name>& alias);

  // For MATCH_RECOGNIZE: adds a range with the columns of `input`, and widens by one more. Bare
  // names reach only those of a range without a name.
  void AppendPatternRows(std::string name, const Scope& input);

  // Null outside DEFINE and MEASURES.
  PatternTerms* pattern() const { return pattern_; }
  void set_pattern(PatternTerms* pattern) { pattern_ = pattern; }

  // What a qualifier can name.
  struct Range {
    std::string schema;  // Empty once it has an alias, and for what is not in the catalog.
    std::string name;
    std::string hidden_name;  // What its alias replaced.
    std::vector<ScopeColumn> columns;
    bool is_scalar = false;
    bool may_be_padding = false;
    std::optional<ScopeColumn> key_column;  // One that is NULL only in padding.
  };

  // These give null if the name is left to an enclosing query, and throw if it is wrong here.
  const Range* FindRange(std::span<const std::string> qualifier, size_t position) const;
  const ScopeColumn* Find(const ast::ColumnName& name, size_t position) const;

  // For a name that neither this scope nor any around it has.
  SqlError NoSuchRange(const std::string& name, size_t position) const;
  SqlError NoSuchColumn(const ast::ColumnName& name, size_t position) const;

  bool empty() const { return ranges_.empty(); }

  // Those that a bare name can reach, in the order of *.
  const std::vector<ScopeColumn>& columns() const { return columns_; }
  bool HasColumn(std::string_view name) const;
  uint32_t width() const { return width_; }  // Of the plan.

  // The primary key of the table that a plan column comes from; empty if there is none.
  std::span<const uint32_t> KeyThatDetermines(uint32_t column) const;

  std::string Describe(uint32_t column) const;  // For messages: "o.total".

  // A relation of the catalog in FROM, even if a join's alias has hidden its name.
  struct Member {
    RelationId relation;
    std::string name;    // Or its alias.
    uint32_t begin = 0;  // Its first column in the plan.
    bool may_be_padding = false;
  };
  const std::vector<Member>& members() const { return members_; }

 private:
  struct KeyedTable {
    uint32_t begin;
    uint32_t end;
    std::vector<uint32_t> key;
  };

  void AddRange(Range range);

  std::vector<Range> ranges_;
  std::vector<ScopeColumn> columns_;
  std::vector<KeyedTable> keyed_tables_;
  std::vector<Member> members_;
  uint32_t width_ = 0;
  PatternTerms* pattern_ = nullptr;
};

}  // namespace freshet
