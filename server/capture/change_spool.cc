#include "server/capture/change_spool.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "sql/dataflow/key_index.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

[[noreturn]] void ThrowSpoolFailure(std::string_view verb) {
  const int cause = errno;
  throw SqlError(cause == ENOSPC ? SqlState::kDiskFull : SqlState::kIoError,
                 fmt::format("could not {} the file that holds a large transaction: {}", verb,
                             std::generic_category().message(cause)));
}

std::FILE* OpenNameless(const std::filesystem::path& directory) {
  std::error_code reported_by_mkstemp;
  std::filesystem::create_directories(directory, reported_by_mkstemp);
  std::string path = directory / "changes-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) ThrowSpoolFailure("create");
  unlink(path.c_str());
  return fdopen(descriptor, "w+");
}

Upserts FirstRows(Upserts upserts, size_t count) {
  upserts.rows = upserts.rows.Take(AllRows(count));
  std::erase_if(upserts.kept, [&](const KeptValue& kept) { return kept.row >= count; });
  return upserts;
}

}  // namespace

void ChangeSpool::Add(TableChange change, LogPlace place, size_t earlier_rows) {
  Entry& entry = entries_.emplace_back(Entry{std::move(change), place, earlier_rows});
  memory_bytes_ += sizeof entry;
  if (const auto* copied = std::get_if<CopiedRows>(&entry.change.what))
    memory_bytes_ += storage::RunBytes(*copied->run);
  const auto* upserts = std::get_if<Upserts>(&entry.change.what);
  if (upserts == nullptr) return;
  if (memory_bytes_ > limits_.memory_bytes) return WriteOut(entry);
  memory_bytes_ += upserts->rows.bytes() + upserts->kept.capacity() * sizeof(KeptValue);
}

void ChangeSpool::WriteOut(Entry& entry) {
  const Upserts upserts = std::exchange(std::get<Upserts>(entry.change.what), {});
  if (std::vector<Type>& types = types_[entry.change.table]; types.empty()) {
    for (const Column& column : upserts.rows.columns) types.push_back(column.type());
  }
  const std::string chunk = EncodeChunk(upserts.rows);
  entry.file_offset = file_bytes_;
  entry.chunk_bytes = chunk.size();
  entry.kept_count = upserts.kept.size();
  file_bytes_ += static_cast<int64_t>(chunk.size() + entry.kept_count * sizeof(KeptValue));

  if (!file_) file_.reset(OpenNameless(limits_.directory));
  std::FILE* file = file_.get();
  if (std::fwrite(chunk.data(), chunk.size(), 1, file) != 1 ||
      std::fwrite(upserts.kept.data(), sizeof(KeptValue), entry.kept_count, file) !=
          entry.kept_count ||
      std::fflush(file) != 0)
    ThrowSpoolFailure("write");
}

Upserts ChangeSpool::ReadBack(const Entry& entry) {
  std::string chunk(entry.chunk_bytes, '\0');
  std::vector<KeptValue> kept(entry.kept_count);
  std::FILE* file = file_.get();
  if (fseeko(file, entry.file_offset, SEEK_SET) != 0 ||
      std::fread(chunk.data(), chunk.size(), 1, file) != 1 ||
      std::fread(kept.data(), sizeof(KeptValue), kept.size(), file) != kept.size())
    ThrowSpoolFailure("read");
  const std::vector<Type>& types = types_.at(entry.change.table);
  return {DecodeChunk(chunk, types, AllRows(types.size())), std::move(kept)};
}

void ChangeSpool::DropBefore(LogPlace place) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.place < place; });
}

void ChangeSpool::DropTransaction(RelationId table, LogPlace place) {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->change.table == table && entry->place == place) entry->only_earlier = true;
  }
}

std::optional<TableChange> ChangeSpool::Next() {
  while (!entries_.empty()) {
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    if (entry.only_earlier && entry.earlier_rows == 0) continue;
    if (auto* upserts = std::get_if<Upserts>(&entry.change.what)) {
      if (entry.chunk_bytes > 0) *upserts = ReadBack(entry);
      if (entry.only_earlier) *upserts = FirstRows(std::move(*upserts), entry.earlier_rows);
    }
    return std::move(entry.change);
  }
  return std::nullopt;
}

}  // namespace freshet
