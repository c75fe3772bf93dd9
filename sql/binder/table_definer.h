// Adds columns and constraints to the definition of a table, for CREATE TABLE and ALTER TABLE.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

void CheckColumnType(const Relation& relation, const ColumnDefinition& column);

// Extends the layout too, for the kinds of relation whose columns decide it.
void AddColumn(Relation& relation, ColumnDefinition column);

void AddRowId(Relation& table);  // As its key.

Expr BindDefault(const ast::Expr& written, const ColumnDefinition& column, BindContext& context);

// Of a generated column. If `column` is null, the expression keeps its own type.
Expr BindGeneration(const ast::Expr& written, const Relation& table, const ColumnDefinition* column,
                    BindContext& context);

// False for "c AS expression", which is text until FinishGeneratedColumn.
inline bool HasWrittenType(const ast::ColumnDefinition& column) {
  return !column.type.name.name.empty();
}

// Binds its expression, once all the columns that it may read are there.
void FinishGeneratedColumn(const ast::ColumnDefinition& written, Relation& relation,
                           BindContext& context);

std::optional<TypeId> SerialType(const ast::TypeName& type);  // None unless it is a serial.

class LikeClause;

class TableDefiner {
 public:
  // `indexes` gets those of new UNIQUE constraints. `old_indexes` are those that the table keeps.
  TableDefiner(Relation& table, std::vector<Relation>& indexes, BindContext& context,
               std::span<const RelationPtr> old_indexes = {})
      : table_(table), indexes_(indexes), context_(context), old_indexes_(old_indexes) {}

  void Create(const ast::TableElements& elements);
  void Extend(const ast::TableElements& elements);

  // Throws 42710 if the table has a constraint of that name.
  void CheckNameIsFree(const std::string& constraint) const;
  bool HasConstraint(const std::string& name) const;

 private:
  std::vector<LikeClause> AddColumns(const ast::TableElements& elements);
  void AddKeyOrRowId(std::vector<ast::Key> keys, std::span<const LikeClause> likes);
  void AddWrittenColumn(const ast::ColumnDefinition& written);
  void AddPrimaryKey(const ast::Key& key);
  void AddUniqueKey(const ast::Key& key, bool may_be_redundant);
  void AddCheck(const ast::Check& check);
  void AddForeignKey(const ast::ForeignKey& written);

  std::vector<uint32_t> ResolveKey(const ast::Key& key, std::string_view kind) const;
  std::string NameConstraint(const std::optional<std::string>& written,
                             std::span<const std::string> columns, std::string_view suffix) const;

  Relation& table_;
  std::vector<Relation>& indexes_;
  BindContext& context_;
  std::span<const RelationPtr> old_indexes_;
};

}  // namespace freshet
