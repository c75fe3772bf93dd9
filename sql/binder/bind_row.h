// Types row constructors, their comparisons, and the selection of fields.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"

namespace freshet {

// The fields of an ast::Row, with t.* and (x).* expanded. Any other expression is one field.
std::vector<Located> BindRowFields(const ast::Expr& expr, const ExprSite& site);

// Field by field, as (a, b) < (c, d) is. Of one field each, it is ApplyOperator.
Expr CompareRows(std::string_view symbol, std::vector<Located> left, std::vector<Located> right,
                 size_t position, BindContext& context);

// A record of typed fields, as a whole-row reference gives.
Expr MakeRecord(std::vector<Expr> fields, std::span<const std::string> names);

// What an ast::AllFields, (x).*, stands for in a select list.
std::vector<ScopeColumn> BindAllFields(const ast::Expr& expr, const ExprSite& site);

// One column for each field of a value of a record type.
std::vector<ScopeColumn> FieldsOfRecord(const Expr& record, BindContext& context);

}  // namespace freshet
