// What a table's format, such as 'json', and that format's options mean to a source or a sink.
#pragma once

#include <span>
#include <string>

#include "server/connectors/options.h"
#include "sql/catalog/relation.h"
#include "wire/formats/decoding.h"

namespace freshet {

class TableFormat {
 public:
  // `option` names it: "format", "value.format" or "key.format". Throws SqlError if the format is
  // not supported, or one of its options is unknown or invalid.
  TableFormat(const Options& options, const std::string& option);

  const std::string& name() const { return name_; }
  const std::string& prefix() const { return prefix_; }  // Of its options, as in "value.json."
  MessageEncoding encoding() const { return encoding_; }
  bool carries_changes() const { return carries_changes_; }

  // Each sets the relation's encoding and its options, and the first its format too. `fields` are
  // those that a payload holds. StoreRecordMapping must be called as well.
  void DefineValue(std::span<const MessageField> fields, Relation& relation) const;
  void DefineKey(std::span<const MessageField> fields, Relation& relation) const;

 private:
  void TakeRegistryOptions();
  void Store(std::span<const MessageField> fields, std::string_view prefix,
             Relation& relation) const;

  std::string name_;
  std::string prefix_;
  MessageEncoding encoding_ = MessageEncoding::kJson;
  bool carries_changes_ = false;
  Options own_;       // Without the prefix.
  Options registry_;  // As ENCODE has them.
};

}  // namespace freshet
