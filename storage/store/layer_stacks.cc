#include "storage/store/layer_stacks.h"

#include <algorithm>
#include <utility>

#include "storage/store/run_layer.h"

namespace freshet::storage {
namespace {

void AppendLayersOf(const LayersByKeyspace& changes, KeyspaceId keyspace, Layers& out) {
  const auto found = changes.find(keyspace);
  if (found != changes.end()) out.insert(out.end(), found->second.begin(), found->second.end());
}

// Adds `layer` on top. A drop hides what is below it, of which only `kept` layers must stay.
void PushLayer(LayerPtr layer, size_t kept, Layers& layers) {
  if (layer->deleted().IsEverything()) layers.resize(kept);
  layers.push_back(std::move(layer));
}

std::optional<LayerGroup> GroupOf(KeyspaceId keyspace, std::span<const LayerPtr> layers) {
  if (layers.empty()) return std::nullopt;
  return LayerGroup{keyspace, Layers(layers.begin(), layers.end())};
}

VersionPtr NewVersion(Version::Contents contents) {
  return std::make_shared<const Version>(
      std::make_unique<const Version::Contents>(std::move(contents)));
}

}  // namespace

LayerStacks::LayerStacks(std::shared_ptr<const Base> base, MemoryBudget& budget) : budget_(budget) {
  const uint64_t number = base->version;
  current_ = NewVersion({.number = number, .base = std::move(base)});
}

KeyspaceView LayerStacks::Head(KeyspaceId keyspace) const {
  Layers layers;
  std::unique_lock lock(mutex_);
  const VersionPtr version = current_;
  for (const auto& commit : sealed_) AppendLayersOf(commit->changes, keyspace, layers);
  AppendLayersOf(staged_, keyspace, layers);
  lock.unlock();

  if (layers.empty()) return version->Keyspace(keyspace);
  if (const auto published = version->contents().Find(keyspace)) {
    layers.insert(layers.begin(), published->begin(), published->end());
  }
  return {version->contents().base->Find(keyspace),
          std::make_shared<const Layers>(std::move(layers))};
}

VersionPtr LayerStacks::Current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void LayerStacks::Stage(KeyspaceId keyspace, LayerPtr layer) {
  Charge(*layer);
  const std::lock_guard lock(mutex_);
  Layers& layers = staged_[keyspace];
  staged_memory_bytes_ -= MemoryBytes(layers);
  PushLayer(std::move(layer), 0, layers);
  staged_memory_bytes_ += MemoryBytes(layers);
}

void LayerStacks::Discard(KeyspaceId keyspace) {
  LayersByKeyspace::node_type discarded;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  discarded = staged_.extract(keyspace);
  if (discarded) staged_memory_bytes_ -= MemoryBytes(discarded.mapped());
}

size_t LayerStacks::staged_memory_bytes() const {
  const std::lock_guard lock(mutex_);
  return staged_memory_bytes_;
}

std::optional<LayerGroup> LayerStacks::ChooseStagedMerge(KeyspaceId keyspace,
                                                         const MergeLimits& limits) const {
  const std::lock_guard lock(mutex_);
  const auto found = staged_.find(keyspace);
  if (found == staged_.end()) return std::nullopt;
  return GroupOf(keyspace, ChooseMerge(found->second, limits));
}

// The largest stretch of runs with no spilled layer among them, and the spills below it if
// those have grown many.
std::optional<LayerGroup> LayerStacks::ChooseSpill() const {
  const std::lock_guard lock(mutex_);
  KeyspaceId chosen_keyspace{};
  std::span<const LayerPtr> chosen;
  size_t chosen_bytes = 0;
  for (const auto& [keyspace, layers] : staged_) {
    for (auto first = layers.begin(); first != layers.end();) {
      const auto end = std::ranges::find(first, layers.end(), false, &Layer::in_memory);
      if (const size_t bytes = MemoryBytes({first, end}); bytes > chosen_bytes) {
        chosen_keyspace = keyspace;
        const size_t spills = CountSpillsToMerge({layers.begin(), first});
        chosen = {first - static_cast<ptrdiff_t>(spills), end};
        chosen_bytes = bytes;
      }
      first = std::ranges::find(end, layers.end(), true, &Layer::in_memory);
    }
  }
  return GroupOf(chosen_keyspace, chosen);
}

void LayerStacks::ReplaceStaged(const LayerGroup& group, const LayerPtr& replacement) {
  Charge(*replacement);
  const std::lock_guard lock(mutex_);
  const auto found = staged_.find(group.keyspace);
  if (found == staged_.end() || !ReplaceLayers(found->second, group.layers, replacement)) return;
  staged_memory_bytes_ += MemoryBytes({&replacement, 1}) - MemoryBytes(group.layers);
}

std::shared_ptr<SealedCommit> LayerStacks::Seal() {
  auto commit = std::make_shared<SealedCommit>();
  const std::lock_guard lock(mutex_);
  commit->changes.swap(staged_);
  staged_memory_bytes_ = 0;
  sealed_.push_back(commit);
  return commit;
}

bool LayerStacks::IsNextToPublish(const SealedCommit& commit) const {
  const std::lock_guard lock(mutex_);
  return !sealed_.empty() && sealed_.front().get() == &commit;
}

VersionPtr LayerStacks::PublishNext(const MergeLimits& limits, std::vector<KeyspaceId>& changed) {
  const std::lock_guard publishing(publish_mutex_);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<SealedCommit> commit = sealed_.front();
  const VersionPtr previous = current_;
  lock.unlock();

  Version::Contents contents = previous->contents();
  ++contents.number;
  for (const auto& [keyspace, added] : commit->changes) {
    AddPublished(keyspace, added, limits, contents);
    changed.push_back(keyspace);
  }
  VersionPtr version = NewVersion(std::move(contents));

  // In one step, or Head would see the commit twice or not at all.
  lock.lock();
  current_ = version;
  sealed_.pop_front();
  lock.unlock();
  commit->changes.clear();
  return version;
}

VersionPtr LayerStacks::ClaimAll() {
  const std::lock_guard publishing(publish_mutex_);
  VersionPtr version = Current();
  for (const auto& [keyspace, layers] : version->contents().stacks) {
    claimed_[keyspace] = layers->size();
  }
  return version;
}

std::optional<LayerGroup> LayerStacks::ClaimMerge(const MergeLimits& limits) {
  const std::lock_guard publishing(publish_mutex_);
  const VersionPtr version = Current();
  for (const auto& [keyspace, layers] : version->contents().stacks) {
    if (auto group = GroupOf(keyspace, ChooseMerge(*layers, limits))) {
      claimed_[keyspace] = layers->size();
      return group;
    }
  }
  return std::nullopt;
}

void LayerStacks::FinishFold(std::shared_ptr<const Base> base) {
  const std::lock_guard publishing(publish_mutex_);
  const VersionPtr previous = Current();
  Version::Contents contents{.number = previous->number(), .base = std::move(base)};
  for (const auto& [keyspace, layers] : previous->contents().stacks) {
    const auto newer = std::span(*layers).subspan(claimed_[keyspace]);
    if (!newer.empty()) contents.Set(keyspace, Layers(newer.begin(), newer.end()));
  }
  claimed_.clear();
  Install(std::move(contents));
}

void LayerStacks::FinishMerge(const LayerGroup& group, const LayerPtr& replacement) {
  Charge(*replacement);
  const std::lock_guard publishing(publish_mutex_);
  Version::Contents contents = Current()->contents();
  Layers layers = contents.CopyLayers(group.keyspace);
  ReplaceLayers(layers, group.layers, replacement);
  contents.Set(group.keyspace, std::move(layers));
  claimed_.clear();
  Install(std::move(contents));
}

void LayerStacks::AbandonClaim() {
  const std::lock_guard publishing(publish_mutex_);
  claimed_.clear();
}

void LayerStacks::Charge(const Layer& layer) const {
  if (const auto* run = dynamic_cast<const Run*>(&layer)) run->ChargeTo(budget_);
}

void LayerStacks::AddPublished(KeyspaceId keyspace, const Layers& added, const MergeLimits& limits,
                               Version::Contents& contents) const {
  const auto claim = claimed_.find(keyspace);
  const size_t claimed = claim == claimed_.end() ? 0 : claim->second;
  Layers layers = contents.CopyLayers(keyspace);
  for (const LayerPtr& layer : added) PushLayer(layer, claimed, layers);

  const auto merged = ChooseMerge(std::span(layers).subspan(claimed), limits);
  if (!merged.empty()) {
    const RunPtr run = MergeLayers(merged);
    Charge(*run);
    ReplaceLayers(layers, merged, run);
  }
  contents.Set(keyspace, std::move(layers));
}

void LayerStacks::Install(Version::Contents contents) {
  VersionPtr version = NewVersion(std::move(contents));  // The old one is freed outside the lock.
  const std::lock_guard lock(mutex_);
  current_.swap(version);
}

}  // namespace freshet::storage
