#include "tools/benchmarks/nexmark/events.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// No two draws share an expression, except in chained calls, so that C++ fixes their order.

namespace freshet::nexmark {
namespace {

constexpr int64_t kFirstId = 1000;
constexpr int64_t kOpenAuctions = 100;   // Bids go to the newest auctions,
constexpr int64_t kActivePeople = 1000;  // from the newest people,
constexpr int64_t kIdsAhead = 10;        // or name an id that is yet to appear.
constexpr int64_t kHotSpan = 100;        // The hot id moves on after this many new ids.
constexpr int kOtherChannels = 10'000;

constexpr std::array kFirstNames = {"Ada", "Bram", "Carla", "Dmitri", "Elif", "Femi",
                                    "Gus", "Hana", "Ivo",   "Jun",    "Kiran"};
constexpr std::array kLastNames = {"Abara",  "Berger", "Costa",  "Dubois", "Eriksen",
                                   "Fujita", "Garcia", "Horvat", "Iyer"};
constexpr std::array kCities = {"Tucson", "Sacramento", "San Diego", "Nampa",  "Eugene",
                                "Salem",  "Spokane",    "Tacoma",    "Casper", "Laramie"};
constexpr std::array kStates = {"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::array kHotChannels = {"Google", "Facebook", "Baidu", "Apple"};

int64_t HotId(int64_t newest) { return newest / kHotSpan * kHotSpan; }

std::string Timestamp(int64_t time_ms) {
  const std::tm time = fmt::gmtime(time_ms / 1000);
  return fmt::format("{:%F %T}.{:03}", time, time_ms % 1000);
}

// One flat JSON object. No generated text needs escaping.
class JsonObject {
 public:
  JsonObject& Add(std::string_view key, int64_t value) {
    AddKey(key).append(std::to_string(value));
    return *this;
  }

  JsonObject& Add(std::string_view key, std::string_view value) {
    AddKey(key).append("\"").append(value).append("\"");
    return *this;
  }

  std::string Finish() const { return text_ + '}'; }

 private:
  std::string& AddKey(std::string_view key) {
    return text_.append(text_.empty() ? "{\"" : ",\"").append(key).append("\":");
  }

  std::string text_;
};

}  // namespace

EventModel::EventModel(uint64_t seed, int64_t mean_auction_ms)
    : engine_(seed), mean_auction_ms_(mean_auction_ms) {
  for (const char* name : kHotChannels) hot_channels_.push_back({name, Url()});
  for (int i = 0; i < kOtherChannels; ++i) {
    std::string url = Url();
    if (Below(10) > 0) url += fmt::format("&channel_id={}", Below(int64_t{1} << 31));
    other_channels_.push_back({fmt::format("channel-{}", i), url});
  }
}

std::string EventModel::NextPerson(int64_t time_ms) {
  std::string name = OneOf(kFirstNames);
  name.append(" ").append(OneOf(kLastNames));
  std::string email = Words(7) + '@';
  email += Words(5) + ".com";
  std::string card = Characters(19, '0', 10);
  card[4] = card[9] = card[14] = ' ';
  const std::string city = OneOf(kCities);
  const int64_t used = 10 + std::ssize(name + email + card + city);
  return JsonObject()
      .Add("id", kFirstId + people_++)
      .Add("name", name)
      .Add("email_address", email)
      .Add("credit_card", card)
      .Add("city", city)
      .Add("state", OneOf(kStates))
      .Add("date_time", Timestamp(time_ms))
      .Add("extra", Padding(used, 200))
      .Finish();
}

std::string EventModel::NextAuction(int64_t time_ms) {
  const int64_t seller = Below(4) > 0 ? HotId(people_ - 1) : RecentId(people_ - 1, kActivePeople);
  const std::string item = Words(20);
  const std::string description = Words(100);
  const int64_t initial_bid = Price();
  const int64_t used = 48 + std::ssize(item) + std::ssize(description);
  return JsonObject()
      .Add("id", kFirstId + auctions_++)
      .Add("item_name", item)
      .Add("description", description)
      .Add("initial_bid", initial_bid)
      .Add("reserve", initial_bid + Price())
      .Add("date_time", Timestamp(time_ms))
      .Add("expires", Timestamp(time_ms + 1 + Below(2 * mean_auction_ms_)))
      .Add("seller", kFirstId + seller)
      .Add("category", 10 + Below(5))
      .Add("extra", Padding(used, 500))
      .Finish();
}

std::string EventModel::NextBid(int64_t time_ms) {
  const int64_t auction =
      Below(2) > 0 ? HotId(auctions_ - 1) : RecentId(auctions_ - 1, kOpenAuctions);
  const int64_t bidder =
      Below(4) > 0 ? HotId(people_ - 1) + 1 : RecentId(people_ - 1, kActivePeople);
  const Channel& channel = OneOf(Below(2) > 0 ? hot_channels_ : other_channels_);
  return JsonObject()
      .Add("auction", kFirstId + auction)
      .Add("bidder", kFirstId + bidder)
      .Add("price", Price())
      .Add("channel", channel.name)
      .Add("url", channel.url)
      .Add("date_time", Timestamp(time_ms))
      .Add("extra", Padding(32, 100))
      .Finish();
}

int64_t EventModel::Below(int64_t bound) { return static_cast<int64_t>(engine_() % bound); }

// From 100 to 100 million, with each order of magnitude as likely as the others.
int64_t EventModel::Price() {
  const double fraction = static_cast<double>(engine_() >> 11) * 0x1p-53;
  return std::llround(100 * std::pow(1e6, fraction));
}

// An id among the last `span` up to `newest`, or a little ahead of it.
int64_t EventModel::RecentId(int64_t newest, int64_t span) {
  const int64_t oldest = std::max<int64_t>(0, newest + 1 - span);
  return oldest + Below(newest + 1 + kIdsAhead - oldest);
}

// One draw serves eight characters, because a live run shares its cores with the generator.
std::string EventModel::Characters(int64_t length, char first, int range) {
  std::string text(length, first);
  uint64_t bits = 0;
  for (int64_t i = 0; i < length; ++i) {
    bits = i % 8 == 0 ? engine_() : bits >> 8;
    text[i] = static_cast<char>(first + (bits & 0xff) * range / 256);
  }
  return text;
}

// From three to `limit` - 1 characters, of which one in 13 inside is `separator`.
std::string EventModel::Words(int64_t limit, char separator) {
  std::string text = Characters(3 + Below(limit - 3));
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    if (Below(13) == 0) text[i] = separator;
  }
  return text;
}

// Fills a record up to the model's average size, give or take a fifth of the filling.
std::string EventModel::Padding(int64_t used_bytes, int64_t average_bytes) {
  const int64_t filling = average_bytes - used_bytes;
  const int64_t spread = filling / 5;
  return Characters(filling - spread + Below(2 * spread + 1));
}

std::string EventModel::Url() {
  std::string url = "https://www.nexmark.com/";
  for (int depth = 0; depth < 3; ++depth) url += Words(5, '_') + '/';
  return url + "item.htm?query=1";
}

}  // namespace freshet::nexmark
