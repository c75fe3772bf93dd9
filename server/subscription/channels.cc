#include "server/subscription/channels.h"

#include <pthread.h>

#include <chrono>
#include <utility>

#include "server/subscription/channel.h"

namespace freshet {
namespace {

// No watch tells of a job that halts, or of subscribers who have moved on.
constexpr std::chrono::seconds kSweepInterval{1};

}  // namespace

Channels::Channels(const Services& services)
    : services_(services), thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

std::shared_ptr<Channel> Channels::For(Topic topic) {
  const RelationId id = topic.relation->id;
  const std::lock_guard lock(channels_mutex_);
  for (auto [entry, end] = channels_.equal_range(id); entry != end; ++entry) {
    std::shared_ptr<Channel> channel = entry->second.lock();
    if (channel && channel->topic().columns == topic.columns &&
        channel->topic().format == topic.format && !channel->has_failed())
      return channel;
  }
  auto channel = std::make_shared<Channel>(std::move(topic), services_, [this] {
    {
      const std::lock_guard due_lock(due_mutex_);
      is_any_due_ = true;
    }
    became_due_.notify_one();
  });
  channels_.emplace(id, channel);
  return channel;
}

std::vector<std::shared_ptr<Channel>> Channels::InUse() {
  std::vector<std::shared_ptr<Channel>> in_use;
  const std::lock_guard lock(channels_mutex_);
  std::erase_if(channels_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& [id, entry] : channels_) {
    if (std::shared_ptr<Channel> channel = entry.lock()) in_use.push_back(std::move(channel));
  }
  return in_use;
}

void Channels::Serve(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "channels");
  auto next_sweep = std::chrono::steady_clock::now() + kSweepInterval;
  while (!stop.stop_requested()) {
    {
      std::unique_lock lock(due_mutex_);
      became_due_.wait_until(lock, stop, next_sweep, [this] { return is_any_due_; });
      is_any_due_ = false;
    }
    const auto now = std::chrono::steady_clock::now();
    const bool sweeps = now >= next_sweep;
    if (sweeps) next_sweep = now + kSweepInterval;
    for (const std::shared_ptr<Channel>& channel : InUse()) {
      if (channel->TakeDue() || sweeps) channel->Advance();
    }
  }
}

}  // namespace freshet
