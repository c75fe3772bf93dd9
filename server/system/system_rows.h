// Builds the rows of a system relation, setting columns by name:
//
//   rows.Add().Set("oid", role.id).Set("rolname", role.name).Set("rolcanlogin", true);
//
// A column that is not set is NULL; or if it is NOT NULL, it is false, 0 or empty. Only the columns
// that the query reads are kept. Setting them in the relation's order is fastest.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"
#include "sql/types/value.h"

namespace freshet {

class SystemRows {
 public:
  // `relation` outlives this. `wanted` are places among its columns.
  SystemRows(const Relation& relation, std::span<const uint32_t> wanted);

  const Relation& relation() const { return relation_; }

  // For values that are costly to compute.
  bool Wants(std::string_view column);

  SystemRows& Add();  // Starts a row.

  // Text is read as the column's type, so "{a,b}" sets an array.
  SystemRows& Set(std::string_view column, std::string_view text);

  // An integer sets any kind of number, or an OID.
  template <std::integral T>
  SystemRows& Set(std::string_view column, T value) {
    if constexpr (std::same_as<T, bool>) {
      return SetBool(column, value);
    } else if constexpr (std::same_as<T, char>) {
      return Set(column, std::string_view(&value, value == '\0' ? 0 : 1));
    } else {
      return SetInteger(column, static_cast<int64_t>(value));
    }
  }

  SystemRows& Set(std::string_view column, RelationId id);
  SystemRows& Set(std::string_view column, double number);
  SystemRows& Set(std::string_view column, TimestampTz time);

  // These set an array, or an int2vector or oidvector.
  SystemRows& Set(std::string_view column, std::span<const int64_t> elements);
  SystemRows& Set(std::string_view column, std::span<const std::string> elements);
  SystemRows& Set(std::string_view column, const Column& elements);

  template <typename T>
  SystemRows& Set(std::string_view column, const std::optional<T>& value) {
    return value ? Set(column, *value) : *this;
  }

  // For regproc, regtype and their kin, which print as `name`.
  SystemRows& SetReg(std::string_view column, uint32_t oid, std::string_view name);

  // Empty text leaves the column unset.
  SystemRows& SetIfAny(std::string_view column, std::string_view text) {
    return text.empty() ? *this : Set(column, text);
  }

  size_t size() const { return size_; }  // Of rows since the last Finish.

  // The wanted columns of those rows, in batches of a usual size.
  std::vector<Batch> Finish();

 private:
  SystemRows& SetBool(std::string_view column, bool value);
  SystemRows& SetInteger(std::string_view column, int64_t value);

  size_t PlaceOf(std::string_view column);
  ColumnBuilder* Unset(std::string_view column);  // Null unless it is wanted.
  void Pad(size_t place, size_t rows);
  void EndBatch();

  const Relation& relation_;
  std::vector<uint32_t> wanted_;
  std::vector<std::optional<ColumnBuilder>> columns_;  // By place.
  size_t next_place_ = 0;
  size_t size_ = 0;
  size_t batch_rows_ = 0;
  std::vector<Batch> batches_;
};

}  // namespace freshet
