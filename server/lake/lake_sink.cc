#include "server/lake/lake_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/lake/directory_store.h"
#include "server/lake/lake_columns.h"
#include "server/lake/lake_options.h"
#include "server/lake/table_log.h"
#include "sql/types/byte_strings.h"
#include "sql/types/utf8.h"
#include "wire/delta/commit.h"
#include "wire/delta/schema.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

// In `feed.found`.
constexpr const char* kTableId = "table_id";
constexpr const char* kFirstVersion = "first_version";

constexpr size_t kSmallestFileLimit = size_t{4} << 20;
constexpr size_t kLargestFileLimit = size_t{128} << 20;
constexpr size_t kFilesInMemory = 32;  // A file takes at most this part of --memory.
constexpr size_t kLakeTransactionBytes = size_t{512} << 20;
constexpr int kCommitTries = 20;
constexpr std::chrono::seconds kPreparePatience{10};
constexpr std::chrono::seconds kWriterPatience{60};
constexpr std::chrono::milliseconds kDiscardTime{500};

std::string RandomUuid() {
  std::string bytes = pg::RandomBytes(kUuidBytes);
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);  // Its version and its variant.
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  std::string text;
  AppendUuid({bytes}, text);
  return text;
}

int64_t UnixMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::floor<std::chrono::milliseconds>(now).count();
}

// Creating a table among other files would leave them to the next VACUUM.
void CheckEmpty(ObjectStore& store, const std::string& location) {
  store.List("", "", [&location](std::string_view name) {
    if (name.starts_with('.') || name.starts_with('_')) return true;
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("location \"{}\" is not empty, and is no Delta table", location))
        .WithDetail(fmt::format("It holds \"{}\".", MakePrintable(name)));
  });
}

// A store that ignored the condition would let one commit replace another.
void CheckConditionalPut(ObjectStore& store, const std::string& location) {
  const std::string name = "_probe-" + RandomUuid();
  const bool keeps_first = store.PutIfAbsent(name, "1") && !store.PutIfAbsent(name, "2");
  store.Discard(name);
  if (keeps_first) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("the store of \"{}\" does not support conditional writes", location))
      .WithDetail("A commit relies on a PUT with If-None-Match being refused if the file exists.");
}

class LakeWriter final : public SinkWriter {
 public:
  LakeWriter(std::unique_ptr<ObjectStore> store, const std::string& location, LogWriter identity,
             LakeColumns columns, MemoryBudget& budget, const CancelToken& cancel)
      : store_(std::move(store)),
        location_(location),
        log_(*store_, location, cancel),
        identity_(std::move(identity)),
        columns_(std::move(columns)),
        opened_(Load().state),
        fields_(FieldsOf(opened_)),
        file_limit_bytes_(std::clamp(budget.limit_bytes() / kFilesInMemory, kSmallestFileLimit,
                                     kLargestFileLimit)),
        memory_(budget, MemoryUse::kQueries) {}

  ~LakeWriter() override {
    const auto deadline = std::chrono::steady_clock::now() + kDiscardTime;
    for (const delta::AddedFile& file : uncommitted_) {
      if (std::chrono::steady_clock::now() < deadline) store_->Discard(file.name);
    }
  }

  std::optional<Epoch> StoredPosition() override { return opened_.position.value_or(0); }

  void Write(const SinkBatch& batch, Refusals& refusals) override {
    if (!file_) file_.emplace(fields_, columns_.types(), file_limit_bytes_);
    const std::vector<std::string> misfits = file_->FindMisfits(batch.rows.columns);
    rows_.clear();
    for (uint32_t row = 0; row < misfits.size(); ++row) {
      if (misfits[row].empty()) {
        rows_.push_back(row);
      } else {
        refusals.Add(batch.rows, row, misfits[row]);
      }
    }
    file_->Append(columns_.Of(batch, misfits), rows_);
    memory_.Resize(file_->memory_bytes());
    if (memory_.bytes() >= file_limit_bytes_) EndFile();
  }

  void Finish(Refusals& /*refusals*/) override { EndFile(); }

  uint64_t Commit(Epoch position) override {
    LoadedTable table = LoadUnchanged();
    // From the first try on, a commit may name them whatever the store answers.
    const std::vector<delta::AddedFile> files = std::exchange(uncommitted_, {});
    for (int tries = 1;; ++tries) {
      table.state.position = static_cast<int64_t>(position);
      if (log_.Commit(table.version + 1, delta::AppendCommit(table.state, files, UnixMillis())))
        break;
      if (tries == kCommitTries) throw Conflict("other writers keep taking its next version");
      table = LoadUnchanged();
    }
    opened_.position = table.state.position;
    uint64_t bytes = 0;
    for (const delta::AddedFile& file : files) bytes += file.bytes;
    return bytes;
  }

