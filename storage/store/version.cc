#include "storage/store/version.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "storage/store/merged_reader.h"
#include "storage/store/run_layer.h"
#include "storage/store/run_merge.h"
#include "storage/store/version_contents.h"

namespace freshet::storage {
namespace {

// Looks keys up in a stack, from the newest layer down to the first that settles the answer.
class KeyFinder {
 public:
  KeyFinder(const Layer* base, const Layers* layers, bool memory_only)
      : base_(base), probe_{.memory_only = memory_only} {
    if (layers != nullptr) layers_ = *layers;
  }

  // The value lasts until the next call.
  std::optional<std::string_view> Find(std::string_view key) {
    probe_.key = key;
    probe_.hash = HashKey(key);
    probe_.buffers.clear();
    changes_.clear();
    Descend();
    if (changes_.empty() || needs_disk()) return std::nullopt;
    std::ranges::reverse(changes_);
    const std::string_view change = combiner_.Combine(changes_);
    if (!LeavesValue(change)) return std::nullopt;
    return ValueOf(change);
  }

  bool needs_disk() const { return probe_.needs_disk; }

 private:
  void Descend() {
    for (size_t i = layers_.size(); i-- > 0;) {
      if (Visit(*layers_[i])) return;
    }
    if (base_ != nullptr) Visit(*base_);
  }

  // Whether the layers below no longer matter.
  bool Visit(const Layer& layer) {
    const std::string_view change = layer.Find(probe_);
    if (!change.empty()) {
      changes_.push_back(change);
      if (KindOf(change) != ChangeKind::kAppend) return true;
    }
    return layer.deleted().Find(probe_.key) != nullptr;
  }

  const Layer* base_;
  std::span<const LayerPtr> layers_;
  Probe probe_;
  absl::InlinedVector<std::string_view, 8> changes_;
  ChangeCombiner combiner_;
};

Layers WholeStack(const LayerPtr& base, const Layers* layers) {
  Layers stack;
  if (base) stack.push_back(base);
  if (layers != nullptr) stack.insert(stack.end(), layers->begin(), layers->end());
  return stack;
}

// A part of less is not worth a cursor of its own.
constexpr size_t kLeastPartBytes = size_t{1} << 20;

// Keys that agree on more than this stay in one part.
constexpr size_t kSplitKeyBytes = 24;

size_t BytesBefore(const Layers& stack, const std::optional<std::string>& key) {
  size_t bytes = 0;
  for (const LayerPtr& layer : stack) bytes += layer->BytesBefore(key);
  return bytes;
}

// Bisects, a bit at a time, for a key with about `target` bytes before it.
std::string KeyAt(const Layers& stack, size_t target, size_t tolerance) {
  std::string key(kSplitKeyBytes, '\0');
  for (size_t bit = 0; bit < 8 * kSplitKeyBytes; ++bit) {
    std::string higher = key;
    higher[bit / 8] = static_cast<char>(higher[bit / 8] | 0x80 >> bit % 8);
    const size_t bytes = BytesBefore(stack, higher);
    if (bytes > target) continue;
    key = std::move(higher);
    if (target - bytes <= tolerance) break;
  }
  return key;
}

}  // namespace

struct Cursor::Impl {
  Impl(Layers stack, KeyRange range) : layers(std::move(stack)), reader(layers, std::move(range)) {}

  Layers layers;
  MergedReader reader;
};

Cursor::Cursor(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor& Cursor::operator=(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

bool Cursor::Next() {
  while (impl_->reader.Next()) {
    if (LeavesValue(impl_->reader.change())) return true;
  }
  return false;
}

std::string_view Cursor::key() const { return impl_->reader.key(); }
std::string_view Cursor::value() const { return ValueOf(impl_->reader.change()); }

KeyspaceView::KeyspaceView(LayerPtr base, std::shared_ptr<const Layers> layers)
    : base_(std::move(base)), layers_(std::move(layers)) {}

std::optional<std::string> KeyspaceView::Get(std::string_view key) const {
  KeyFinder finder(base_.get(), layers_.get(), /*memory_only=*/false);
  return std::optional<std::string>(finder.Find(key));
}

bool KeyspaceView::TryGet(std::string_view key, std::optional<std::string>& value) const {
  KeyFinder finder(base_.get(), layers_.get(), /*memory_only=*/true);
  value = finder.Find(key);
  return !finder.needs_disk();
}

void KeyspaceView::MultiGet(std::span<const std::string_view> keys,
                            const std::function<void(size_t, std::string_view)>& found) const {
  if (depth() == 0) return;
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), size_t{0});
  // In key order, each block of RocksDB is read once however small the cache is.
  if (base_) std::ranges::sort(order, {}, [&](size_t index) { return keys[index]; });

  KeyFinder finder(base_.get(), layers_.get(), /*memory_only=*/false);
  for (const size_t index : order) {
    if (const auto value = finder.Find(keys[index])) found(index, *value);
  }
}

Cursor KeyspaceView::ScanPrefix(std::string_view prefix) const {
  return Cursor(std::make_unique<Cursor::Impl>(WholeStack(base_, layers_.get()),
                                               KeyRange::WithPrefix(prefix)));
}

Cursor KeyspaceView::ScanFrom(std::string_view first) const {
  return Cursor(std::make_unique<Cursor::Impl>(WholeStack(base_, layers_.get()),
                                               KeyRange{.first = std::string(first)}));
}

std::vector<Cursor> KeyspaceView::ScanInParts(size_t count) const {
  const Layers stack = WholeStack(base_, layers_.get());
  const size_t bytes = EstimateBytes();
  const size_t part_bytes = std::max(bytes / count, kLeastPartBytes);
  const size_t parts = std::min(count, bytes / part_bytes);
  std::vector<Cursor> cursors;
  KeyRange range;
  for (size_t part = 1; part < parts; ++part) {
    std::string end = KeyAt(stack, part * part_bytes, part_bytes / 16);
    if (end <= range.first) continue;
    range.end = end;
    cursors.push_back(Cursor(std::make_unique<Cursor::Impl>(stack, range)));
    range = {.first = std::move(end)};
  }
  cursors.push_back(Cursor(std::make_unique<Cursor::Impl>(stack, range)));
  return cursors;
}

size_t KeyspaceView::EstimateBytes() const {
  return BytesBefore(WholeStack(base_, layers_.get()), std::nullopt);
}

KeyspaceView KeyspaceView::With(RunPtr run) const {
  if (run->empty()) return *this;
  Layers layers = layers_ ? *layers_ : Layers();
  const size_t shared_layers = layers.size() - own_layers_;
  layers.push_back(std::move(run));
  const auto merged = ChooseMerge(std::span(layers).subspan(shared_layers), {});
  if (!merged.empty()) ReplaceLayers(layers, merged, MergeLayers(merged));

  KeyspaceView view(base_, std::make_shared<const Layers>(std::move(layers)));
  view.own_layers_ = view.layers_->size() - shared_layers;
  return view;
}

size_t KeyspaceView::depth() const { return (base_ ? 1 : 0) + (layers_ ? layers_->size() : 0); }

Version::Version(std::unique_ptr<const Contents> contents) : contents_(std::move(contents)) {}
Version::~Version() = default;

uint64_t Version::number() const { return contents_->number; }

KeyspaceView Version::Keyspace(KeyspaceId id) const {
  return {contents_->base->Find(id), contents_->Find(id)};
}

}  // namespace freshet::storage
