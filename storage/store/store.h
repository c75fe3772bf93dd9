// The versioned key-value store. Changes are staged on the writer's head, sealed into a commit,
// and published as a Version once they are durable.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "storage/runtime/clock.h"
#include "storage/runtime/memory_budget.h"
#include "storage/store/version.h"

namespace rocksdb {
class Env;
}

namespace freshet::storage {

// The disk failed, is full or holds something that cannot be opened.
class StorageError : public std::runtime_error {
 public:
  enum class Kind : uint8_t { kIo, kDiskFull, kDamaged, kInUse, kUnknownFormat };
  StorageError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct StoreOptions {
  std::filesystem::path directory;
  rocksdb::Env* env = nullptr;  // The file system, if not the real one.
  bool background = true;       // Without a thread of its own, Commit does the merging and folding.
};

// What was staged up to a call of Seal.
class SealedCommit;

// Thread-safe. Versions, views, cursors, sealed commits and staged runs must be gone before it is
// destroyed.
class Store {
 public:
  // Opens or creates the directory and recovers its last commit. `budget` and `clock` outlive it.
  Store(const StoreOptions& options, MemoryBudget& budget, const Clock& clock);
  ~Store();

  // These change the head at once. When runs are over their share of memory, Stage waits for a
  // fold, or writes staged runs out unpublished if they alone are too large.
  void Stage(KeyspaceId keyspace, RunPtr run);
  void StageDeleteRange(KeyspaceId keyspace, std::string_view first, std::string_view end);
  void StageDrop(KeyspaceId keyspace);

  // Forgets what was staged for `keyspace` since the last Seal.
  void Discard(KeyspaceId keyspace);

  // The keyspace with all that was staged, published or not.
  KeyspaceView Head(KeyspaceId keyspace) const;

  // Ends a commit. Staging for the next may go on while this one is made durable.
  std::shared_ptr<SealedCommit> Seal();

  // Makes `commit` durable, then publishes it. A crash keeps all of it or none. Commits are given
  // in the order of sealing, one at a time. After a failure every later one fails too.
  VersionPtr Commit(const std::shared_ptr<SealedCommit>& commit);

  // The last commit. Its number stays while folds replace its layers, so ask again rather than
  // keep one: a Version that is held keeps its runs in memory.
  VersionPtr Current() const;

  // Folds every published run into the keyed layout now.
  void Fold();

  // Has `callback` called whenever a fold or a merge has changed Current(), so that whoever caches
  // a Version can let go of the old one. It runs on the store's thread or inside Stage, Commit or
  // Fold, and may call only Current. An empty function unregisters, and waits for a running call.
  void OnFold(std::function<void()> callback);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::storage
