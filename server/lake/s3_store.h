// A table's files on S3, or on a server that speaks its protocol. The only credentials are those
// that are given: none come from the environment, a file or a metadata service.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/lake/object_store.h"
#include "sql/types/cancel_token.h"
#include "wire/http/http_client.h"

namespace freshet {

struct S3Location {
  HttpEndpoint bucket;  // Its own URL, with the access key as the user and the secret as password.
  std::string prefix;   // Empty, or with a slash at its end.
  std::string region;
  std::string session_token;
};

// A request may take `patience`, and longer if it is large. `cancel` outlives the store.
std::unique_ptr<ObjectStore> OpenS3Store(S3Location location, std::chrono::seconds patience,
                                         const CancelToken& cancel);

}  // namespace freshet
