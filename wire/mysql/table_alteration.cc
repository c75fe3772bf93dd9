#include "wire/mysql/table_alteration.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet::mysql {
namespace {

SqlError CannotFollow(std::string_view what) {
  return {SqlState::kFeatureNotSupported, fmt::format("ALTER TABLE {}", what)};
}

// The first words of the clauses that touch neither rows nor the list of columns.
bool BeginsTableOption(const Token& first) {
  // clang-format off
  return first.IsAny({
      "ALGORITHM", "AUTO_INCREMENT", "AUTOEXTEND_SIZE", "AVG_ROW_LENGTH", "CHARACTER", "CHARSET",
      "CHECKSUM", "COLLATE", "COMMENT", "COMPRESSION", "DEFAULT", "DELAY_KEY_WRITE", "DISABLE",
      "ENABLE", "ENCRYPTED", "ENCRYPTION", "ENCRYPTION_KEY_ID", "ENGINE", "FORCE",
      "KEY_BLOCK_SIZE", "LOCK", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PAGE_COMPRESSED",
      "PAGE_COMPRESSION_LEVEL", "PARTITION", "REMOVE", "ROW_FORMAT", "STATS_AUTO_RECALC",
      "STATS_PERSISTENT", "STATS_SAMPLE_PAGES", "TABLESPACE", "WITH", "WITHOUT"});
  // clang-format on
}

// These have commas of their own, and come last.
bool BeginsLastClause(const Token& first) {
  return first.IsAny(
      {"ANALYZE", "CHECK", "COALESCE", "OPTIMIZE", "ORDER", "REBUILD", "REORGANIZE"});
}

// The servers apply all drops, changes and renames at once, to the old names. They then add and
// move columns in the statement's order, by the new names.
class AlterationReader {
 public:
  AlterationReader(const TableDefinition& before, Dialect dialect)
      : before_(before), dialect_(dialect), result_{before} {}

  Alteration Read(TokenCursor in) {
    std::vector<TokenCursor> clauses;
    while (!in.empty() && !BeginsLastClause(in.Peek())) clauses.push_back(in.TakeItem());
    // A default character set holds for the columns before it too.
    std::erase_if(clauses, [this](const TokenCursor& clause) { return ReadOptions(clause); });
    for (const TokenCursor& clause : clauses) ReadClause(clause);
    ReplaceColumns();
    for (Placement& placement : placements_) Place(std::move(placement));
    return std::move(result_);
  }

 private:
  struct Placement {
    DeclaredColumn column;
    bool is_first = false;
    std::optional<std::string> after;
  };

  TableDefinition& table() { return result_.table; }

  bool ReadOptions(const TokenCursor& clause) {
    const bool converts = clause.Peek().Is("CONVERT") && clause.Peek(1).Is("TO");
    if (!converts && !BeginsTableOption(clause.Peek())) return false;
    ReadTableOptions(clause, table());
    converts_ |= converts;
    return true;
  }

  void ReadClause(TokenCursor in) {
    table().has_referential_action |= HasReferentialAction(in);
    table().may_hide_columns |= in.Contains({"UNIQUE"});
    const Token& verb = in.Take();
    if (verb.Is("ADD")) return ReadAdd(in);
    if (verb.Is("DROP")) return ReadDrop(in);
    if (verb.IsAny({"MODIFY", "CHANGE"})) return ReadChange(in, /*renames=*/verb.Is("CHANGE"));
    if (verb.Is("RENAME")) return ReadRename(in);
    if (verb.Is("ALTER")) return;  // A default, a visibility, or whether a check is enforced.
    throw CannotFollow(fmt::format("has {} {}, which may change rows", verb.text, in.Peek().text));
  }

  void ReadAdd(TokenCursor in) {
    const bool is_index = in.Peek().IsAny({"INDEX", "KEY", "UNIQUE", "CONSTRAINT"});
    table().may_hide_columns |= is_index;
    if (in.Accept({"SYSTEM", "VERSIONING"})) {
      table().is_versioned = true;
      return;
    }
    if (is_index || in.Accept({"PERIOD", "FOR"}) ||
        in.AcceptAny({"CHECK", "FOREIGN", "FULLTEXT", "PARTITION", "PRIMARY", "SPATIAL"}))
      return;
    in.Accept("COLUMN");
    const bool may_exist = in.Accept({"IF", "NOT", "EXISTS"});
    if (!in.Peek().Is("(")) return AddColumn(in, may_exist);
    for (TokenCursor list = in.TakeGroup(); !list.empty();) {
      const TokenCursor element = list.TakeItem();
      if (!may_exist || !before_.Find(element.Peek().text)) ReadAdd(element);
    }
  }

