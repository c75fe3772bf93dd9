// All of a server's channels, and the thread that advances them.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/transaction/services.h"
#include "sql/plan/relation_id.h"

namespace freshet {

class Channel;
struct Topic;

// Thread-safe. It outlives the channels, each of which ends with its last subscriber.
class Channels {
 public:
  explicit Channels(const Services& services);  // They outlive this.

  // One that is in use for the same topic, or else a new one.
  std::shared_ptr<Channel> For(Topic topic);

 private:
  void Serve(const std::stop_token& stop);
  std::vector<std::shared_ptr<Channel>> InUse();

  const Services& services_;

  std::mutex channels_mutex_;
  std::multimap<RelationId, std::weak_ptr<Channel>> channels_;

  // Apart from the other, which is held while a watch is made, since a watch calls back with this.
  std::mutex due_mutex_;
  std::condition_variable_any became_due_;
  bool is_any_due_ = false;

  std::jthread thread_;
};

}  // namespace freshet
