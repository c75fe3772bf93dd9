#include "server/kafka/kafka_options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using Options = std::map<std::string, std::string>;
using testing::HasSubstr;

// `changes` to options that work. "-" removes one.
KafkaOptions ParseWith(Options changes) {
  changes.merge(Options{
      {"connector", "kafka"}, {"topic", "orders"}, {"properties.bootstrap.server", "localhost:1"}});
  std::erase_if(changes, [](const auto& option) { return option.second == "-"; });
  return ParseKafkaOptions({.name = "sales", .options = changes});
}

std::string Refusal(const Options& changes) {
  try {
    ParseWith(changes);
  } catch (const SqlError& error) {
    return error.message() + " " + error.detail() + error.hint();
  }
  return "accepted";
}

TEST(KafkaOptionsTest, HasDefaults) {
  const KafkaOptions options = ParseWith({});
  EXPECT_EQ(options.startup_mode, StartupMode::kEarliest);
  EXPECT_EQ(options.properties.at("group.id"), "freshet-sales");
}

TEST(KafkaOptionsTest, ReadsEachOption) {
  const KafkaOptions options = ParseWith({{"properties.bootstrap.server", "-"},
                                          {"properties.bootstrap.servers", "localhost:2"},
                                          {"properties.group.id", "mine"},
                                          {"scan.startup.timestamp.millis", "1700000000000"},
                                          {"timestamp.unit", "Micros"}});
  EXPECT_EQ(options.properties.at("bootstrap.servers"), "localhost:2");
  EXPECT_EQ(options.properties.at("group.id"), "mine");
  EXPECT_EQ(options.startup_mode, StartupMode::kTimestamp);
  EXPECT_EQ(options.startup_millis, 1700000000000);
}

TEST(KafkaOptionsTest, NamesEachMistake) {
  const std::pair<Options, std::string_view> cases[] = {
      {{{"connector", "-"}}, "\"connector\" is required"},
      {{{"topic", "-"}}, "\"topic\" is required"},
      {{{"topic", "-"}, {"topics", "a"}}, "unknown option \"topics\" Did you mean \"topic\"?"},
      {{{"topic", "a,b"}}, "Name one topic"},
      {{{"properties.bootstrap.server", "-"}}, "\"properties.bootstrap.server\" is required"},
      {{{"properties.bootstrap.server", " "}}, "host:port"},
      {{{"properties.bootstrap.servers", "localhost:2"}}, "cannot set both"},
      {{{"bootstrap.servers", "localhost:2"}}, "mean \"properties.bootstrap.servers\"?"},
      {{{"scan.startup.mod", "latest"}}, "mean \"scan.startup.mode\"?"},
      {{{"scan.startup.mode", "newest"}}, "'earliest', 'latest', 'timestamp'"},
      {{{"scan.startup.mode", "timestamp"}}, "\"scan.startup.timestamp.millis\" is required"},
      {{{"scan.startup.mode", "latest"}, {"scan.startup.timestamp.millis", "1"}}, "needs scan"},
      {{{"scan.startup.timestamp.millis", "-1"}}, "milliseconds since 1970"},
      {{{"colour", "red"}}, "The options are"},
      {{{"properties.sasl.pasword", "x"}}, "mean \"properties.sasl.password\"?"},
      {{{"properties.fetch.min.bytes", "many"}}, "value for option \"properties.fetch.min.bytes\""},
      {{{"properties.isolation.level", "read_uncommitted"}}, "committed records only"},
      {{{"properties.auto.offset.reset", "latest"}}, "scan.startup.mode"},
      {{{"properties.topic.auto.offset.reset", "latest"}}, "unknown option"},
      {{{"properties.enable.auto.commit", "true"}}, "cannot set"},
      {{{"properties.plugin.library.paths", "absent"}}, "other code"},
      {{{"properties.sasl.kerberos.kinit.cmd", "true"}}, "other code"},
      {{{"properties.ssl.engine.location", "absent"}}, "other code"},
  };
  for (const auto& [changes, words] : cases) EXPECT_THAT(Refusal(changes), HasSubstr(words));
}

TEST(KafkaOptionsTest, ShowsNoSecret) {
  for (const Options& changes : {Options{{"properties.sasl.pasword", "hunter2"}},
                                 Options{{"properties.bootstrap.server", "me:hunter2@localhost"}}})
    EXPECT_THAT(Refusal(changes), AllOf(HasSubstr("option"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace freshet
