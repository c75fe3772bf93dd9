// What a Version is made of: stacks of recent layers over a snapshot of the keyed layout.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "storage/store/layer.h"

namespace freshet::storage {

// The keyed layout as of one fold.
struct Base {
  uint64_t version = 0;
  std::map<KeyspaceId, LayerPtr> keyspaces;  // Those that may hold something.

  LayerPtr Find(KeyspaceId id) const {
    const auto found = keyspaces.find(id);
    return found == keyspaces.end() ? nullptr : found->second;
  }
};

struct Stack {
  KeyspaceId keyspace;
  std::shared_ptr<const Layers> layers;
};

struct Version::Contents {
  uint64_t number = 0;
  std::shared_ptr<const Base> base;
  std::vector<Stack> stacks;  // By keyspace, and flat because each commit copies it.
  size_t memory_bytes = 0;    // Of the stacks.

  // Null if the keyspace has not changed since the fold.
  std::shared_ptr<const Layers> Find(KeyspaceId id) const {
    const auto found = std::ranges::lower_bound(stacks, id, {}, &Stack::keyspace);
    return found != stacks.end() && found->keyspace == id ? found->layers : nullptr;
  }

  Layers CopyLayers(KeyspaceId id) const {
    const std::shared_ptr<const Layers> layers = Find(id);
    return layers ? *layers : Layers();
  }

  void Set(KeyspaceId id, Layers layers) {
    auto stack = std::ranges::lower_bound(stacks, id, {}, &Stack::keyspace);
    if (stack != stacks.end() && stack->keyspace == id) {
      memory_bytes -= MemoryBytes(*stack->layers);
    } else {
      stack = stacks.insert(stack, {.keyspace = id});
    }
    memory_bytes += MemoryBytes(layers);
    stack->layers = std::make_shared<const Layers>(std::move(layers));
  }
};

}  // namespace freshet::storage
