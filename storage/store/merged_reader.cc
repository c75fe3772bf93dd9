#include "storage/store/merged_reader.h"

#include <algorithm>
#include <utility>

#include "storage/store/key_prefix.h"

namespace freshet::storage {

bool MergedReader::ComesAfter::operator()(const Source* a, const Source* b) const {
  if (a->prefix != b->prefix) return a->prefix > b->prefix;
  const int order = a->reader->key().compare(b->reader->key());
  return order != 0 ? order > 0 : a->position > b->position;
}

MergedReader::MergedReader(std::span<const LayerPtr> layers, KeyRange range)
    : range_(std::move(range)) {
  sources_.reserve(layers.size());
  for (size_t i = layers.size(); i-- > 0 && !deleted_.IsEverything();) {
    Source source{.reader = layers[i]->NewReader(range_), .hidden = deleted_, .position = i};
    if (source.reader->Seek(range_.first) && Settle(source)) {
      Push(&sources_.emplace_back(std::move(source)));
    }
    deleted_.Add(layers[i]->deleted());
  }
}

bool MergedReader::Next() {
  while (Advance()) {
    if (current_.size() == 1) {
      change_ = current_.front()->reader->change();
    } else {
      changes_.clear();
      for (const Source* source : current_) changes_.push_back(source->reader->change());
      change_ = combiner_.Combine(changes_);
    }
    if (!HasNoEffect(change_)) return true;
  }
  return false;
}

// Moves a source that has just reached a key past any hidden ones. False if it has no more.
bool MergedReader::Settle(Source& source) const {
  LayerReader& reader = *source.reader;
  while (const KeyRange* hidden = source.hidden.Find(reader.key())) {
    if (!hidden->end || !reader.Seek(*hidden->end)) return false;
  }
  const unsigned __int128 high = KeyPrefix(reader.key(), 0);
  source.prefix = high << 64 | KeyPrefix(reader.key(), 8);
  return range_.EndsAfter(reader.key());
}

bool MergedReader::IsBefore(const Source& a, const Source& b) {
  return a.prefix != b.prefix ? a.prefix < b.prefix : a.reader->key() < b.reader->key();
}

bool MergedReader::HeapHasKeyOf(const Source& source) const {
  return !heap_.empty() && heap_.front()->prefix == source.prefix &&
         heap_.front()->reader->key() == source.reader->key();
}

void MergedReader::Push(Source* source) {
  heap_.push_back(source);
  std::push_heap(heap_.begin(), heap_.end(), ComesAfter());
}

MergedReader::Source* MergedReader::Pop() {
  std::pop_heap(heap_.begin(), heap_.end(), ComesAfter());
  Source* const source = heap_.back();
  heap_.pop_back();
  return source;
}

bool MergedReader::Advance() {
  for (Source* source : current_) {
    if (!source->reader->Next() || !Settle(*source)) continue;
    // One source often supplies many keys in a row, and then it stays out of the heap.
    if (current_.size() == 1 && (heap_.empty() || IsBefore(*source, *heap_.front()))) return true;
    Push(source);
  }
  current_.clear();
  if (heap_.empty()) return false;
  Source* const lead = Pop();
  current_.push_back(lead);
  while (HeapHasKeyOf(*lead)) current_.push_back(Pop());
  return true;
}

}  // namespace freshet::storage
