#include "server/text_sinks/file_sink.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "server/connectors/options.h"
#include "server/kafka_sink/payload_encoder.h"
#include "server/lake/directory_store.h"
#include "server/messages/column_roles.h"
#include "server/messages/flink_formats.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

constexpr size_t kMaxHeldLineBytes = size_t{16} << 20;
constexpr size_t kMaxFolderNameBytes = 255;
constexpr int64_t kUsualFileIntervalMs = 10'000;

struct FileSinkOptions {
  explicit FileSinkOptions(const Relation& sink)
      : path(RequiredOption(sink.options, "path")),
        null_folder(
            TextOption(sink.options, "partition.default-name").value_or("__DEFAULT_PARTITION__")),
        interval(IntegerOption(sink.options, "commit_interval_ms", 0, INT32_MAX)
                     .value_or(kUsualFileIntervalMs)),
        encoding(ParseMessageOptions(sink).value),
        folder_columns(sink.feed.key) {
    for (uint32_t column = 0; column < sink.columns.size(); ++column) {
      names.push_back(sink.columns[column].name);
      if (std::ranges::count(folder_columns, column) > 0) continue;
      line_columns.push_back(column);
      fields.push_back(FieldOfColumn(sink, column));
    }
  }

  std::string path;
  std::string null_folder;
  std::chrono::milliseconds interval;
  EncodingOptions encoding;
  std::vector<uint32_t> folder_columns;
  std::vector<uint32_t> line_columns;
  std::vector<std::string> names;
  std::vector<MessageField> fields;  // Of `line_columns`.
};

// As Hive spells a part of a path, so that no value can lead into another folder.
void AppendEscaped(std::string_view text, std::string& path) {
  constexpr std::string_view kEscaped = "\"#%'*/:=?\\{[]^}";
  for (const char c : text) {
    if (absl::ascii_iscntrl(c) || kEscaped.find(c) != std::string_view::npos) {
      path += fmt::format("%{:02X}", c);
    } else {
      path += c;
    }
  }
}

class LinesWriter final : public SinkWriter {
 public:
  LinesWriter(const FileSinkOptions& options, std::string token, const FileAccess& access)
      : options_(options),
        token_(std::move(token)),
        store_(OpenDirectoryStore(access, options.path)),
        encoder_(options_.fields, options_.encoding, {}) {}

  std::optional<Epoch> StoredPosition() override { return std::nullopt; }

  void Begin(Epoch position, Outages& /*outages*/) override {
    position_ = position;
    piece_ = 0;
  }

  void Write(const SinkBatch& batch, Refusals& refusals) override {
    const Batch values = batch.rows.Select(options_.line_columns);
    for (size_t row = 0; row < values.size(); ++row) {
      try {
        line_.clear();
        if (!encoder_.IsNull(values, row)) encoder_.Encode(values, row, line_);
        FindFolder(batch.rows, row);
      } catch (const SqlError& error) {
        refusals.Add(batch.rows, row, error.message());
        continue;
      }
      lines_[folder_].append(line_).append(1, '\n');
      held_bytes_ += line_.size() + 1;
      if (held_bytes_ > kMaxHeldLineBytes) WriteFiles();
    }
  }

  uint64_t Commit(Epoch /*position*/) override {
    WriteFiles();
    return std::exchange(written_bytes_, 0);
  }

 private:
  void FindFolder(const Batch& rows, size_t row) {
    folder_.clear();
    for (const uint32_t column : options_.folder_columns) {
      const size_t start = folder_.size();
      value_.clear();
      if (!rows.columns[column].IsNull(row)) AppendText(rows.columns[column], row, value_);
      AppendEscaped(options_.names[column], folder_);
      folder_ += '=';
      AppendEscaped(value_.empty() ? options_.null_folder : value_, folder_);
      if (folder_.size() - start > kMaxFolderNameBytes) {
        throw SqlError(SqlState::kProgramLimitExceeded,
                       fmt::format("column \"{}\" is too long for the name of a folder",
                                   options_.names[column]));
      }
      folder_ += '/';
    }
  }

  void WriteFiles() {
    for (const auto& [folder, lines] : std::exchange(lines_, {}))
      store_->PutIfAbsent(fmt::format("{}part-{}-{:020}-{:06}", folder, token_, position_, piece_),
                          lines);
    written_bytes_ += std::exchange(held_bytes_, 0);
    ++piece_;
  }

  const FileSinkOptions options_;
  std::string token_;
  std::unique_ptr<ObjectStore> store_;
  PayloadEncoder encoder_;
  std::map<std::string, std::string> lines_;  // By folder.
  size_t held_bytes_ = 0;
  uint64_t written_bytes_ = 0;
  Epoch position_ = 0;
  size_t piece_ = 0;
  std::string line_;  // These three are scratch.
  std::string folder_;
  std::string value_;
};

class FileSink final : public SinkTarget {
 public:
  FileSink(const Relation& sink, const FileAccess& access)
      : options_(sink), token_(sink.feed.found.at(kSinkToken)), access_(access) {}

  SinkHabits habits() const override {
    return {.interval = options_.interval, .repeats_attempts = true};
  }

  void Prepare(Relation& /*sink*/, const CancelToken& /*cancel*/) override {
    const PayloadEncoder trial(options_.fields, options_.encoding, {});
    access_.OpenDirectory(options_.path, /*creates=*/true);
  }

  std::unique_ptr<SinkWriter> Open(const CancelToken& /*cancel*/) override {
    return std::make_unique<LinesWriter>(options_, token_, access_);
  }

 private:
  FileSinkOptions options_;
  std::string token_;
  const FileAccess& access_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakeFileSink(const Relation& sink, const FileAccess& access) {
  if (!HasFlinkFormats(sink)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "connector \"filesystem\" is supported only for the tables of Flink's dialect");
  }
  return std::make_unique<FileSink>(sink, access);
}

}  // namespace freshet
