// Plans a WITH clause, recursive or not.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sql/ast/query.h"
#include "sql/binder/context.h"

namespace freshet {

// Its queries are in reach for as long as it lives.
class WithClause {
 public:
  WithClause(std::span<const ast::CommonTable> tables, BindContext& context,
             bool recursive = false);
  WithClause(const WithClause&) = delete;
  WithClause& operator=(const WithClause&) = delete;
  ~WithClause();

  // `plan` may read the queries, and must hold all that does.
  Plan Wrap(Plan plan) &&;

 private:
  void Add(const ast::Alias& alias, BoundQuery query);
  void AddRecursive(std::span<const ast::CommonTable> tables);

  BindContext& context_;
  size_t outer_tables_;
  Let let_;
  std::vector<Plan> plans_;
};

// The innermost query in reach that has this name, or null.
const CommonTable* FindCommonTable(const ast::QualifiedName& name, const BindContext& context);

}  // namespace freshet