  void AddColumn(TokenCursor in, bool may_exist) {
    if (!may_exist || !before_.Find(in.Peek().text)) placements_.push_back(ReadPlacement(in));
  }

  void ReadDrop(TokenCursor in) {
    if (in.Peek().Is("PARTITION")) throw CannotFollow("drops a partition");
    const bool is_other = in.AcceptAny({"CHECK", "CONSTRAINT", "FOREIGN", "INDEX", "KEY"});
    if (!is_other) in.Accept("COLUMN");
    const bool may_be_missing = in.Accept({"IF", "EXISTS"});
    const std::string& name = in.Peek().text;
    if (in.Peek().Is("PRIMARY") || (is_other && absl::EqualsIgnoreCase(name, "PRIMARY")))
      throw CannotFollow("drops the primary key");
    if (!is_other && (!may_be_missing || before_.Find(name))) replacements_[OldPlace(name)].reset();
  }

  void ReadChange(TokenCursor in, bool renames) {
    in.Accept("COLUMN");
    if (in.Accept({"IF", "EXISTS"}) && !before_.Find(in.Peek().text)) return;
    const size_t place = OldPlace(renames ? in.Take().text : in.Peek().text);
    Placement placement = ReadPlacement(in);
    replacements_[place] = placement.column;
    if (placement.is_first || placement.after) placements_.push_back(std::move(placement));
  }

  void ReadRename(TokenCursor in) {
    if (in.AcceptAny({"INDEX", "KEY"})) return;
    if (!in.Accept("COLUMN")) throw CannotFollow("renames the table");
    if (in.Accept({"IF", "EXISTS"}) && !before_.Find(in.Peek().text)) return;
    const size_t place = OldPlace(in.Take().text);
    in.Accept("TO");
    replacements_[place].emplace(before_.columns[place]).name = in.Take().text;
  }

  Placement ReadPlacement(TokenCursor in) {
    Placement placement{ParseDeclaredColumn(in, table().charset, dialect_)};
    placement.is_first = in.Accept("FIRST");
    if (in.Accept("AFTER")) placement.after = in.Take().text;
    return placement;
  }

  static size_t PlaceIn(const TableDefinition& table, const std::string& column) {
    if (const std::optional<size_t> place = table.Find(column)) return *place;
    throw CannotFollow(fmt::format("names a column \"{}\", which is not known here", column));
  }
  size_t OldPlace(const std::string& column) const { return PlaceIn(before_, column); }

  void Convert(DeclaredColumn& column) {
    if (converts_ && !column.type.is_binary()) SetCharset(column.type, table().charset);
  }

  void ReplaceColumns() {
    table().columns.clear();
    for (size_t place = 0; place < before_.columns.size(); ++place) {
      const DeclaredColumn& old = before_.columns[place];
      const bool is_named = replacements_.contains(place);
      std::optional<DeclaredColumn> now = is_named ? replacements_.at(place) : old;
      if (now) Convert(*now);
      const bool is_computed_anew = is_named && now && now->is_generated;
      if (!now || is_computed_anew || !IsKept(old, *now)) result_.disturbed.push_back(old.name);
      if (now) table().columns.push_back(std::move(*now));
    }
  }

  // A strict server refuses to make a column with NULLs NOT NULL, unless it is a TIMESTAMP.
  bool IsKept(const DeclaredColumn& old, const DeclaredColumn& now) const {
    const bool may_fill_nulls = !dialect_.is_strict() || now.type.kind == TypeKind::kTimestamp;
    if (now.not_null && !old.not_null && may_fill_nulls) return false;
    if (now.is_numbered && !old.is_numbered) return false;
    return absl::EqualsIgnoreCase(old.name, now.name) && KeepsValues(old.type, now.type);
  }

  void Place(Placement placement) {
    std::vector<DeclaredColumn>& columns = table().columns;
    Convert(placement.column);
    if (const std::optional<size_t> moved = table().Find(placement.column.name))
      columns.erase(columns.begin() + static_cast<ptrdiff_t>(*moved));
    size_t place = placement.is_first ? 0 : columns.size();
    if (placement.after) place = PlaceIn(table(), *placement.after) + 1;
    columns.insert(columns.begin() + static_cast<ptrdiff_t>(place), std::move(placement.column));
  }

  const TableDefinition& before_;
  Dialect dialect_;
  Alteration result_;
  bool converts_ = false;
  std::map<size_t, std::optional<DeclaredColumn>> replacements_;  // By old place. None if dropped.
  std::vector<Placement> placements_;
};

}  // namespace

Alteration Alter(const TableDefinition& before, TokenCursor clauses, Dialect dialect) {
  return AlterationReader(before, dialect).Read(clauses);
}

}  // namespace freshet::mysql
