#include "sql/dataflow/time_buckets.h"

namespace freshet {

TimeBuckets::TimeBuckets(const JobContext& context, BucketedRows::Keyspaces keyspaces,
                         std::optional<int64_t> length)
    : context_(context), keyspaces_(keyspaces), length_(length) {
  if (length_) return;
  stored_ = context.store.Head(keyspaces.bags).Get("").value_or("");
  if (!stored_.empty()) {
    const char* in = stored_.data();
    for (int64_t* number : {&generation_, &older_last_, &newer_last_})
      *number = UnZigZag(ReadVarint(in));
  }
  first_live_ = std::max<int64_t>(generation_ - 1, 0);
}

void TimeBuckets::Note(int64_t time) {
  const std::lock_guard lock(mutex_);
  newer_last_ = std::max(newer_last_, time);
}

// Returns the first that is live.
int64_t TimeBuckets::TurnGenerations(int64_t frontier) {
  if (older_last_ < frontier && newer_last_ != INT64_MIN) {
    older_last_ = std::exchange(newer_last_, INT64_MIN);
    ++generation_;
  }
  std::string record;
  for (const int64_t number : {generation_, older_last_, newer_last_})
    AppendVarint(ZigZag(number), record);
  if (record != stored_) {
    StateWriter writer(context_, keyspaces_.bags);
    writer.run().Put("", record);
    writer.Stage();
    stored_ = std::move(record);
  }
  return older_last_ < frontier ? generation_ : generation_ - 1;
}

void TimeBuckets::Expire(int64_t frontier) {
  const int64_t first_live = length_ ? Of(frontier) : TurnGenerations(frontier);
  if (first_live <= first_live_) return;
  for (const storage::KeyspaceId keyspace : {keyspaces_.bags, keyspaces_.pages})
    DropTimes(context_.store, keyspace, first_live_, first_live);
  first_live_ = first_live;
}

}  // namespace freshet
