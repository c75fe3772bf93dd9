#include "storage/store/run.h"

#include <array>
#include <utility>
#include <vector>

#include "storage/store/bag.h"
#include "storage/store/change.h"
#include "storage/store/entry_sort.h"
#include "storage/store/run_layer.h"

namespace freshet::storage {
namespace {

// Sorted order visits memory at random, so entries are fetched this far ahead.
constexpr size_t kPrefetchDistance = 8;

EntryBlocks SortAndCombine(const EntryBlocks& unsorted) {
  const std::vector<EntryRef> refs = SortEntries(unsorted);
  EntryWriter writer;
  ChangeCombiner combiner;
  std::vector<std::string_view> changes;
  for (size_t i = 0; i < refs.size(); ++i) {
    if (i + kPrefetchDistance < refs.size()) __builtin_prefetch(refs[i + kPrefetchDistance].entry);
    const char* in = refs[i].entry;
    const Entry entry = ReadEntry(in);
    changes.push_back(entry.change);
    if (i + 1 < refs.size() && KeyOfEntry(refs[i + 1].entry) == entry.key) continue;
    const std::string_view change = combiner.Combine(changes);
    if (!HasNoEffect(change)) writer.Add(entry.key, change);
    changes.clear();
  }
  return writer.Finish();
}

}  // namespace

size_t RunBytes(const Run& run) { return run.bytes(); }

struct RunBuilder::Impl {
  void Add(std::string_view key, std::string_view head, std::string_view tail) {
    sorted = sorted && (writer.entries() == 0 || last_key < key);
    last_key = writer.Add(key, head, tail);
  }

  void Add(std::string_view key, ChangeKind kind, std::string_view value) {
    const auto head = static_cast<char>(kind);
    Add(key, std::string_view(&head, 1), value);
  }

  EntryWriter writer;
  std::string_view last_key;
  bool sorted = true;  // Keys have risen strictly, so the entries are a run as they stand.
};

RunBuilder::RunBuilder() : impl_(std::make_unique<Impl>()) {}
RunBuilder::RunBuilder(RunBuilder&&) noexcept = default;
RunBuilder& RunBuilder::operator=(RunBuilder&&) noexcept = default;
RunBuilder::~RunBuilder() = default;

void RunBuilder::Put(std::string_view key, std::string_view value) {
  impl_->Add(key, ChangeKind::kPut, value);
}

void RunBuilder::Delete(std::string_view key) { impl_->Add(key, ChangeKind::kDelete, {}); }

void RunBuilder::Append(std::string_view key, std::string_view row, int64_t weight) {
  if (weight == 0) return;
  std::array<char, 1 + 2 * kMaxVarintBytes> head{static_cast<char>(ChangeKind::kAppend)};
  const char* const end = WriteVarint(row.size(), WriteVarint(ZigZag(weight), &head[1]));
  impl_->Add(key, std::string_view(head.data(), end), row);
}

void RunBuilder::AppendBag(std::string_view key, std::string_view bag) {
  std::string consolidated;
  if (MayCancel(bag)) {
    AppendConsolidated(bag, consolidated);
    bag = consolidated;
  }
  if (!bag.empty()) impl_->Add(key, ChangeKind::kAppend, bag);
}

bool RunBuilder::empty() const { return impl_->writer.entries() == 0; }
size_t RunBuilder::bytes() const { return impl_->writer.bytes(); }

RunPtr RunBuilder::Finish() {
  EntryBlocks entries = impl_->writer.Finish();
  if (!std::exchange(impl_->sorted, true)) entries = SortAndCombine(entries);
  return std::make_shared<const Run>(std::move(entries));
}

}  // namespace freshet::storage
