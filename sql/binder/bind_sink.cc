#include "sql/binder/bind_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sql/ast/feed.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_options.h"
#include "sql/binder/bind_table_sink.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/storage_parameters.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/feed_words.h"
#include "sql/catalog/table_sinks.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

constexpr const char* kTypeOption = "type";
constexpr const char* kKeyOption = "primary_key";
constexpr const char* kForceOption = "force_append_only";
constexpr const char* kForceInEncode = "encode.force_append_only";
constexpr const char* kSnapshotOption = "snapshot";
constexpr std::array kSharedSinkOptions = {kTypeOption, kKeyOption, kForceOption, kForceInEncode,
                                           kSnapshotOption};

SqlError BadSinkOption(std::string message) {
  return {SqlState::kInvalidParameterValue, std::move(message)};
}

std::optional<bool> SinkFlag(const Relation& sink, const char* name) {
  const auto found = sink.options.find(name);
  if (found == sink.options.end()) return std::nullopt;
  const std::string word = FoldToLower(found->second);
  if (word == "true" || word == "false") return word == "true";
  throw BadSinkOption(fmt::format("invalid value for option \"{}\": \"{}\"", name, found->second))
      .WithHint("It is 'true' or 'false'.");
}

bool ForcesAppends(const Relation& sink) {
  const bool in_encode = SinkFlag(sink, kForceInEncode).value_or(false);
  return SinkFlag(sink, kForceOption).value_or(false) || in_encode;
}

std::optional<SinkMode> ModeOfType(const Relation& sink) {
  const auto type = sink.options.find(kTypeOption);
  if (type == sink.options.end()) return std::nullopt;
  const auto* word = std::ranges::find(kSinkModeWords, FoldToLower(type->second));
  if (word != kSinkModeWords.end()) return static_cast<SinkMode>(word - kSinkModeWords.begin());
  throw BadSinkOption(fmt::format("invalid value for option \"type\": \"{}\"", type->second))
      .WithHint("The types are 'append-only', 'upsert' and 'changelog'.");
}

// What FORMAT, type and force_append_only ask for, if anything.
std::optional<SinkMode> WrittenMode(const Relation& sink) {
  std::optional<SinkMode> mode = ModeOfType(sink);
  if (sink.feed.kind == FeedKind::kMessageSink) {
    const MessageFormat format = sink.feed.format;
    const auto of_format = format == MessageFormat::kPlain ? SinkMode::kAppend : SinkMode::kUpsert;
    if (mode && mode != of_format) {
      throw BadSinkOption(
          fmt::format("type = '{}' conflicts with FORMAT {}", WordFor(*mode), WordFor(format)));
    }
    const bool is_keyless = format == MessageFormat::kDebezium && sink.feed.key.empty() && !mode;
    mode = is_keyless ? SinkMode::kChangelog : of_format;
  }
  if (!ForcesAppends(sink)) return mode;
  if (mode && mode != SinkMode::kAppend)
    throw BadSinkOption("option \"force_append_only\" is only for an append-only sink");
  return SinkMode::kAppend;
}

// Commas part the names, but for those in double quotes.
std::vector<std::string_view> SplitKeyNames(std::string_view list) {
  std::vector<std::string_view> names;
  bool is_quoted = false;
  size_t start = 0;
  for (size_t i = 0; i <= list.size(); ++i) {
    if (i < list.size() && list[i] == '"') is_quoted = !is_quoted;
    if (i < list.size() && (is_quoted || list[i] != ',')) continue;
    std::string_view name = list.substr(start, i - start);
    name.remove_prefix(std::min(name.find_first_not_of(" \t\n"), name.size()));
    names.push_back(name.substr(0, name.find_last_not_of(" \t\n") + 1));
    start = i + 1;
  }
  return names;
}

