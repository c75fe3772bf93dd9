// DeparseQuery and DeparseView, which deparse.h declares.

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "sql/catalog/deparse.h"
#include "sql/catalog/flink_tables.h"

namespace freshet {
namespace {

bool HasWord(std::string_view text, std::string_view word) {
  const auto is_in_word = [text](size_t place) {
    return place < text.size() && (absl::ascii_isalpha(text[place]) || text[place] == '_');
  };
  if (word.empty()) return false;
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_in_word(at - 1)) && !is_in_word(at + word.size())) return true;
  }
  return false;
}

// Whether a column that was added or renamed since could change what the text means. It errs on the
// side of yes.
bool ColumnsMatter(std::string_view sql, const Mention& mention, const Relation& relation) {
  std::string text;
  for (size_t i = 0; i < relation.columns.size(); ++i) {
    const ColumnDefinition& column = relation.columns[i];
    const std::string_view then =
        i < mention.columns.size() ? std::string_view(mention.columns[i]) : "";
    if (column.hidden || column.name == then) continue;
    if (mention.place == Mention::Place::kAfterTableKeyword) return true;
    if (text.empty())
      text = absl::StrReplaceAll(absl::AsciiStrToLower(std::string(sql)), {{"(*)", ""}});
    const auto has = [&text](std::string_view word) {
      return HasWord(text, absl::AsciiStrToLower(std::string(word)));
    };
    if (absl::StrContains(text, "*") || absl::StrContains(text, "\"\"")) return true;
    if (has("natural") || has(column.name) || has(then)) return true;
  }
  return false;
}

std::string Quote(std::string_view name, SqlDialect dialect) {
  return dialect == SqlDialect::kFlink ? QuoteFlinkName(name) : QuoteName(name);
}

std::string Qualify(const Relation& relation, SqlDialect dialect) {
  if (dialect != SqlDialect::kFlink) return QualifiedName(relation);
  return Quote(relation.schema, dialect) + "." + Quote(relation.name, dialect);
}

// A subquery that has the columns that the relation had.
std::string WithOldColumns(const Mention& mention, const Relation& relation, SqlDialect dialect) {
  std::vector<std::string> items;
  for (size_t i = 0; i < mention.columns.size() && i < relation.columns.size(); ++i) {
    const ColumnDefinition& column = relation.columns[i];
    if (column.hidden) continue;
    items.push_back(Quote(column.name, dialect));
    if (column.name != mention.columns[i])
      items.back() += " AS " + Quote(mention.columns[i], dialect);
  }
  return fmt::format("(SELECT {} FROM {})", absl::StrJoin(items, ", "), Qualify(relation, dialect));
}

// A name that changes is qualified, so that no query of a WITH clause can capture it.
std::string Respell(const Relation& view, const Mention& mention, const Catalog& catalog) {
  const std::string_view sql = view.sql;
  const SqlDialect dialect = view.dialect;
  const std::string_view written = sql.substr(mention.begin, mention.end - mention.begin);
  const RelationPtr relation = catalog.Find(mention.relation);
  if (relation == nullptr) return std::string(written);
  const bool is_renamed = relation->name != mention.name;
  const bool needs_subquery = ColumnsMatter(sql, mention, *relation);
  if (!is_renamed && !needs_subquery && written.find('.') == std::string_view::npos &&
      IsVisible(*relation, catalog))
    return std::string(written);

  std::string text =
      needs_subquery ? WithOldColumns(mention, *relation, dialect) : Qualify(*relation, dialect);
  if ((is_renamed || needs_subquery) && mention.place != Mention::Place::kBeforeAlias)
    text += " AS " + Quote(mention.name, dialect);
  if (mention.place != Mention::Place::kAfterTableKeyword) return text;
  // In Flink's dialect it may be the argument of a window function.
  return dialect == SqlDialect::kFlink ? "(SELECT * FROM " + text + ")" : "SELECT * FROM " + text;
}

}  // namespace

std::string DeparseQuery(const Relation& view, const Catalog& catalog) {
  std::string text;
  size_t copied = 0;
  for (const Mention& mention : view.mentions) {
    text.append(view.sql, copied, mention.begin - copied);
    const std::string name = Respell(view, mention, catalog);
    // FROM"t" needs no space, but FROM public.t does.
    if (!text.empty() && absl::ascii_isalnum(text.back())) text += ' ';
    text += name;
    copied = mention.end;
    if (copied < view.sql.size() && absl::ascii_isalpha(view.sql[copied])) text += ' ';
  }
  return text.append(view.sql, copied);
}

std::string DeparseView(const Relation& view, const Catalog& catalog) {
  const bool emits_on_close = view.timing.emission == Emission::kOnClose;
  return fmt::format(" {}{};", DeparseQuery(view, catalog),
                     emits_on_close ? "\nEMIT ON WINDOW CLOSE" : "");
}

}  // namespace freshet
