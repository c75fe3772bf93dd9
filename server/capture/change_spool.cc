#include "server/capture/change_spool.h"

#include <cstring>
#include <utility>

#include "sql/dataflow/key_index.h"

namespace freshet {
namespace {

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
  if (!file_) file_.emplace(limits_.directory);
  entry.chunk = file_->Append(EncodeChunk(upserts.rows));
  entry.kept = file_->Append({reinterpret_cast<const char*>(upserts.kept.data()),
                              upserts.kept.size() * sizeof(KeptValue)});
}

Upserts ChangeSpool::ReadBack(const Entry& entry) {
  const std::string chunk = file_->Read(entry.chunk);
  std::vector<KeptValue> kept(entry.kept.bytes / sizeof(KeptValue));
  if (!kept.empty()) std::memcpy(kept.data(), file_->Read(entry.kept).data(), entry.kept.bytes);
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
      if (entry.chunk.bytes > 0) *upserts = ReadBack(entry);
      if (entry.only_earlier) *upserts = FirstRows(std::move(*upserts), entry.earlier_rows);
    }
    return std::move(entry.change);
  }
  return std::nullopt;
}

}  // namespace freshet
