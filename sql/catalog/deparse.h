// Turns stored definitions back into SQL, spelt as PostgreSQL's pg_get_* functions spell it, since
// clients parse that text. Names are today's, and qualified unless the catalog's viewpoint sees
// them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// kPretty leaves out the parentheses that precedence makes needless.
enum class SqlStyle : uint8_t { kPlain, kPretty };

std::string QuoteName(std::string_view name);    // Only if it needs quotes.
std::string QuoteString(std::string_view text);  // 'it''s'

// Whether its name alone finds it.
bool IsVisible(const Relation& relation, const Catalog& catalog);
bool IsVisible(std::string_view schema, std::string_view name, const Catalog& catalog);

// The search path, after the schemas that are searched without being named. Not all need exist.
std::vector<std::string_view> SchemasSearched(const Catalog& catalog);

std::string QualifiedName(const Relation& relation);                        // public."Orders"
std::string VisibleName(const Relation& relation, const Catalog& catalog);  // "Orders"

// As format_type: character varying(20), numeric(10,2)[], other.mood.
std::string DeparseType(Type type, const Catalog& catalog);

// `expr` is over the columns of `table`.
std::string DeparseExpr(const Expr& expr, const Relation& table, const Catalog& catalog,
                        SqlStyle style = SqlStyle::kPlain);

// What pg_attrdef holds for a column: its default, the nextval of a serial column, or a generated
// column's expression. Nothing for an identity column.
std::optional<std::string> DeparseDefault(const Relation& table, uint32_t column,
                                          const Catalog& catalog,
                                          SqlStyle style = SqlStyle::kPlain);

// The value of a pg_node_tree column, such as adbin, conbin or indpred. pg_get_expr reads it, and
// chooses between the styles. The first is nothing where DeparseDefault is.
std::optional<std::string> NodeTreeOfDefault(const Relation& table, uint32_t column,
                                             const Catalog& catalog);
std::string NodeTreeOf(std::span<const Expr> exprs, const Relation& table, const Catalog& catalog);
std::string_view TextOfNodeTree(std::string_view tree, SqlStyle style);

// As pg_get_constraintdef. The second takes the index that backs the constraint.
std::string DeparsePrimaryKey(const Relation& table);
std::string DeparseUnique(const Relation& index, const Catalog& catalog);
std::string DeparseCheck(const CheckConstraint& check, const Relation& table,
                         const Catalog& catalog, SqlStyle style = SqlStyle::kPlain);
std::string DeparseForeignKey(const ForeignKey& key, const Relation& table, const Catalog& catalog);

// One of an index's declared columns, without its order.
std::string DeparseIndexColumn(const Relation& index, uint32_t column, const Catalog& catalog,
                               SqlStyle style);

std::string DeparseStorageParameters(const Relation& relation);  // " WITH (...)", or nothing.

// As pg_get_indexdef. The second is for the index that stands for a table's primary key.
std::string DeparseIndex(const Relation& index, const Catalog& catalog,
                         SqlStyle style = SqlStyle::kPlain);
std::string DeparseKeyIndex(const Relation& table, const Catalog& catalog,
                            SqlStyle style = SqlStyle::kPlain);

// The columns of its parent that an index names after INCLUDE.
std::vector<uint32_t> IncludedColumns(const Relation& index, const Relation& parent);

// The query of a view or sink as written, with today's names for what it reads.
std::string DeparseQuery(const Relation& view, const Catalog& catalog);

// As pg_get_viewdef: the same, with a space before it and a semicolon after.
std::string DeparseView(const Relation& view, const Catalog& catalog);

}  // namespace freshet
