// What all the sessions of one server share. It outlives them.
#pragma once

namespace freshet {

class Clock;
class Coordinator;
class LockTable;
class MemoryBudget;
class SessionDirectory;
class Connectors;

struct Services {
  Coordinator& coordinator;
  Connectors& connector;
  MemoryBudget& budget;
  const Clock& clock;
  LockTable& locks;
  SessionDirectory& sessions;
};

}  // namespace freshet
