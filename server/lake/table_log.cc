#include "server/lake/table_log.h"

#include <fmt/core.h>

#include <utility>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kMaxCommitBytes = size_t{128} << 20;

// Whether the log's versions up to `unread` can tell nothing more.
bool IsSettled(const delta::TableState& state, const LogWriter& writer, int64_t unread) {
  if (!state.protocol || !state.metadata) return false;
  return state.position || writer.application.empty() ||
         (state.metadata->id == writer.table_id && unread < writer.first_version);
}

}  // namespace

TableLog::TableLog(ObjectStore& store, std::string location, const CancelToken& cancel)
    : store_(store), location_(std::move(location)), cancel_(cancel) {}

delta::LogListing TableLog::List() {
  delta::LogListing listing;
  const std::string after = last_commit_ ? delta::VersionPrefix(*last_commit_) : "";
  store_.List(std::string(delta::kLogFolder), after, [&](std::string_view name) {
    cancel_.ThrowIfCancelled();
    listing.Add(name);
    return true;
  });
  if (listing.last_version() >= 0 || !last_commit_) return listing;
  last_commit_.reset();
  return List();
}

void TableLog::Read(const std::string& name, delta::TableState& state) {
  cancel_.ThrowIfCancelled();
  const std::string path = fmt::format("{}{}", delta::kLogFolder, name);
  try {
    if (name.ends_with(".parquet")) {
      return state.ReadParquet(parquet::LeafReader(
          [&](int64_t offset, size_t bytes) { return store_.ReadRange(path, offset, bytes); }));
    }
    const std::optional<std::string> actions = store_.Read(path, kMaxCommitBytes);
    if (!actions) throw SqlError(SqlState::kUndefinedFile, "it is missing");
    CheckValidText(*actions);
    state.ReadJson(*actions);
  } catch (const SqlError& error) {
    cancel_.ThrowIfCancelled();
    throw SqlError(error.state(),
                   fmt::format("could not read \"{}\" of the Delta table at \"{}\": {}",
                               MakePrintable(path), location_, error.message()));
  }
}

std::optional<LoadedTable> TableLog::Load(const LogWriter& writer) {
  const delta::LogListing listing = List();
  if (listing.last_version() < 0) return std::nullopt;
  LoadedTable table{listing.last_version(), {.application = writer.application}};
  delta::TableState& state = table.state;
  const delta::Checkpoint& checkpoint = listing.last_checkpoint();
  int64_t unread = table.version;
  while (unread > checkpoint.version && !IsSettled(state, writer, unread))
    Read(delta::CommitName(unread--), state);
  for (const std::string& part : checkpoint.names) {
    if (!IsSettled(state, writer, unread)) Read(part, state);
  }
  if (!state.protocol || !state.metadata) {
    throw SqlError(
        SqlState::kDataCorrupted,
        fmt::format("the Delta table at \"{}\" has no protocol or no metadata", location_));
  }
  // A commit now would be where later searches do not look.
  if (state.metadata->id == writer.table_id && table.version + 1 < writer.first_version) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("the Delta table at \"{}\" has lost versions", location_))
        .WithHint("Put back the rest of its log, or drop the sink and create it again.");
  }
  return table;
}

bool TableLog::Commit(int64_t version, std::string_view actions) {
  const std::string name = fmt::format("{}{}", delta::kLogFolder, delta::CommitName(version));
  if (!store_.PutIfAbsent(name, actions)) return false;
  last_commit_ = version;
  return true;
}

}  // namespace freshet
