#include "sql/binder/fed_columns.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "sql/ast/feed.h"
#include "sql/binder/bind_options.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/subsources.h"
#include "sql/binder/table_definer.h"
#include "sql/binder/type_names.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/feed_words.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

// Where the upstream's columns go. A list that names no field of a message implies a * before it.
std::optional<size_t> PlaceOfStar(const ast::FeedDefinition& written) {
  const auto is_generated = [](const auto& column) { return column.generated.has_value(); };
  if (!written.star && std::ranges::all_of(written.columns, is_generated)) return 0;
  return written.star;
}

bool NeedsKey(const Relation& relation) {
  return relation.feed.kind == FeedKind::kCaptured || relation.feed.format != MessageFormat::kPlain;
}

// As a field finds its column: exactly, or else ignoring case.
std::optional<size_t> FindLikeField(const std::string& name,
                                    std::span<const ColumnDefinition> columns) {
  auto found = std::ranges::find(columns, name, &ColumnDefinition::name);
  if (found == columns.end()) {
    found = std::ranges::find_if(columns, [&name](const ColumnDefinition& column) {
      return absl::EqualsIgnoreCase(column.name, name);
    });
  }
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

// A generated column is finished once all that it may read are there.
ColumnDefinition BeginFedColumn(const ast::ColumnDefinition& written, const BindContext& context) {
  if (SerialType(written.type))
    throw NotSupported("a serial column on a relation with a connector", written.name.position);
  const Type type = HasWrittenType(written) ? ResolveType(written.type, context) : TypeId::kText;
  ColumnDefinition column{written.name.text, type, written.not_null};
  if (written.generated) column.generated = MakeNull(type);
  return column;
}

// A written column takes the place of the described one that it names.
std::vector<ColumnDefinition> MergeWithDescribed(const ast::FeedDefinition& written,
                                                 std::span<const ColumnDefinition> described,
                                                 const BindContext& context) {
  const std::optional<size_t> star = PlaceOfStar(written);
  if (!star) described = {};
  std::vector<ColumnDefinition> inferred(described.begin(), described.end());
  std::vector<bool> is_replaced(inferred.size());
  std::vector<ColumnDefinition> columns;
  ptrdiff_t before_star = 0;
  for (size_t i = 0; i < written.columns.size(); ++i) {
    ColumnDefinition column = BeginFedColumn(written.columns[i], context);
    const std::optional<size_t> place = FindLikeField(column.name, described);
    if (place && !is_replaced[*place]) {
      is_replaced[*place] = true;
      inferred[*place] = std::move(column);
    } else {
      columns.push_back(std::move(column));
      if (i < star.value_or(0)) ++before_star;
    }
  }
  columns.insert(columns.begin() + before_star, inferred.begin(), inferred.end());
  return columns;
}

Inclusion InclusionOf(const ast::Included& written) {
  const std::string& word = written.part.text;
  if (word == "header")
    return {written.header ? MessagePart::kHeader : MessagePart::kHeaders,
            written.header.value_or("")};
  const auto* found = std::ranges::find(kPartWords, word);
  // The other parts are for the METADATA columns of Flink's tables.
  if (found - kPartWords.begin() > static_cast<int>(MessagePart::kHeaders)) {
    throw NotSupported("INCLUDE " + FoldToUpper(word), written.part.position)
        .WithHint("The choices are key, timestamp, partition, offset and header.");
  }
  if (written.header) {
    throw SqlError(SqlState::kSyntaxError, "only INCLUDE header takes a name in quotes")
        .At(written.part.position);
  }
  return {static_cast<MessagePart>(found - kPartWords.begin())};
}

Type TypeOfPart(MessagePart part, const Feed& feed) {
  switch (part) {
    case MessagePart::kKey:
      return feed.key_encoding == MessageEncoding::kText ? TypeId::kText : TypeId::kBytea;
    case MessagePart::kTimestamp:
      return TypeId::kTimestampTz;
    case MessagePart::kPartition:
      return TypeId::kInt32;
    case MessagePart::kOffset:
      return TypeId::kInt64;
    case MessagePart::kHeaders:
      return ArrayType(RecordType({{"key", TypeId::kText}, {"value", TypeId::kBytea}}));
    case MessagePart::kHeader:
    case MessagePart::kTopic:
    case MessagePart::kHeaderMap:
    case MessagePart::kDeleted:
    case MessagePart::kChangeSource:
    case MessagePart::kWindowStart:
    case MessagePart::kWindowEnd:
      break;
  }
  return TypeId::kBytea;
}

// A key or a header is bytes, which may be read as text, and a key as JSON. A time may be in UTC
// without a zone. Each other part has its one type.
Type TypeOfIncluded(const ast::Included& written, MessagePart part, const Feed& feed,
                    const BindContext& context) {
  const Type usual = TypeOfPart(part, feed);
  if (!written.type) return usual;
  const Type type = ResolveType(*written.type, context);
  const bool is_bytes = part == MessagePart::kKey || part == MessagePart::kHeader;
  if (type == usual || (is_bytes && type == Type(TypeId::kBytea))) return type;
  if (part == MessagePart::kKey && type == Type(TypeId::kJsonb)) return type;
  if (part == MessagePart::kTimestamp && type == Type(TypeId::kTimestamp)) return type;
  if (is_bytes && (type == Type(TypeId::kText) || type == Type(TypeId::kVarchar)))
    return TypeId::kText;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("cannot include {} as type {}", written.part.text, TypeName(type)))
      .WithHint(fmt::format("Its type is {}. A generated column can convert it.",
                            is_bytes ? "bytea or text" : TypeName(usual)))
      .At(written.type->name.position);
}

