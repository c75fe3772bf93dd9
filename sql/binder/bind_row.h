// Types row constructors, their comparisons, and the selection of fields.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"

namespace freshet {

// The fields of an ast::Row, with t.* and (x).* expanded. Any other expression is one field.
std::vector<Located> BindRowFields(const ast::Expr& expr, const ExprSite& site);

// Field by field, as (a, b) < (c, d) is. Of one field each, it is ApplyOperator.
Expr CompareRows(std::string_view symbol, std::vector<Located> left, std::vector<Located> right,
                 size_t position, BindContext& context);

// row op other, where `row` came from BindRowFields. Unless `other` is a row constructor or a
// subquery, they compare as records, in which NULL equals NULL.
Expr CompareWithRow(std::string_view symbol, std::span<const Located> row, const ast::Expr& other,
                    size_t position, const ExprSite& site);

void RequireSameWidth(std::span<const Located> left, std::span<const Located> right,
                      size_t position);

// Whether every field of a record is NULL or, if `negated`, whether none is.
Expr TestFieldsForNull(Expr record, bool negated, BindContext& context);

Expr BindRow(const ast::Expr& expr, const ExprSite& site);
Expr BindField(const ast::Field& field, const ast::Expr& expr, const ExprSite& site);

// What an ast::AllFields, (x).*, stands for in a select list.
std::vector<ScopeColumn> BindAllFields(const ast::Expr& expr, const ExprSite& site);

// One column for each field of a value of a record type.
std::vector<ScopeColumn> FieldsOfRecord(const Expr& record, BindContext& context);

}  // namespace freshet
