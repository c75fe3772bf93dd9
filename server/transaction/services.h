// What all the sessions of one server share. It outlives them.
#pragma once

#include <filesystem>

namespace freshet {

class Channels;
class Clock;
class Coordinator;
class Deliveries;
class LockTable;
class MemoryBudget;
class SessionDirectory;
class Connectors;
struct KafkaDefaults;

struct Services {
  Coordinator& coordinator;
  Connectors& connector;
  MemoryBudget& budget;
  const Clock& clock;
  LockTable& locks;
  SessionDirectory& sessions;
  Deliveries& deliveries;
  Channels& channels;
  const std::filesystem::path& scratch;  // A directory for what does not fit in memory.
  const KafkaDefaults* kafka = nullptr;  // Null for none.
};

}  // namespace freshet
