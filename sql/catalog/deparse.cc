#include "sql/catalog/deparse.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "sql/functions/casts.h"
#include "sql/functions/function.h"
#include "sql/types/keywords.h"

namespace freshet {
namespace {

constexpr std::string_view kSystemSchema = "pg_catalog";

// A node tree is this, the length of the plain text, a space, that text, the pretty one and "}".
constexpr std::string_view kNodeTreeStart = "{SQL ";

std::string Enclose(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char byte : text) quoted.append(byte == quote ? 2 : 1, byte);
  return quoted + quote;
}

std::string MakeNodeTree(std::string_view plain, std::string_view pretty) {
  return fmt::format("{}{} {}{}}}", kNodeTreeStart, plain.size(), plain, pretty);
}

std::string ColumnList(const Relation& relation, std::span<const uint32_t> columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const uint32_t column : columns) names.push_back(QuoteName(relation.columns[column].name));
  return fmt::format("({})", absl::StrJoin(names, ", "));
}

// The conversion of a value to its column's type goes without saying.
const Expr& AsAssigned(const Expr& value) {
  const auto* cast = std::get_if<Cast>(&value.node);
  if (cast == nullptr || cast->is_explicit) return value;
  return FindCast(value.args[0].type, value.type) == CastContext::kExplicit ? value : value.args[0];
}

std::string_view ActionName(ReferentialAction action) {
  constexpr std::string_view kNames[] = {"NO ACTION", "RESTRICT", "CASCADE", "SET NULL",
                                         "SET DEFAULT"};
  return kNames[static_cast<size_t>(action)];
}

// An index takes these without parentheses around them.
bool IsColumnOrCall(const Expr& expr, std::string_view text) {
  if (std::holds_alternative<ColumnRef>(expr.node)) return true;
  if (IsForm(expr, Form::kCoalesce) || IsForm(expr, Form::kNullIf)) return true;
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr || call->function->is_internal) return false;
  const std::string& name = call->function->name;
  return name != "not" && absl::ascii_isalpha(name[0]) && !text.starts_with('(');
}

std::string OrderOf(SortOrder order) {
  if (order.descending) return order.nulls_first ? " DESC" : " DESC NULLS LAST";
  return order.nulls_first ? " NULLS FIRST" : "";
}

std::string IndexHead(bool unique, std::string_view name, const Relation& parent,
                      const Catalog& catalog, SqlStyle style) {
  return fmt::format(
      "CREATE {}INDEX {} ON {} USING btree", unique ? "UNIQUE " : "", QuoteName(name),
      style == SqlStyle::kPretty ? VisibleName(parent, catalog) : QualifiedName(parent));
}

std::string IncludeClause(const Relation& index, const Relation& parent) {
  const std::vector<uint32_t> included = IncludedColumns(index, parent);
  return included.empty() ? "" : " INCLUDE " + ColumnList(parent, included);
}

}  // namespace

std::string QuoteName(std::string_view name) {
  const auto is_plain = [](char byte) {
    return absl::ascii_islower(byte) || absl::ascii_isdigit(byte) || byte == '_';
  };
  const bool is_bare = !name.empty() && !absl::ascii_isdigit(name[0]) &&
                       std::ranges::all_of(name, is_plain) && UseOfWord(name) == WordUse::kNone;
  return is_bare ? std::string(name) : Enclose(name, '"');
}

std::string QuoteString(std::string_view text) { return Enclose(text, '\''); }

std::vector<std::string_view> SchemasSearched(const Catalog& catalog) {
  const Viewpoint& viewpoint = catalog.viewpoint();
  std::vector<std::string_view> schemas(viewpoint.search_path.begin(), viewpoint.search_path.end());
  for (const std::string_view implied :
       {kSystemSchema, std::string_view(viewpoint.temporary_schema)}) {
    if (!implied.empty() && std::ranges::count(schemas, implied) == 0)
      schemas.insert(schemas.begin(), implied);
  }
  return schemas;
}

bool IsVisible(std::string_view schema, std::string_view name, const Catalog& catalog) {
  for (const std::string_view searched : SchemasSearched(catalog)) {
    if (searched == schema) return true;
    if (catalog.Find(searched, name) != nullptr) return false;
  }
  return false;
}

bool IsVisible(const Relation& relation, const Catalog& catalog) {
  return relation.schema.empty() || IsVisible(relation.schema, relation.name, catalog);
}

