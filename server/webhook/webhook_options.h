// The WITH clause of a webhook sink, checked and typed. Its URL and its headers' values are secret.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"
#include "wire/http/http_client.h"

namespace freshet {

struct WebhookOptions {
  explicit WebhookOptions(const Relation& sink);

  HttpEndpoint server;
  std::string path;                  // With the query.
  std::vector<std::string> headers;  // All but the Idempotency-Key.
  std::string ca_file;
  std::chrono::seconds timeout{30};

  size_t batch_size = 100;
  bool sends_bare_rows = false;  // A request is then one row's object.
};

}  // namespace freshet
