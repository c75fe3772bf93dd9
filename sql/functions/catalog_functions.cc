// The functions that describe the objects of the catalog.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "sql/functions/catalog_inspector.h"
#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/keywords.h"
#include "sql/types/record.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;
using Cells = Scratch<CellListBuilder>;
using Part = CatalogInspector::FunctionPart;

constexpr Volatility kStable = Volatility::kStable;

CatalogInspector& CatalogOf(const KernelCall& call) { return EnvironmentOf(call).catalog(); }

MaybeText Keep(const CatalogInspector::Text& text, Arena& arena) {
  if (!text) return std::nullopt;
  return arena.Copy(*text);
}

MaybeText FormatType(std::optional<Oid> type, std::optional<int32_t> modifier, Arena& arena,
                     const KernelCall& call) {
  if (!type) return std::nullopt;
  return arena.Copy(CatalogOf(call).FormatType(type->value(), modifier));
}

Text Expression(NodeTree tree, Oid /*table*/, bool pretty, const KernelCall& call) {
  return CatalogOf(call).ExpressionText(tree.bytes, pretty);
}

MaybeText Constraint(Oid constraint, bool pretty, Arena& arena, const KernelCall& call) {
  return Keep(CatalogOf(call).ConstraintText(constraint.value(), pretty), arena);
}

MaybeText Index(Oid index, int32_t column, bool pretty, Arena& arena, const KernelCall& call) {
  return Keep(CatalogOf(call).IndexText(index.value(), column, pretty), arena);
}

// A view's text is as it was written, so there is nothing to make pretty or to wrap.
MaybeText View(Oid view, bool /*pretty*/, Arena& arena, const KernelCall& call) {
  return Keep(CatalogOf(call).ViewText(view.value()), arena);
}

MaybeText WrappedView(Oid view, int32_t /*width*/, Arena& arena, const KernelCall& call) {
  return View(view, /*pretty=*/true, arena, call);
}

MaybeText NamedView(Text name, bool pretty, Arena& arena, const KernelCall& call) {
  return View(Oid(CatalogOf(call).OidOf(TypeId::kRegClass, name)), pretty, arena, call);
}

MaybeText Rule(Oid rule, bool /*pretty*/, Arena& arena, const KernelCall& call) {
  return Keep(CatalogOf(call).RuleText(rule.value()), arena);
}

template <Part kPart>
MaybeText Function(Oid function, Arena& arena, const KernelCall& call) {
  return Keep(CatalogOf(call).FunctionText(function.value(), kPart), arena);
}

MaybeText SerialSequence(Text table, Text column, Arena& arena, const KernelCall& call) {
  return Keep(CatalogOf(call).SerialSequence(table, column), arena);
}

MaybeText KeepComment(Text comment, Arena& arena) {
  if (comment.empty()) return std::nullopt;
  return arena.Copy(comment);
}

bool IsShared(SqlName catalog) {
  return catalog.bytes == "pg_database" || catalog.bytes == "pg_authid";
}

MaybeText AnyComment(Oid object, Arena& arena, const KernelCall& call) {
  return KeepComment(CatalogOf(call).Comment(object.value(), {}), arena);
}

template <bool kShared>
MaybeText Comment(Oid object, SqlName catalog, Arena& arena, const KernelCall& call) {
  if (catalog.bytes.empty() || IsShared(catalog) != kShared) return std::nullopt;
  return KeepComment(CatalogOf(call).Comment(object.value(), catalog.bytes), arena);
}

MaybeText ColumnComment(Oid table, int32_t column, Arena& arena, const KernelCall& call) {
  return KeepComment(CatalogOf(call).ColumnComment(table.value(), column), arena);
}

template <TypeId kKind>
std::optional<bool> IsVisible(Oid object, const KernelCall& call) {
  return CatalogOf(call).IsVisible(kKind, object.value());
}

// For the kinds of object that exist only in pg_catalog, which is always searched.
bool IsAlwaysVisible(Oid /*object*/) noexcept { return true; }

SqlName RoleName(Oid role, Arena& arena, const KernelCall& call) {
  return {arena.Copy(CatalogOf(call).RoleName(role.value()))};
}