// As in RisingWave: _rw_kafka_offset, _rw_kafka_header_trace_varchar.
std::string DefaultNameOfIncluded(const ast::Included& written, const Relation& relation) {
  std::string name = fmt::format("_rw_{}_{}", ConnectorOf(relation), written.part.text);
  if (!written.header) return name;
  name += "_" + *written.header;
  if (written.type) name += "_" + written.type->name.name;
  return name;
}

ColumnDefinition BindIncluded(const ast::Included& written, const Relation& relation,
                              const BindContext& context) {
  Inclusion inclusion = InclusionOf(written);
  const Type type = TypeOfIncluded(written, inclusion.part, relation.feed, context);
  return {.name = written.name ? written.name->text : DefaultNameOfIncluded(written, relation),
          .type = type,
          .included = std::move(inclusion)};
}

void FinishGeneratedColumns(const ast::FeedDefinition& written, Relation& relation,
                            BindContext& context) {
  for (const ast::ColumnDefinition& each : written.columns) {
    if (each.generated) FinishGeneratedColumn(each, relation, context);
  }
}

SqlError KeyIsMissing(const Relation& table) {
  if (table.feed.kind == FeedKind::kCaptured) {
    return SqlError(
               SqlState::kObjectNotInPrerequisiteState,
               fmt::format("upstream table \"{}\" has no primary key", table.feed.upstream_table))
        .WithHint(fmt::format("Run there: ALTER TABLE {} ADD PRIMARY KEY (...);",
                              table.feed.upstream_table));
  }
  return SqlError(SqlState::kInvalidTableDefinition,
                  fmt::format("FORMAT {} needs a primary key", WordFor(table.feed.format)))
      .WithHint(table.feed.format == MessageFormat::kUpsert
                    ? "Add PRIMARY KEY (...) to the list of columns. It may name the column of "
                      "INCLUDE key AS name."
                    : "Add PRIMARY KEY (...) with the key of the upstream table.");
}

ast::Key DescribedKey(std::span<const std::string> names, const Relation& table) {
  if (names.empty()) throw KeyIsMissing(table);
  ast::Key key;
  key.columns.reserve(names.size());
  for (const std::string& name : names) {
    const std::optional<size_t> place = FindLikeField(name, table.columns);
    if (!place) {
      throw SqlError(SqlState::kInvalidTableDefinition,
                     fmt::format("column \"{}\" of the upstream's key is missing", name))
          .WithHint("Add it to the list of columns.");
    }
    key.columns.push_back({table.columns[*place].name});
  }
  return key;
}

void AddFedKey(const ast::FeedDefinition& written, std::span<const std::string> described,
               Relation& table, BindContext& context) {
  ast::TableElements elements{.primary_keys = written.primary_keys};
  if (elements.primary_keys.empty() && NeedsKey(table))
    elements.primary_keys.push_back(DescribedKey(described, table));
  std::vector<Relation> no_indexes;
  TableDefiner(table, no_indexes, context).Create(elements);
  for (const uint32_t place : table.layout.key) {
    if (!table.columns[place].generated || !NeedsKey(table)) continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("generated column \"{}\" cannot be in the key of FORMAT {}",
                               table.columns[place].name, WordFor(table.feed.format)))
        .WithDetail("A message that deletes a row may lack what the column is computed from.");
  }
}

void DefineFedColumns(const ast::FeedDefinition& written, std::span<const ColumnDefinition> columns,
                      std::span<const std::string> key, Relation& relation, BindContext& context) {
  const auto add_included = [&](bool leading) {
    for (const ast::Included& included : written.included) {
      if (included.leads == leading) AddColumn(relation, BindIncluded(included, relation, context));
    }
  };
  add_included(/*leading=*/true);
  for (ColumnDefinition& column : MergeWithDescribed(written, columns, context))
    AddColumn(relation, std::move(column));
  add_included(/*leading=*/false);
  FinishGeneratedColumns(written, relation, context);
  if (relation.kind == RelationKind::kTable) AddFedKey(written, key, relation, context);
  std::vector<ast::Option> options;
  for (const ast::ConnectorOption& option : written.options) {
    if (IsWatermarkOption(option.name.text)) options.push_back({option.name, option.value});
  }
  BindWatermark(written.watermark, options, relation, context);
}

}  // namespace

bool BindFedColumns(const ast::FeedDefinition& written, Relation& relation, BindContext& context) {
  const bool lacks_key = relation.feed.kind == FeedKind::kCaptured && written.primary_keys.empty();
  if (!PlaceOfStar(written) && !lacks_key) {
    DefineFedColumns(written, {}, {}, relation, context);
    return true;
  }
  for (const ast::ColumnDefinition& column : written.columns) {
    if (HasWrittenType(column)) AddColumn(relation, BeginFedColumn(column, context));
  }
  return false;
}

bool BindDescribedColumns(const ast::FeedDefinition& written,
                          std::span<const ColumnDefinition> columns,
                          std::span<const std::string> key, Relation& relation,
                          const Catalog& catalog) {
  BindContext context{catalog};
  context.parameters.Forbid();
  DefineFedColumns(written, ApplyColumnChoices(written, columns), key, relation, context);
  return PlaceOfStar(written).has_value();
}

}  // namespace freshet
