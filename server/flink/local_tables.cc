#include "server/flink/local_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/connectors/bounded.h"
#include "server/connectors/duration_option.h"
#include "server/datagen/row_generator.h"
#include "server/flink/table_format.h"
#include "server/flink/table_options.h"
#include "server/messages/flink_formats.h"

namespace freshet {
namespace {

class BlackholeTable final : public TableConnector {
 public:
  Inclusion Metadata(const std::string& key) const override {
    throw NoSuchMetadata("blackhole", key);
  }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    CheckTableOptions(table, {}, {"sink.parallelism"}, notices);
  }

  void DefineSource(const FlinkTable& table, Relation& /*source*/) const override {
    throw WrongDirection(table, "read from");
  }

  void DefineSink(const FlinkTable& /*table*/, Relation& sink) const override {
    sink.options = {{"connector", "blackhole"}};
    sink.feed.mode = SinkMode::kChangelog;
  }
};

class PrintTable final : public TableConnector {
 public:
  Inclusion Metadata(const std::string& key) const override { throw NoSuchMetadata("print", key); }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    CheckTableOptions(table, {"print-identifier", "standard-error"}, {"sink.parallelism"}, notices);
  }

  void DefineSource(const FlinkTable& table, Relation& /*source*/) const override {
    throw WrongDirection(table, "read from");
  }

  void DefineSink(const FlinkTable& table, Relation& sink) const override {
    sink.options = table.options;
    sink.options.erase("sink.parallelism");
    sink.feed.kind = FeedKind::kRowSink;
    sink.feed.mode = SinkMode::kChangelog;
  }
};

class DatagenTable final : public TableConnector {
 public:
  Inclusion Metadata(const std::string& key) const override {
    throw NoSuchMetadata("datagen", key);
  }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    Relation source{.columns = table.columns};
    DefineSource(table, source);
    const RowGenerator trial(source);
    if (table.options.contains(kParallelism)) notices.push_back(OnlyTunesFlink(kParallelism));
  }

  void DefineSource(const FlinkTable& table, Relation& source) const override {
    source.feed.kind = FeedKind::kMessages;
    source.options = table.options;
    source.options.erase(kParallelism);
  }

  void DefineSink(const FlinkTable& table, Relation& /*sink*/) const override {
    throw WrongDirection(table, "insert into");
  }

 private:
  static constexpr const char* kParallelism = "scan.parallelism";
};

class FilesystemTable final : public TableConnector {
 public:
  Inclusion Metadata(const std::string& key) const override {
    throw NoSuchMetadata("filesystem", key);
  }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    const TableFormat format(table.options, "format");
    if (format.encoding() == MessageEncoding::kAvro)
      throw Unsupported(fmt::format("format \"{}\"", format.name()));
    for (const char* option : {"source.monitor-interval", "source.path.regex-pattern",
                               "sink.partition-commit.policy.kind"}) {
      if (table.options.contains(option)) throw Unsupported(fmt::format("option \"{}\"", option));
    }
    FlinkTable own = table;
    std::erase_if(own.options,
                  [&](const auto& each) { return each.first.starts_with(format.prefix()); });
    CheckTableOptions(own, {"path", "format", kNullFolder, kRollover},
                      {"auto-compaction", "compaction.", "sink.parallelism", "sink.rolling-policy.",
                       "sink.partition-commit.", "partition.time-extractor.",
                       "sink.shuffle-by-partition.enable", "source.report-statistics"},
                      notices);
    std::erase(notices, OnlyTunesFlink(kRollover));
    PathOf(table);
  }

  void DefineSource(const FlinkTable& table, Relation& source) const override {
    if (!table.partitioned_by.empty()) throw Unsupported("reading with PARTITIONED BY");
    source.feed.kind = FeedKind::kMessages;
    source.options = {{"connector", "file"}, {"path", PathOf(table)}};
    source.feed.found[kBoundedMark] = "true";
    DefineFormat(table, source);
    if (source.feed.format != MessageFormat::kPlain) AddDeletedColumn(table, source);
  }

  void DefineSink(const FlinkTable& table, Relation& sink) const override {
    sink.feed.kind = FeedKind::kMessageSink;
    sink.options = {{"connector", "filesystem"}, {"path", PathOf(table)}};
    if (table.options.contains(kNullFolder))
      sink.options[kNullFolder] = table.options.at(kNullFolder);
    if (table.options.contains(kRollover)) {
      sink.options["commit_interval_ms"] = std::to_string(std::min<int64_t>(
          DurationOptionMillis(kRollover, table.options.at(kRollover)), INT32_MAX));
    }
    DefineFormat(table, sink);
    if (sink.feed.format != MessageFormat::kPlain) throw Unsupported("writing changes");
    for (const std::string& name : table.partitioned_by) {
      const auto column = std::ranges::find(sink.columns, name, &ColumnDefinition::name);
      if (column == sink.columns.end()) throw Unsupported("PARTITIONED BY a computed column");
      sink.feed.key.push_back(static_cast<uint32_t>(column - sink.columns.begin()));
    }
  }

 private:
  static constexpr const char* kNullFolder = "partition.default-name";
  static constexpr const char* kRollover = "sink.rolling-policy.rollover-interval";

  static SqlError Unsupported(std::string_view what) {
    return {SqlState::kFeatureNotSupported,
            fmt::format("{} is not supported by connector \"filesystem\"", what)};
  }

  static std::string PathOf(const FlinkTable& table) {
    const std::string& path = RequiredOption(table.options, "path");
    for (const std::string_view scheme : {"file://", "file:"}) {
      if (path.starts_with(scheme)) return path.substr(scheme.size());
    }
    if (path.find("://") != std::string::npos) throw Unsupported("a path that is not local");
    return path;
  }

  static void DefineFormat(const FlinkTable& table, Relation& relation) {
    TableFormat(table.options, "format").DefineValue({}, relation);
    StoreRecordMapping({.time_zone = table.time_zone}, relation);
  }
};

}  // namespace

const TableConnector& BlackholeTables() {
  static const BlackholeTable connector;
  return connector;
}

const TableConnector& DatagenTables() {
  static const DatagenTable connector;
  return connector;
}

const TableConnector& FilesystemTables() {
  static const FilesystemTable connector;
  return connector;
}

const TableConnector& PrintTables() {
  static const PrintTable connector;
  return connector;
}

}  // namespace freshet
