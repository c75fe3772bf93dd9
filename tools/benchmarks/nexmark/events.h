// Nexmark's people, auctions and bids as JSON, with the standard model's hot keys and sizes.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace freshet::nexmark {

// The same seed and the same calls give the same events everywhere.
class EventModel {
 public:
  EventModel(uint64_t seed, int64_t mean_auction_ms);

  // Each takes the event's time. An auction needs an earlier person, and a bid an earlier auction.
  std::string NextPerson(int64_t time_ms);
  std::string NextAuction(int64_t time_ms);
  std::string NextBid(int64_t time_ms);

 private:
  struct Channel {
    std::string name;
    std::string url;
  };

  int64_t Below(int64_t bound);
  int64_t Price();
  int64_t RecentId(int64_t newest, int64_t span);
  std::string Characters(int64_t length, char first = 'a', int range = 26);
  std::string Words(int64_t limit, char separator = ' ');
  std::string Padding(int64_t used_bytes, int64_t average_bytes);
  std::string Url();

  template <typename Choices>
  const auto& OneOf(const Choices& choices) {
    return choices[Below(std::ssize(choices))];
  }

  std::mt19937_64 engine_;  // The standard fixes its output, unlike that of the distributions.
  int64_t mean_auction_ms_;
  int64_t people_ = 0;
  int64_t auctions_ = 0;
  std::vector<Channel> hot_channels_;
  std::vector<Channel> other_channels_;
};

}  // namespace freshet::nexmark
