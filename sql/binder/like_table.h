// Copies parts of a relation's definition to a new table, for CREATE TABLE (LIKE ...).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// One LIKE clause, whose columns are to follow those that the table has so far.
class LikeClause {
 public:
  using AddWritten = std::function<void(const ast::ColumnDefinition&)>;

  LikeClause(const ast::LikeTable& written, Relation& table, BindContext& context);

  // An identity column gets a sequence of its own, so it is added as if it had been written.
  void CopyColumns(const AddWritten& add_written);

  std::optional<ast::Key> PrimaryKey() const;

  // These are due once the table has its key.
  void CopyChecks();
  void CopyIndexes(std::vector<Relation>& indexes);

 private:
  ast::ColumnDefinition AsIdentity(const ColumnDefinition& column, const Sequence& sequence) const;
  std::optional<Expr> DefaultOf(uint32_t column) const;
  Relation CopyIndex(const Relation& index, std::span<const Relation> others) const;

  const ast::LikeTable& written_;
  RelationPtr model_;
  Relation& table_;
  BindContext& context_;
  std::vector<uint32_t> places_;  // In the table, for each of the model's columns that is visible.
};

}  // namespace freshet
