// A client of a Confluent-compatible Schema Registry.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/cancel_token.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

// Of one schema, counting the indirect ones.
inline constexpr size_t kMaxSchemaReferences = 1000;
inline constexpr size_t kMaxSchemaReferenceDepth = 100;

// Of one answer, and of a schema with all that it refers to.
inline constexpr size_t kMaxRegistryBytes = size_t{16} << 20;

struct RegistryOptions {
  std::string urls;  // With commas between them. Each may hold a user and a password.
  std::string user;  // For basic authentication. It overrides those of the URLs.
  std::string password;
  std::string ca_file;  // Empty for the system's certificates.
  std::chrono::milliseconds timeout = std::chrono::seconds(5);  // Of one request to one URL.
};

// A schema that is in the registry already, and the name by which another knows it.
struct SchemaReference {
  std::string name;
  std::string subject;
  int32_t version = 0;
};

// Thread-safe. Each call tries every URL once, from the one that last answered, and throws 08006 if
// none gives an answer that is the registry's own. So a refused password, or a proxy's 404, is an
// outage and never a missing schema. No error holds a password.
class SchemaRegistry {
 public:
  // Does not connect. Throws 22023 for a URL that is malformed, or neither http nor https.
  explicit SchemaRegistry(const RegistryOptions& options);
  ~SchemaRegistry();

  // Nothing if the registry says that it has no such schema. One that was found is remembered.
  std::optional<RegisteredSchema> ById(int32_t id, const CancelToken& cancel);

  // Nothing if the registry says that it has no such subject. Always asks.
  std::optional<RegisteredSchema> Latest(std::string_view subject, const CancelToken& cancel);

  // Returns the schema's id, which is the old one if it was registered before. Throws 22023 if the
  // registry finds it invalid, or incompatible with the subject's earlier versions.
  int32_t Register(std::string_view subject, SchemaKind kind, std::string_view text,
                   std::span<const SchemaReference> references, const CancelToken& cancel);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
