// The FROM clause of a persistent or a push query.
#pragma once

#include <array>
#include <vector>

#include "sql/ksql/record_rows.h"

namespace freshet {

class FromClause {
 public:
  // Adds the sources to `columns`, which outlives this.
  FromClause(const ast::KsqlSelect& select, QueryColumns& columns);

  const RowsKind& kind() const { return kind_; }

  // Whether a table's records may be tombstones of keys that it never had.
  bool has_stray_tombstones() const { return kind_.is_table && !joins_.empty(); }

  RecordRows Plan(const ColumnNumbers& needed) const;

 private:
  struct JoinStep {
    RecordJoin node;
    bool is_swapped = false;                   // The new source is the node's left input.
    std::array<std::vector<Expr>, 2> leading;  // By the node's inputs: matched keys and own keys.
    std::vector<Expr> result_keys;
  };

  // One input of a join, with its side of the condition.
  struct Side {
    bool IsJoinedByKey() const;

    RowsKind kind;
    Spelled joined;
    bool is_kept = false;
  };

  std::array<Side, 2> BindSides(const ast::KsqlJoin& join, const QuerySource& right) const;
  void AddJoin(const ast::KsqlJoin& join, bool is_last);
  void KeyByMatch(const std::array<Side, 2>& sides, const ast::KsqlJoin& join, bool is_last,
                  JoinStep& step);

  QueryColumns& columns_;
  RowsKind kind_;
  std::vector<JoinStep> joins_;
};

}  // namespace freshet
