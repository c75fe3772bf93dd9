// Decides which relations keep their changes, and for how long.
//
// A sink keeps what it has not delivered, or if it is followed, what its watch asks for. Any other
// relation keeps its `retain_history`, its last kResumeTime, and what its watches ask for. Their
// request stands for kResumeTime after the last has gone, so that a subscriber that lost its
// connection can go on. All but `retain_history` is limited by --max-backlog.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "server/coordinator/kept_log.h"
#include "server/coordinator/upstreams.h"
#include "server/coordinator/watches.h"

namespace freshet {

inline constexpr std::chrono::seconds kResumeTime{60};

class Histories {
 public:
  // The arguments outlive this. `epoch` is that under way.
  Histories(const Machinery& machinery, Upstreams& upstreams, const Epoch& epoch);

  Watches& watches() { return watches_; }

  // Forgets the histories of what the catalog does not list. Returns whether there were any.
  bool Recover(const Catalog& catalog);

  // After each change of the catalog.
  void Follow(const Catalog& catalog);

  void StartSink(RelationId sink, bool is_followed);
  void Apply(const DeliveryReport& report);
  void Drop(RelationId relation);

  // Whether a sink's job should stand still until more of its changes are taken.
  bool IsCrowded(RelationId sink, bool is_standing) const;

  // Tells the relation's watches, with this epoch's news.
  void Announce(RelationId relation) { changed_.push_back(relation); }

  // The sinks whose backlog has passed the limit since this was last called, and why.
  std::vector<std::pair<RelationId, SqlError>> TakeOverrun() { return std::exchange(overrun_, {}); }

  // Whether someone may read a past version, so that each needs a timestamp of its own.
  bool HasReaders() const { return !relations_.empty(); }

  // After the jobs have ended their epoch, and before the logs do. Returns whether a commit is due.
  bool EndEpoch(const std::function<bool(RelationId)>& can_be_read);

  // Tells the watches of the epoch that has ended. It is empty if there is nothing to tell.
  Completion TakeNews();

 private:
  struct Kept {
    KeptLog log;
    std::chrono::steady_clock::time_point last_watched;  // Or when the server started.
    Epoch kept_after = 0;                                // As the watches then asked.
  };

  KeptLog Open(RelationId relation, History history);
  void Begin(RelationId relation, const std::function<bool(RelationId)>& can_be_read);
  void TendSink(RelationId sink, KeptLog& log);
  bool Tend(RelationId relation, Kept& kept, const Watches::Demands& demands);

  const Machinery& machinery_;
  Upstreams& upstreams_;
  const Epoch& epoch_;
  Watches watches_;

  std::map<RelationId, std::chrono::milliseconds> retained_;
  std::map<RelationId, Kept> relations_;
  std::map<RelationId, KeptLog> sinks_;
  std::set<RelationId> followed_;  // Among those.
  std::vector<std::pair<RelationId, SqlError>> overrun_;

  std::vector<RelationId> changed_;
  bool catalog_has_changed_ = false;
  bool is_ticking_ = false;
  std::chrono::steady_clock::time_point next_tick_;
};

}  // namespace freshet