 private:
  LoadedTable Load() {
    if (std::optional<LoadedTable> table = log_.Load(identity_)) return std::move(*table);
    throw SqlError(SqlState::kUndefinedFile,
                   fmt::format("there is no longer a Delta table at \"{}\"", location_))
        .WithHint("Put it back, or drop the sink and create it again.");
  }

  std::vector<parquet::Field> FieldsOf(const delta::TableState& state) const {
    return columns_.Within(delta::AppendableColumns(*state.protocol, *state.metadata));
  }

  // Throws if the files that were written may no longer belong in it.
  LoadedTable LoadUnchanged() {
    LoadedTable table = Load();
    if (table.state.position != opened_.position ||
        table.state.metadata->id != opened_.metadata->id)
      throw Conflict("the sink's position there has changed");
    if (delta::SchemaJson(FieldsOf(table.state)) != delta::SchemaJson(fields_))
      throw Conflict("its columns have changed");
    return table;
  }

  SqlError Conflict(std::string_view cause) const {
    return {SqlState::kSerializationFailure,
            fmt::format("could not commit to the Delta table at \"{}\": {}", location_, cause)};
  }

  void EndFile() {
    if (!file_) return;
    const parquet::WrittenFile written = file_->Finish();
    file_.reset();
    if (written.rows > 0) {
      uncommitted_.push_back({fmt::format("part-{}.zstd.parquet", RandomUuid()),
                              written.bytes.size(), delta::StatisticsJson(fields_, written)});
      store_->Put(uncommitted_.back().name, written.bytes);
    }
    memory_.Resize(0);
  }

  std::unique_ptr<ObjectStore> store_;
  std::string location_;
  TableLog log_;
  LogWriter identity_;
  LakeColumns columns_;
  delta::TableState opened_;  // With the position of the last commit since.
  std::vector<parquet::Field> fields_;
  size_t file_limit_bytes_;

  Reservation memory_;
  std::optional<parquet::FileWriter> file_;
  std::vector<uint32_t> rows_;
  std::vector<delta::AddedFile> uncommitted_;
};

class LakeSink final : public SinkTarget {
 public:
  LakeSink(const Relation& sink, const FileAccess& access, MemoryBudget& budget,
           size_t max_backlog_bytes)
      : options_(ReadLakeOptions(sink)),
        columns_(sink),
        found_(sink.feed.found),
        access_(access),
        budget_(budget),
        max_backlog_bytes_(max_backlog_bytes) {}

  // Waiting for a fuller file must not bring the backlog near its limit.
  SinkHabits habits() const override {
    return {.interval = options_.commit_interval,
            .transaction_bytes = std::min(kLakeTransactionBytes, max_backlog_bytes_ / 4)};
  }

  void Prepare(Relation& sink, const CancelToken& cancel) override {
    const std::vector<parquet::Field> fields = columns_.ForNewTable();
    const delta::Metadata metadata{.id = RandomUuid(), .schema = delta::SchemaJson(fields)};
    const std::unique_ptr<ObjectStore> store = OpenStore(kPreparePatience, cancel);
    TableLog log(*store, options_.location, cancel);
    std::optional<LoadedTable> table = log.Load({});
    if (!table) CheckEmpty(*store, options_.location);
    CheckConditionalPut(*store, options_.location);
    if (!table) {
      // If another writer is first, its table is checked as any other.
      log.Commit(0, delta::CreateCommit(delta::ProtocolFor(fields), metadata, UnixMillis()));
      table = log.Load({});
    }
    if (!table) {
      throw SqlError(
          SqlState::kIoError,
          fmt::format("could not create a Delta table at \"{}\": its first commit is not "
                      "listed",
                      options_.location));
    }
    columns_.Within(delta::AppendableColumns(*table->state.protocol, *table->state.metadata));
    sink.feed.found[kTableId] = table->state.metadata->id;
    sink.feed.found[kFirstVersion] = std::to_string(table->version + 1);
  }

  std::unique_ptr<SinkWriter> Open(const CancelToken& cancel) override {
    LogWriter identity{"freshet-" + found_.at(kSinkToken), found_.at(kTableId),
                       std::stoll(found_.at(kFirstVersion))};
    return std::make_unique<LakeWriter>(OpenStore(kWriterPatience, cancel), options_.location,
                                        std::move(identity), columns_, budget_, cancel);
  }

 private:
  std::unique_ptr<ObjectStore> OpenStore(std::chrono::seconds patience,
                                         const CancelToken& cancel) const {
    return options_.s3 ? OpenS3Store(*options_.s3, patience, cancel)
                       : OpenDirectoryStore(access_, options_.directory);
  }

  LakeOptions options_;
  LakeColumns columns_;
  std::map<std::string, std::string> found_;
  const FileAccess& access_;
  MemoryBudget& budget_;
  size_t max_backlog_bytes_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakeLakeSink(const Relation& sink, const FileAccess& access,
                                         MemoryBudget& budget, size_t max_backlog_bytes) {
  return std::make_unique<LakeSink>(sink, access, budget, max_backlog_bytes);
}

}  // namespace freshet
