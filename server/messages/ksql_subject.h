// What a schema registry holds for the keys or the values of a ksqlDB topic.
#pragma once

#include <optional>
#include <string>

#include "server/messages/ksql_payload.h"
#include "wire/registry/schema_registry.h"

namespace freshet {

// Its calls ask the registry, and throw SqlError as that does.
class KsqlSubject {
 public:
  // The part's format UsesRegistry. Throws if there is no URL. `cancel` outlives it.
  KsqlSubject(const KsqlTopic& topic, RecordPart part, const std::string& registry_url,
              const CancelToken& cancel);

  // The schema of the format's id, or else the latest. Throws if it is of another format.
  std::optional<RegisteredSchema> Find();

  RegisteredSchema Register(RegisteredSchema schema);

 private:
  TopicFormat format_;
  std::string name_;
  SchemaRegistry registry_;
  const CancelToken& cancel_;
};

std::string KsqlRegistryUrlOf(const Relation& relation);  // Empty if it has none.

// For Prepare. Registers the schemas of a declared stream or table whose subjects have none.
void RegisterMissingSchemas(const Relation& source, const CancelToken& cancel);

}  // namespace freshet
