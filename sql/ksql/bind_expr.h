// Gives ksqlDB's expressions their types and meaning.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/expr.h"
#include "sql/catalog/catalog.h"
#include "sql/expr/expr.h"

namespace freshet {

// What an expression's place in its statement decides.
class KsqlScope {
 public:
  virtual ~KsqlScope() = default;

  virtual const Catalog& catalog() const = 0;

  // Is asked first of every node but a lambda's parameter. It gives or refuses each ColumnName,
  // aggregate and table function, and may stand in for any other node.
  virtual std::optional<Expr> Intercept(const ast::Expr& expr) = 0;
};

// An uncast NULL has the type kUnknown. The result may fail for a row: see OrNull.
Expr BindKsqlExpr(const ast::Expr& expr, KsqlScope& scope);

// Throws unless it is a boolean. `clause` is for the error: "WHERE". A comparison of a column with
// a constant, under the top-level AND, comes as the optimizer knows it, so that keys can be used.
Expr BindKsqlCondition(const ast::Expr& expr, KsqlScope& scope, std::string_view clause);

// A value of INSERT ... VALUES as `type`, or throws. It reads no column.
Expr BindKsqlValue(const ast::Expr& expr, Type type, const Catalog& catalog);

// NULL where `expr` fails. In a job, a failure other than that of arithmetic on NULL is listed in
// freshet.errors.
Expr OrNull(Expr expr);

// ROWTIME from a TIMESTAMP column, which fails where that is NULL, malformed or negative. Throws
// if the column's type or the format cannot give a time.
Expr RecordTimeOf(Expr column, const std::string& format);

// Milliseconds since 1970 as a timestamp. One that is too late is the latest; it never fails.
Expr PaceTimeOf(Expr millis);

Type ResolveKsqlType(const ast::TypeName& name, const Catalog& catalog);
std::string KsqlTypeName(Type type);  // "ARRAY<STRUCT<`A` DECIMAL(4, 2)>>"

std::vector<std::string> KsqlScalarFunctionNames();  // Sorted, in upper case.

}  // namespace freshet