std::string QualifiedName(const Relation& relation) {
  if (relation.schema.empty()) return QuoteName(relation.name);
  return fmt::format("{}.{}", relation.temporary ? "pg_temp" : QuoteName(relation.schema),
                     QuoteName(relation.name));
}

std::string VisibleName(const Relation& relation, const Catalog& catalog) {
  return IsVisible(relation, catalog) ? QuoteName(relation.name) : QualifiedName(relation);
}

std::string DeparseType(Type type, const Catalog& catalog) {
  if (type.details == nullptr || IsVectorType(type))
    return type == TypeId::kChar ? "bpchar" : TypeName(type);
  if (type.id == TypeId::kArray) return DeparseType(ElementType(type), catalog) + "[]";
  if (type.id == TypeId::kMap) {
    return fmt::format("map({}, {})", DeparseType(MapKeyType(type), catalog),
                       DeparseType(MapValueType(type), catalog));
  }
  const TypeDeclaration& declaration = DeclarationOf(type);
  if (!declaration.name.empty()) {
    const RelationPtr declared = catalog.Find(RelationId{declaration.oid});
    return declared != nullptr ? VisibleName(*declared, catalog) : QuoteName(declaration.name);
  }
  std::vector<std::string> fields;
  fields.reserve(RecordFields(type).size());
  for (const RecordField& field : RecordFields(type))
    fields.push_back(QuoteName(field.name) + " " + DeparseType(field.type, catalog));
  return fmt::format("struct<{}>", absl::StrJoin(fields, ", "));
}

std::optional<std::string> DeparseDefault(const Relation& table, uint32_t column,
                                          const Catalog& catalog, SqlStyle style) {
  const ColumnDefinition& definition = table.columns[column];
  if (definition.sequence) {
    if (definition.sequence->kind != SequenceKind::kSerial) return std::nullopt;
    const RelationPtr sequence = catalog.Find(definition.sequence->id);
    if (sequence == nullptr) return std::nullopt;  // Another transaction has dropped it.
    return fmt::format("nextval({}::regclass)", QuoteString(VisibleName(*sequence, catalog)));
  }
  const std::optional<Expr>& value =
      definition.generated ? definition.generated : definition.default_value;
  if (!value) return std::nullopt;
  return DeparseExpr(AsAssigned(*value), table, catalog, style);
}

std::optional<std::string> NodeTreeOfDefault(const Relation& table, uint32_t column,
                                             const Catalog& catalog) {
  const std::optional<std::string> plain = DeparseDefault(table, column, catalog);
  if (!plain) return std::nullopt;
  return MakeNodeTree(*plain,
                      DeparseDefault(table, column, catalog, SqlStyle::kPretty).value_or(*plain));
}

std::string NodeTreeOf(std::span<const Expr> exprs, const Relation& table, const Catalog& catalog) {
  const auto list = [&](SqlStyle style) {
    return absl::StrJoin(exprs, ", ", [&](std::string* out, const Expr& expr) {
      *out += DeparseExpr(expr, table, catalog, style);
    });
  };
  return MakeNodeTree(list(SqlStyle::kPlain), list(SqlStyle::kPretty));
}

std::string_view TextOfNodeTree(std::string_view tree, SqlStyle style) {
  if (!tree.starts_with(kNodeTreeStart)) return tree;
  const char* end = tree.data() + tree.size() - 1;
  size_t plain_size = 0;
  const char* space = std::from_chars(tree.data() + kNodeTreeStart.size(), end, plain_size).ptr;
  if (space >= end || plain_size > static_cast<size_t>(end - space - 1)) return tree;
  const std::string_view both(space + 1, end);
  return style == SqlStyle::kPlain ? both.substr(0, plain_size) : both.substr(plain_size);
}

std::string DeparsePrimaryKey(const Relation& table) {
  return "PRIMARY KEY " + ColumnList(table, table.layout.key);
}

std::string DeparseUnique(const Relation& index, const Catalog& catalog) {
  std::vector<std::string> columns;
  columns.reserve(index.index.declared);
  for (uint32_t column = 0; column < index.index.declared; ++column)
    columns.push_back(DeparseIndexColumn(index, column, catalog, SqlStyle::kPlain));
  return fmt::format("UNIQUE {}({}){}", index.index.nulls_distinct ? "" : "NULLS NOT DISTINCT ",
                     absl::StrJoin(columns, ", "),
                     IncludeClause(index, *catalog.Find(index.index.parent)));
}