std::optional<bool> IsPublishable(RegClass relation, const KernelCall& call) {
  return CatalogOf(call).IsUserTable(relation.oid());
}

int32_t UpdatableEvents(RegClass relation, bool /*with_triggers*/, const KernelCall& call) {
  constexpr int32_t kUpdateInsertDelete = 4 | 8 | 16;
  return CatalogOf(call).IsUserTable(relation.oid()).value_or(false) ? kUpdateInsertDelete : 0;
}

bool IsColumnUpdatable(RegClass relation, int16_t column, bool with_triggers,
                       const KernelCall& call) {
  return column > 0 && UpdatableEvents(relation, with_triggers, call) != 0;
}

std::optional<bool> IndexColumnHas(RegClass index, int32_t column, Text property,
                                   const KernelCall& call) {
  const std::optional<SortOrder> order = CatalogOf(call).IndexOrder(index.oid(), column);
  if (!order) return std::nullopt;
  if (property == "asc" || property == "desc") return order->descending == (property == "desc");
  if (property == "nulls_first") return order->nulls_first;
  if (property == "nulls_last") return !order->nulls_first;
  if (property == "distance_orderable") return false;
  if (property == "orderable" || property == "returnable" || property == "search_array" ||
      property == "search_nulls")
    return true;
  return std::nullopt;
}

std::optional<bool> IndexMethodHas(Oid method, Text property) noexcept {
  constexpr uint32_t kBtree = 403;
  if (method.value() != kBtree) return std::nullopt;
  if (property == "can_exclude") return false;
  if (property == "can_order" || property == "can_unique" || property == "can_multi_col" ||
      property == "can_include")
    return true;
  return std::nullopt;
}

SqlName CurrentDatabase(Arena& arena, const KernelCall& call) {
  return {arena.Copy(CatalogOf(call).CurrentDatabase())};
}

std::optional<SqlName> CurrentSchema(Arena& arena, const KernelCall& call) {
  const std::vector<Text> schemas = CatalogOf(call).CurrentSchemas(/*with_implied=*/false);
  if (schemas.empty()) return std::nullopt;
  return SqlName{arena.Copy(schemas.front())};
}

ArrayOf<SqlName> CurrentSchemas(bool with_implied, Arena& arena, Cells& names,
                                const KernelCall& call) {
  for (const Text schema : CatalogOf(call).CurrentSchemas(with_implied)) names.Add(schema);
  return MakeArray(names, arena);
}

Oid OwnTemporarySchema(const KernelCall& call) { return Oid(CatalogOf(call).TemporarySchema()); }

bool IsOtherTemporarySchema(Oid schema, const KernelCall& call) {
  if (schema == OwnTemporarySchema(call)) return false;
  const auto name = CatalogOf(call).NameOf(TypeId::kRegNamespace, schema.value());
  return name && name->starts_with("pg_temp_");
}

// There are no triggers, partitions, statistics objects or bodies of functions.
MaybeText Nothing(Oid /*object*/) noexcept { return std::nullopt; }
MaybeText NoTrigger(Oid /*trigger*/, bool /*pretty*/) noexcept { return std::nullopt; }
SetOf<RegClass> NoAncestors(RegClass /*relation*/) noexcept { return {}; }
std::optional<RegClass> NoRoot(RegClass /*relation*/) noexcept { return std::nullopt; }

// All is kept in one store, so no tablespace or relation has a place of its own.
Text TablespaceLocation(Oid /*tablespace*/) noexcept { return ""; }
MaybeText FilePath(RegClass /*relation*/) noexcept { return std::nullopt; }
std::optional<Oid> FileNode(RegClass /*relation*/) noexcept { return std::nullopt; }

