// The WITH clause of a statement. Each error points at its option.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/ksql/topics.h"
#include "sql/ast/ksql.h"
#include "sql/catalog/ksql.h"
#include "sql/types/sql_error.h"

namespace freshet {

class KsqlWithClause {
 public:
  enum class Place : uint8_t { kDeclaration, kCreateAs, kInsert, kAlter };

  // Refuses an option that is repeated, unknown or out of place. `options` outlive it.
  KsqlWithClause(std::span<const ast::KsqlOption> options, Place place);

  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  // These give nothing for an option that is left out.
  std::optional<std::string> Text(std::string_view name) const;
  std::optional<std::string> Identifier(std::string_view name) const;  // Upper case unless quoted.
  std::optional<bool> Boolean(std::string_view name) const;
  std::optional<int64_t> Integer(std::string_view name, int64_t least, int64_t greatest) const;
  std::optional<TopicEncoding> Encoding(std::string_view name) const;
  std::optional<char> Delimiter(std::string_view name) const;

  TopicShape Shape() const;      // PARTITIONS, REPLICAS and RETENTION_MS.
  KsqlWindowing Window() const;  // WINDOW_TYPE and WINDOW_SIZE.

  SqlError Refusal(std::string_view name, std::string message) const;

 private:
  const ast::KsqlOption* Find(std::string_view name) const;
  SqlError BadValue(std::string_view name, std::string hint) const;

  std::span<const ast::KsqlOption> options_;
};

}  // namespace freshet
