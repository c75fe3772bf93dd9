#include "sql/binder/mentions.h"

#include <set>

#include "sql/binder/lookup.h"
#include "sql/binder/table_references.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"

namespace freshet {
namespace {

std::set<size_t> PositionsOfRelations(std::string_view query, SqlDialect dialect) {
  TokenStream in(query, dialect);
  const ast::Query parsed = ParseQuery(in);
  std::set<size_t> positions;
  for (const TableReference& reference : FindTableReferences(parsed, /*with_qualified=*/true))
    positions.insert(reference.name->position);
  return positions;
}

Mention MentionOf(const Relation& relation) {
  Mention mention{.relation = relation.id, .name = relation.name};
  mention.columns.reserve(relation.columns.size());
  for (const ColumnDefinition& column : relation.columns)
    mention.columns.push_back(column.hidden ? "" : column.name);
  return mention;
}

}  // namespace

std::vector<Mention> FindMentions(std::string_view query, SqlDialect dialect,
                                  const Catalog& catalog) {
  const std::set<size_t> positions = PositionsOfRelations(query, dialect);
  std::vector<Mention> mentions;
  for (TokenStream in(query, dialect); !in.At(TokenKind::kEnd);) {
    const size_t begin = in.position();
    const bool follows_table = in.Accept("table only") || in.Accept("table");
    if (!positions.contains(in.position()) || !AtName(in)) {
      if (!follows_table) in.Take();
      continue;
    }
    const ast::QualifiedName name = ParseQualifiedName(in);
    const RelationPtr relation = FindRelation(name, catalog);
    if (relation == nullptr) continue;
    in.Accept("*");
    Mention& mention = mentions.emplace_back(MentionOf(*relation));
    // As in TUMBLE(TABLE t, ...), where neither a query nor an alias can stand.
    const bool is_argument = follows_table && in.AtAny({",", "partition by", "/*+"});
    mention.begin = static_cast<uint32_t>(is_argument ? name.position : begin);
    mention.end = static_cast<uint32_t>(begin + in.TextSince(begin).size());
    ParseSystemTime(in);
    if (follows_table && !is_argument) {
      mention.place = Mention::Place::kAfterTableKeyword;
    } else if (is_argument || in.At("as") ||
               (AtName(in) && !AtAsofJoin(in) && !in.At("partition by"))) {
      mention.place = Mention::Place::kBeforeAlias;
    }
  }
  return mentions;
}

}  // namespace freshet