// A name stands as it is written, or else as SQL would read it.
uint32_t FindKeyColumn(std::string_view written, const Relation& sink) {
  const auto& columns = sink.columns;
  auto found = std::ranges::find(columns, written, &ColumnDefinition::name);
  if (found == columns.end()) {
    found = std::ranges::find_if(columns, [&](const ColumnDefinition& column) {
      return column.name == FoldToLower(written) || QuoteName(column.name) == written ||
             '"' + column.name + '"' == written;
    });
  }
  if (found != columns.end()) return static_cast<uint32_t>(found - columns.begin());
  throw SqlError(SqlState::kUndefinedColumn,
                 fmt::format("column \"{}\" named in primary_key does not exist", written))
      .WithHint("The key is made of columns that the sink's query gives.");
}

void BindSinkKey(Relation& sink) {
  const auto list = sink.options.find(kKeyOption);
  if (list == sink.options.end()) return;
  for (const std::string_view name : SplitKeyNames(list->second)) {
    const uint32_t column = FindKeyColumn(name, sink);
    if (std::ranges::count(sink.feed.key, column) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" appears twice in primary_key", name));
    }
    sink.feed.key.push_back(column);
  }
}

void RequireDistinctNames(const Relation& sink) {
  std::set<std::string_view> names;
  for (const ColumnDefinition& column : sink.columns) {
    if (names.insert(column.name).second) continue;
    throw SqlError(SqlState::kDuplicateColumn,
                   fmt::format("column \"{}\" specified more than once", column.name))
        .WithHint("The target knows columns by name. Use AS to give each its own.");
  }
}

void CheckBlackhole(const ast::FeedDefinition& written) {
  if (written.format) throw NotSupported("FORMAT on a blackhole sink", written.format->position);
  for (const ast::ConnectorOption& option : written.options) {
    const std::string& name = option.name.text;
    if (name == "connector" || std::ranges::count(kSharedSinkOptions, name) > 0) continue;
    throw BadSinkOption(fmt::format("unrecognized sink option \"{}\"", name))
        .WithHint("A blackhole takes only the options that all sinks share.")
        .At(option.name.position);
  }
}

void CheckTableSink(const ast::FeedDefinition& written, const Relation& sink) {
  if (written.format) throw NotSupported("FORMAT on a sink into a table", written.format->position);
  for (const ast::ConnectorOption& option : written.options) {
    const std::string& name = option.name.text;
    if (name == kTypeOption || name == kForceOption || name == kSnapshotOption) continue;
    throw BadSinkOption(fmt::format("a sink into a table cannot have option \"{}\"", name))
        .WithHint("It takes type, force_append_only and snapshot. Its key is the table's.")
        .At(option.name.position);
  }
  if (ModeOfType(sink) == SinkMode::kChangelog)
    throw NotSupported("type = 'changelog' on a sink into a table", written.into->name.position);
}

std::string KeyNames(const Relation& sink, const std::vector<uint32_t>& key) {
  std::string names;
  for (const uint32_t column : key)
    names += (names.empty() ? "" : ", ") + QuoteName(sink.columns[column].name);
  return names;
}

bool HasOwnKey(const Relation& sink) {
  return sink.layout.arrangement == Arrangement::kKeyed && !sink.layout.key.empty();
}

std::string KeyAdvice(const Relation& sink) {
  if (HasOwnKey(sink))
    return fmt::format("The query is unique by ({}).", KeyNames(sink, sink.layout.key));
  if (sink.layout.arrangement == Arrangement::kKeyed)
    return "The query has at most one row, so a constant column can be its key.";
  return "GROUP BY or DISTINCT ON makes a key unique.";
}

SqlError BadSinkMode(std::string message) {
  return {SqlState::kInvalidObjectDefinition, std::move(message)};
}

SqlError TableLacksKey(const Relation& sink) {
  return BadSinkMode(fmt::format("sink \"{}\" must fill a primary key of its table in order to "
                                 "update or delete rows",
                                 sink.name))
      .WithDetail(KeyAdvice(sink))
      .WithHint("To insert only the rows that are added, set force_append_only = 'true'.");
}

