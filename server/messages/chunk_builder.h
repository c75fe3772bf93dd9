// Decodes one partition's consecutive messages into a chunk, whatever their format and encoding.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "server/connectors/source.h"
#include "server/messages/message.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

class ChunkBuilder {
 public:
  // `source` has passed CheckMessageColumns. `lookup` is for one that names a schema registry.
  ChunkBuilder(const Relation& source, std::span<const uint32_t> columns,
               const SchemaLookup& lookup = {});
  ~ChunkBuilder();

  MessageNeeds needs() const;

  // For CSV: how the records that follow are written. With an empty header, their values are in the
  // order of the columns. Due while the builder is empty.
  void UseHeader(std::span<const std::string> header, char delimiter);

  // What `lookup` throws passes through, and then the message may be added again.
  void Add(const Message& message);

  // Once this is true, Finish is due before the next Add.
  bool full() const;

  // The caller sets its partition and position. Leaves the builder empty.
  SourceChunk Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
