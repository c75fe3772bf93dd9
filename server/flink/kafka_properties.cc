#include "server/flink/kafka_properties.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/flink/table_options.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr std::pair<std::string_view, std::string_view> kRenamedProperties[] = {
    {"client.id.prefix", "client.id"},
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
};

// Freshet keeps its own offsets, sizes its own buffers, reads what is committed and writes in
// transactions.
constexpr std::string_view kIdleProperties[] = {
    "acks",
    "allow.auto.create.topics",
    "auto.commit.interval.ms",
    "batch.size",
    "buffer.memory",
    "client.dns.lookup",
    "commit.offsets.on.checkpoint",
    "default.api.timeout.ms",
    "enable.auto.commit",
    "enable.idempotence",
    "flink.partition-discovery.interval-millis",
    "heartbeat.interval.ms",
    "isolation.level",
    "key.deserializer",
    "key.serializer",
    "max.block.ms",
    "max.in.flight.requests.per.connection",
    "max.poll.interval.ms",
    "max.poll.records",
    "partition.assignment.strategy",
    "partition.discovery.interval.ms",
    "receive.buffer.bytes",
    "register.consumer.metrics",
    "register.producer.metrics",
    "request.timeout.ms",
    "retries",
    "send.buffer.bytes",
    "session.timeout.ms",
    "ssl.enabled.protocols",
    "ssl.protocol",
    "value.deserializer",
    "value.serializer",
};

std::string PropertyOption(std::string_view name) {
  return fmt::format("{}{}", kKafkaPropertyPrefix, name);
}

// The value holds a password, so no message shows any of it.
SqlError BadLoginModule() {
  return InvalidOption("invalid value for option \"properties.sasl.jaas.config\"")
      .WithHint("Write it as: <login module> required username=\"...\" password=\"...\";");
}

std::string TakeJaasWord(TextScanner& in) {
  in.TakeWhile(IsSpace);
  const char quote = in.Peek();
  if (quote != '"' && quote != '\'') {
    return std::string(
        in.TakeWhile([](char next) { return !IsSpace(next) && next != '=' && next != ';'; }));
  }
  std::string word;
  for (in.Skip(1); !in.Take(quote); in.Skip(1)) {
    in.Take('\\');
    if (in.done()) throw BadLoginModule();
    word += in.Peek();
  }
  return word;
}

void TranslateLoginModule(std::string_view config, Options& translated) {
  TextScanner in(config);
  const std::string module = TakeJaasWord(in);
  if (!module.ends_with(".PlainLoginModule") && !module.ends_with(".ScramLoginModule")) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "the login module in option \"properties.sasl.jaas.config\" is not supported")
        .WithHint("The modules are PlainLoginModule and ScramLoginModule.");
  }
  TakeJaasWord(in);  // Such as "required".
  Options login;
  for (std::string name = TakeJaasWord(in); !name.empty(); name = TakeJaasWord(in)) {
    in.TakeWhile(IsSpace);
    if (!in.Take('=')) throw BadLoginModule();
    login[name] = TakeJaasWord(in);
  }
  in.Take(';');
  login.erase("serviceName");
  if (!TrimSpaces(in.rest()).empty() || login.size() != 2) throw BadLoginModule();
  for (const auto& [name, value] : login) {
    if (name != "username" && name != "password") throw BadLoginModule();
    translated[PropertyOption("sasl." + name)] = value;
  }
}

// librdkafka reads certificates from PEM, and a key from PEM or PKCS #12, but nothing from JKS.
void TranslateStore(const std::string& store, Options& translated) {
  const auto take = [&](const char* part) {
    auto entry = translated.extract(PropertyOption(fmt::format("ssl.{}.{}", store, part)));
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  };
  const std::optional<std::string> type = take("type");
  const std::optional<std::string> location = take("location");
  const std::optional<std::string> password = take("password");
  if (!location) return;
  const bool holds_keys = store == "keystore";
  const bool is_pkcs12 = type ? type == "PKCS12" : location->ends_with(".p12");
  if (type == "PEM") {
    translated[PropertyOption(holds_keys ? "ssl.certificate.location" : "ssl.ca.location")] =
        *location;
    if (holds_keys) translated[PropertyOption("ssl.key.location")] = *location;
  } else if (holds_keys && is_pkcs12) {
    translated[PropertyOption("ssl.keystore.location")] = *location;
    if (password) translated[PropertyOption("ssl.keystore.password")] = *password;
  } else {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("a {} of type {} is not supported", store, type.value_or("JKS")))
        .WithHint(
            fmt::format("Export it as PEM, and set 'properties.ssl.{}.type' = 'PEM'.", store));
  }
}

}  // namespace

Options TranslateKafkaProperties(const Options& options, std::vector<std::string>& notices) {
  Options translated;
  for (const auto& [option, value] : options) {
    if (!option.starts_with(kKafkaPropertyPrefix)) continue;
    const std::string_view name = std::string_view(option).substr(kKafkaPropertyPrefix.size());
    const auto* renamed =
        std::ranges::find(kRenamedProperties, name, [](const auto& names) { return names.first; });
    if (renamed != std::end(kRenamedProperties)) {
      translated[PropertyOption(renamed->second)] = value;
    } else if (std::ranges::count(kIdleProperties, name) > 0) {
      notices.push_back(OnlyTunesFlink(option));
    } else if (name == "sasl.jaas.config") {
      TranslateLoginModule(value, translated);
    } else if (name != "auto.offset.reset") {
      translated[option] = value;
    }
  }
  TranslateStore("keystore", translated);
  TranslateStore("truststore", translated);

  // Java checks a broker's name unless this is empty.
  std::string& check =
      translated.try_emplace(PropertyOption("ssl.endpoint.identification.algorithm"), "https")
          .first->second;
  check = check.empty() ? "none" : absl::AsciiStrToLower(check);
  return translated;
}

}  // namespace freshet