// PostgreSQL numbers them by their places here.
// clang-format off
constexpr Text kEncodings[] = {
    "SQL_ASCII", "EUC_JP", "EUC_CN", "EUC_KR", "EUC_TW", "EUC_JIS_2004", "UTF8", "MULE_INTERNAL",
    "LATIN1", "LATIN2", "LATIN3", "LATIN4", "LATIN5", "LATIN6", "LATIN7", "LATIN8", "LATIN9",
    "LATIN10", "WIN1256", "WIN1258", "WIN866", "WIN874", "KOI8R", "WIN1251", "WIN1252",
    "ISO_8859_5", "ISO_8859_6", "ISO_8859_7", "ISO_8859_8", "WIN1250", "WIN1253", "WIN1254",
    "WIN1255", "WIN1257", "KOI8U", "SJIS", "BIG5", "GBK", "UHC", "GB18030", "JOHAB",
    "SHIFT_JIS_2004"};
// clang-format on

SqlName EncodingName(int32_t number) noexcept {
  return {number >= 0 && number < std::ssize(kEncodings) ? kEncodings[number] : ""};
}

std::string LettersAndDigits(Text name) {
  std::string kept;
  for (const char byte : name) {
    if (byte >= 'a' && byte <= 'z') kept += static_cast<char>(byte - 'a' + 'A');
    if ((byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9')) kept += byte;
  }
  return kept;
}

int32_t EncodingNumber(SqlName name) {
  const Text* found = std::ranges::find(kEncodings, LettersAndDigits(name.bytes), LettersAndDigits);
  return found == std::end(kEncodings) ? -1 : static_cast<int32_t>(found - kEncodings);
}

SqlName DatabaseEncoding() noexcept { return {"UTF8"}; }

SetOf<Record> Keywords(Arena& arena, Cells& rows, Cells& fields) {
  constexpr Text kCodes[] = {"U", "C", "T", "R"};
  constexpr Text kMeanings[] = {"unreserved", "unreserved (cannot be function or type name)",
                                "reserved (can be function or type name)", "reserved"};
  for (const Text word : AllKeywords()) {
    const auto category = static_cast<size_t>(UseOfWord(word));
    fields.Add(word);
    fields.Add(kCodes[category]);
    fields.AddValue(IsBareLabel(word));
    fields.Add(kMeanings[category]);
    fields.Add(Text(IsBareLabel(word) ? "can be bare label" : "requires AS"));
    rows.AddValue(MakeRecord(fields, arena));
  }
  return MakeArray(rows, arena);
}

// Each "name=value" of a column like reloptions, in two.
SetOf<Record> OptionRows(Array options, Arena& arena, Cells& rows, Cells& fields) {
  for (size_t i = 0; i < options.size(); ++i) {
    const MaybeText option = options.elements()[i];
    if (!option)
      throw SqlError(SqlState::kNullValueNotAllowed,
                     "null array element not allowed in this context");
    const size_t equals = option->find('=');
    fields.Add(option->substr(0, equals));
    fields.Add(equals == Text::npos ? MaybeText() : option->substr(equals + 1));
    rows.AddValue(MakeRecord(fields, arena));
  }
  return MakeArray(rows, arena);
}

// name[place]. In PostgreSQL a name is an array of 64 bytes, from 0, that is padded with zeros.
std::optional<ByteChar> NameByte(SqlName name, int32_t place) noexcept {
  constexpr int32_t kNameBytes = 64;
  if (place < 0 || place >= kNameBytes) return std::nullopt;
  return ByteChar{name.bytes.substr(std::min(static_cast<size_t>(place), name.bytes.size()), 1)};
}

void RegisterDefinitions(FunctionRegistry& registry) {
  registry.Add<FormatType>("format_type", kStable);
  registry.Add<Expression>("pg_get_expr", kStable).Defaults({"false"});
  registry.Add<Constraint>("pg_get_constraintdef", kStable).Defaults({"false"});
  registry.Add<Index>("pg_get_indexdef", kStable).Defaults({"0", "false"});
  registry.Add<View>("pg_get_viewdef", kStable).Defaults({"false"});
  registry.Add<NamedView>("pg_get_viewdef", kStable).Defaults({"false"});
  registry.Add<WrappedView>("pg_get_viewdef", kStable);
  registry.Add<Rule>("pg_get_ruledef", kStable).Defaults({"false"});
  for (const Text name : {"pg_get_function_arguments", "pg_get_function_identity_arguments"})
    registry.Add<Function<Part::kArguments>>(name, kStable);
  registry.Add<Function<Part::kResult>>("pg_get_function_result", kStable);
  registry.Add<Function<Part::kDefinition>>("pg_get_functiondef", kStable);
  registry.Add<SerialSequence>("pg_get_serial_sequence", kStable);
}

void RegisterProperties(FunctionRegistry& registry) {
  registry.Add<AnyComment>("obj_description", kStable);
  registry.Add<Comment<false>>("obj_description", kStable);
  registry.Add<Comment<true>>("shobj_description", kStable);
  registry.Add<ColumnComment>("col_description", kStable);
  registry.Add<IsVisible<TypeId::kRegClass>>("pg_table_is_visible", kStable);
  registry.Add<IsVisible<TypeId::kRegType>>("pg_type_is_visible", kStable);
  registry.Add<IsVisible<TypeId::kRegProc>>("pg_function_is_visible", kStable);
  for (const Text kind : {"collation", "conversion", "opclass", "operator", "opfamily",
                          "statistics_obj", "ts_config", "ts_dict", "ts_parser", "ts_template"})
    registry.Add<IsAlwaysVisible>(fmt::format("pg_{}_is_visible", kind), kStable);
  registry.Add<RoleName>("pg_get_userbyid", kStable);
  registry.Add<IsPublishable>("pg_relation_is_publishable", kStable);
  registry.Add<UpdatableEvents>("pg_relation_is_updatable", kStable);
  registry.Add<IsColumnUpdatable>("pg_column_is_updatable", kStable);
  registry.Add<IndexColumnHas>("pg_index_column_has_property", kStable);
  registry.Add<IndexMethodHas>("pg_indexam_has_property", kStable);
}

void RegisterAbsences(FunctionRegistry& registry) {
  for (const Text name :
       {"pg_get_partkeydef", "pg_get_partition_constraintdef", "pg_get_statisticsobjdef",
        "pg_get_statisticsobjdef_columns", "pg_get_function_sqlbody"})
    registry.Add<Nothing>(name, kStable);
  registry.Add<NoTrigger>("pg_get_triggerdef", kStable).Defaults({"false"});
  registry.Add<NoAncestors>("pg_partition_ancestors", kStable).ReturnsSet("relid");
  registry.Add<NoRoot>("pg_partition_root", kStable);
  registry.Add<TablespaceLocation>("pg_tablespace_location", kStable);
  registry.Add<FilePath>("pg_relation_filepath", kStable);
  registry.Add<FileNode>("pg_relation_filenode", kStable);
}

}  // namespace

void RegisterCatalogFunctions(FunctionRegistry& registry) {
  RegisterDefinitions(registry);
  RegisterProperties(registry);
  RegisterAbsences(registry);
  for (const Text name : {"current_database", "current_catalog"})
    registry.Add<CurrentDatabase>(name, kStable);
  registry.Add<CurrentSchema>("current_schema", kStable);
  registry.Add<CurrentSchemas>("current_schemas", kStable);
  registry.Add<OwnTemporarySchema>("pg_my_temp_schema", kStable);
  registry.Add<IsOtherTemporarySchema>("pg_is_other_temp_schema", kStable);
  registry.Add<EncodingName>("pg_encoding_to_char", kStable);
  registry.Add<EncodingNumber>("pg_char_to_encoding", kStable);
  registry.Add<DatabaseEncoding>("getdatabaseencoding", kStable);

  const Type keyword = RecordType({{"word", TypeId::kText},
                                   {"catcode", TypeId::kByteChar},
                                   {"barelabel", TypeId::kBool},
                                   {"catdesc", TypeId::kText},
                                   {"baredesc", TypeId::kText}});
  registry.AddAs<Keywords>("pg_get_keywords", {}, ArrayType(keyword)).WithVolatility(kStable);
  const Type option = RecordType({{"option_name", TypeId::kText}, {"option_value", TypeId::kText}});
  registry.AddAs<OptionRows>("pg_options_to_table", {ArrayType(TypeId::kText)}, ArrayType(option))
      .WithVolatility(kStable);
  registry.Add<NameByte>("_pg_name_byte");
}

}  // namespace freshet
