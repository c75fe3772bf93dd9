#include "storage/store/run_layer.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace freshet::storage {

class Run::Reader final : public LayerReader {
 public:
  explicit Reader(const Run& run) : run_(run), blocks_(run.entries_.blocks) {}

  bool Seek(std::string_view first) override {
    if (run_.entries_.entries == 0) return false;
    if (first.empty()) return Next();
    const char* const entry = run_.Index().LowerBound(first);
    if (entry == nullptr) return false;
    const std::less<> before;
    while (before(entry, in_) || !before(entry, end_)) EnterNextBlock();
    in_ = entry;
    return Next();
  }

  bool Next() override {
    if (in_ == end_) {
      if (blocks_.empty()) return false;
      EnterNextBlock();
    }
    key_ = ReadSized(in_);
    change_ = ReadSized(in_);
    return true;
  }

 private:
  void EnterNextBlock() {
    in_ = blocks_.front().data();
    end_ = in_ + blocks_.front().size();
    blocks_ = blocks_.subspan(1);
  }

  const Run& run_;
  std::span<const std::string> blocks_;  // Those not yet entered.
  const char* in_ = nullptr;
  const char* end_ = nullptr;
};

Run::Run(EntryBlocks sorted, RangeSet deleted)
    : Layer(std::move(deleted)),
      entries_(std::move(sorted)),
      bytes_(sizeof(Run) + entries_.entries * RunIndex::kBytesPerEntry) {
  for (const std::string& block : entries_.blocks) bytes_ += sizeof(std::string) + block.capacity();
}

void Run::ChargeTo(MemoryBudget& budget) const {
  std::call_once(charged_, [&] {
    reservation_ = Reservation(budget, MemoryUse::kRuns);
    reservation_.Resize(bytes_);
  });
}

const RunIndex& Run::Index() const {
  std::call_once(indexed_, [&] { index_ = RunIndex(entries_); });
  return index_;
}

std::string_view Run::Find(Probe& probe) const {
  if (entries_.entries == 0) return {};
  const RunIndex& index = Index();
  if (!index.MayContain(probe.hash)) return {};
  const char* in = index.LowerBound(probe.key);
  if (in == nullptr) return {};
  const Entry entry = ReadEntry(in);
  return entry.key == probe.key ? entry.change : std::string_view();
}

std::unique_ptr<LayerReader> Run::NewReader(const KeyRange& /*range*/) const {
  return std::make_unique<Reader>(*this);
}

size_t Run::BytesBefore(const std::optional<std::string>& key) const {
  size_t bytes = 0;
  for (const std::string& block : entries_.blocks) {
    if (key && KeyOfEntry(block.data()) >= *key) break;
    bytes += block.size();
  }
  return bytes;
}

std::string Run::KeyFromEnd(const KeyRange& range, size_t count) const {
  if (entries_.entries == 0) return range.first;
  const RunIndex& index = Index();
  const size_t before_end = range.end ? index.CountBefore(*range.end) : entries_.entries;
  if (before_end < count) return range.first;
  return std::string(std::max<std::string_view>(range.first, index.KeyAt(before_end - count)));
}

}  // namespace freshet::storage