std::string DeparseCheck(const CheckConstraint& check, const Relation& table,
                         const Catalog& catalog, SqlStyle style) {
  return fmt::format("CHECK ({}){}", DeparseExpr(check.condition, table, catalog, style),
                     check.validated ? "" : " NOT VALID");
}

std::string DeparseForeignKey(const ForeignKey& key, const Relation& table,
                              const Catalog& catalog) {
  const RelationPtr parent = catalog.Find(key.parent);
  std::string text =
      fmt::format("FOREIGN KEY {} REFERENCES {}{}", ColumnList(table, key.columns),
                  VisibleName(*parent, catalog), ColumnList(*parent, key.parent_columns));
  if (key.match_full) text += " MATCH FULL";
  if (key.on_update != ReferentialAction::kNoAction)
    text.append(" ON UPDATE ").append(ActionName(key.on_update));
  if (key.on_delete != ReferentialAction::kNoAction)
    text.append(" ON DELETE ").append(ActionName(key.on_delete));
  if (!key.cleared.empty()) text.append(" ").append(ColumnList(table, key.cleared));
  if (key.deferral != Deferral::kNotDeferrable) text += " DEFERRABLE";
  if (key.deferral == Deferral::kInitiallyDeferred) text += " INITIALLY DEFERRED";
  if (!key.validated) text += " NOT VALID";
  return text;
}

std::string DeparseIndexColumn(const Relation& index, uint32_t column, const Catalog& catalog,
                               SqlStyle style) {
  const Expr& value = index.index.columns[column];
  std::string text = DeparseExpr(value, *catalog.Find(index.index.parent), catalog, style);
  if (IsColumnOrCall(value, text)) return text;
  return fmt::format("({})", text);
}

std::string DeparseStorageParameters(const Relation& relation) {
  if (relation.storage_parameters.empty()) return {};
  const auto append = [](std::string* out, std::string_view entry) {
    const size_t value_start = entry.find('=') + 1;
    const std::string_view value = entry.substr(value_start);
    out->append(entry.substr(0, value_start));
    out->append(QuoteName(value) == value ? std::string(value) : QuoteString(value));
  };
  return fmt::format(" WITH ({})", absl::StrJoin(relation.storage_parameters, ", ", append));
}

std::string DeparseIndex(const Relation& index, const Catalog& catalog, SqlStyle style) {
  const IndexDefinition& definition = index.index;
  const RelationPtr parent = catalog.Find(definition.parent);
  std::vector<std::string> columns;
  columns.reserve(definition.declared);
  for (uint32_t i = 0; i < definition.declared; ++i) {
    std::string& column = columns.emplace_back(DeparseIndexColumn(index, i, catalog, style));
    if (i < definition.operator_classes.size() && !definition.operator_classes[i].empty())
      column.append(" ").append(QuoteName(definition.operator_classes[i]));
    if (i < index.layout.key_orders.size()) column += OrderOf(index.layout.key_orders[i]);
  }
  std::string text =
      fmt::format("{} ({}){}", IndexHead(definition.unique, index.name, *parent, catalog, style),
                  absl::StrJoin(columns, ", "), IncludeClause(index, *parent));
  if (!definition.nulls_distinct) text += " NULLS NOT DISTINCT";
  text += DeparseStorageParameters(index);
  if (definition.predicate)
    text.append(" WHERE ").append(DeparseExpr(*definition.predicate, *parent, catalog, style));
  return text;
}

std::string DeparseKeyIndex(const Relation& table, const Catalog& catalog, SqlStyle style) {
  return fmt::format("{} {}", IndexHead(/*unique=*/true, table.key_name, table, catalog, style),
                     ColumnList(table, table.layout.key));
}

// They follow the parent's key, and are the last that are plain columns (LayOutIndex).
std::vector<uint32_t> IncludedColumns(const Relation& index, const Relation& parent) {
  const Layout& layout = parent.layout;
  const size_t identity =
      layout.arrangement == Arrangement::kKeyed ? layout.key.size() : layout.types.size();
  std::vector<uint32_t> included;
  for (size_t i = index.index.declared + identity; i < index.index.columns.size(); ++i) {
    const auto* column = std::get_if<ColumnRef>(&index.index.columns[i].node);
    if (column != nullptr) included.push_back(column->index);
  }
  return included;
}

}  // namespace freshet
