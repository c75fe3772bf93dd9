// Copies parts of a relation's definition to a new table, for CREATE TABLE (LIKE ...).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// One LIKE clause, whose columns are to follow those that the table has so far.
class LikeClause {
 public:
  LikeClause(const ast::LikeTable& written, Relation& table, BindContext& context);

  void CopyColumns();

  std::optional<ast::Key> PrimaryKey() const;

  // These are due once the table has its key.
  void CopyChecks();
  void CopyIndexes(std::vector<Relation>& indexes);

 private:
  std::optional<Sequence> SequenceOfCopy(const ColumnDefinition& column) const;
  Relation CopyIndex(const Relation& index, std::span<const Relation> others) const;

  const ast::LikeTable& written_;
  RelationPtr model_;
  Relation& table_;
  BindContext& context_;
  std::vector<uint32_t> places_;  // In the table, for each of the model's columns that is visible.
};

}  // namespace freshet