SqlError QueryChanges(const Relation& sink) {
  if (sink.feed.kind == FeedKind::kTableSink) {
    if (sink.feed.key.empty()) return TableLacksKey(sink);
    return BadSinkMode(fmt::format("sink \"{}\" needs type = 'upsert', because its query can "
                                   "update or delete rows",
                                   sink.name))
        .WithHint("To write only the rows that are added, set force_append_only = 'true'.");
  }
  const char* upserts =
      sink.feed.kind == FeedKind::kMessageSink ? "FORMAT UPSERT" : "type = 'upsert'";
  return BadSinkMode(fmt::format("sink \"{}\" needs {} and a primary_key, because its query can "
                                 "update or delete rows",
                                 sink.name, upserts))
      .WithDetail(KeyAdvice(sink))
      .WithHint("To send only the rows that are added, set force_append_only = 'true'.");
}

void RequireUniqueKey(const Relation& sink) {
  const std::vector<uint32_t>& key = sink.feed.key;
  if (key.empty() && sink.feed.kind == FeedKind::kTableSink) throw TableLacksKey(sink);
  if (key.empty()) {
    throw BadSinkMode(fmt::format("upsert sink \"{}\" needs option \"primary_key\"", sink.name))
        .WithHint(KeyAdvice(sink));
  }
  if (HasOwnKey(sink) && sink.layout.key == key) return;
  throw BadSinkMode(
      fmt::format("key ({}) of sink \"{}\" is not unique", KeyNames(sink, key), sink.name))
      .WithDetail(
          "Its query may give several rows with one key, and the target could hold only one.")
      .WithHint(KeyAdvice(sink));
}

SinkMode DefaultMode(const Relation& sink) {
  if (sink.layout.append_only) return SinkMode::kAppend;
  const std::string connector = sink.feed.kind == FeedKind::kTableSink ? "" : ConnectorOf(sink);
  if (connector == "deltalake" || connector == "webhook" || connector == "blackhole")
    return SinkMode::kChangelog;
  return sink.feed.key.empty() ? SinkMode::kAppend : SinkMode::kUpsert;
}

}  // namespace

void BindSinkTarget(const ast::FeedDefinition& written, Relation& sink, BindContext& context) {
  BindOptions(TakeRetention(sink, written.options), "", sink, context.catalog);
  if (written.into) {
    BindSinkTable(*written.into, sink, context);
    CheckTableSink(written, sink);
  } else if (ConnectorOf(sink) == "blackhole") {
    CheckBlackhole(written);
  } else {
    sink.feed.kind = written.format ? FeedKind::kMessageSink : FeedKind::kRowSink;
    BindFormatClause(written, sink, context.catalog);
    CheckConnections(sink, context.catalog);
    RequireDistinctNames(sink);
  }
  BindSinkKey(sink);
  sink.feed.sends_snapshot = SinkFlag(sink, kSnapshotOption).value_or(true);
}

void SettleSinkMode(Relation& sink, const Catalog& catalog) {
  Feed& feed = sink.feed;
  const bool changes = !sink.layout.append_only;
  feed.mode = WrittenMode(sink).value_or(DefaultMode(sink));
  switch (feed.mode) {
    case SinkMode::kAppend:
      if (changes && !ForcesAppends(sink)) throw QueryChanges(sink);
      break;
    case SinkMode::kUpsert:
      RequireUniqueKey(sink);
      break;
    case SinkMode::kChangelog:
      if (feed.key.empty() && HasOwnKey(sink)) feed.key = sink.layout.key;
      if (changes && !feed.key.empty()) RequireUniqueKey(sink);
      break;
  }
  if (feed.kind == FeedKind::kTableSink) {
    if (feed.mode == SinkMode::kUpsert) {
      RefuseIfAppendOnly(*catalog.Find(feed.source), "upsert into");
      RequireKeyToStayUnique(sink, catalog);
    }
    RequireRightToFill(sink, catalog.viewpoint().role, catalog);
  }
  if (!feed.is_sink()) return;  // A blackhole is shown as it was written.
  for (const char* name : kSharedSinkOptions) sink.options.erase(name);
}

}  // namespace freshet
