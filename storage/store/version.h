// Immutable views of the store. Readers hold one and take no lock; any thread may use it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/store/run.h"

namespace freshet::storage {

// Needs no creating: a keyspace that was never written is empty.
enum class KeyspaceId : uint64_t {};

class Layer;
using LayerPtr = std::shared_ptr<const Layer>;
using Layers = std::vector<LayerPtr>;  // Oldest first.

// Walks keys in byte order. It keeps what it reads alive, and belongs to one thread at a time.
class Cursor {
 public:
  Cursor(Cursor&&) noexcept;
  Cursor& operator=(Cursor&&) noexcept;
  ~Cursor();

  // Moves to the next key, the first at first. The views below last until it is called again.
  bool Next();
  std::string_view key() const;
  std::string_view value() const;

 private:
  friend class KeyspaceView;
  struct Impl;
  explicit Cursor(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// One keyspace at one moment. Cheap to copy. Bags are read with opposite weights cancelled.
class KeyspaceView {
 public:
  KeyspaceView() = default;  // Empty.
  KeyspaceView(LayerPtr base, std::shared_ptr<const Layers> layers);

  std::optional<std::string> Get(std::string_view key) const;

  // As Get, but false when the answer is not in memory, so that a network thread never waits on
  // disk.
  bool TryGet(std::string_view key, std::optional<std::string>& value) const;

  // Calls found(index, value) for each of `keys` that exists, in any order.
  void MultiGet(std::span<const std::string_view> keys,
                const std::function<void(size_t, std::string_view)>& found) const;

  Cursor ScanPrefix(std::string_view prefix) const;
  Cursor ScanFrom(std::string_view first) const;

  // Cursors that together walk every key once, over about equal shares of the bytes. A small
  // keyspace gets fewer than were asked for.
  std::vector<Cursor> ScanInParts(size_t count) const;

  // Roughly what its keys and values take, without reading them.
  size_t EstimateBytes() const;

  // This view with `run` on top, seen by no one else: how a transaction reads its own writes.
  KeyspaceView With(RunPtr run) const;

  // How many layers a read may have to visit.
  size_t depth() const;

 private:
  friend class BackwardCursor;

  LayerPtr base_;                         // Null if the keyed layout holds nothing of it.
  std::shared_ptr<const Layers> layers_;  // May be null.
  size_t own_layers_ = 0;                 // How many of the newest came from With.
};

// The whole store as of one commit.
class Version {
 public:
  struct Contents;
  explicit Version(std::unique_ptr<const Contents> contents);
  ~Version();

  uint64_t number() const;  // 0 for a new store; rises with each commit, across restarts too.
  KeyspaceView Keyspace(KeyspaceId id) const;

  const Contents& contents() const { return *contents_; }  // For the store's own use.

 private:
  std::unique_ptr<const Contents> contents_;
};
using VersionPtr = std::shared_ptr<const Version>;

}  // namespace freshet::storage
