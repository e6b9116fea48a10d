#include <utility>

#include "schema/parse_value.h"
#include "sql/statements/grammar.h"

namespace lechwe::grammar {
namespace {

Status VolumeProperties(TokenCursor& tokens, std::map<std::string, std::string>& properties) {
  const std::vector<syntax::Property> written = TRY(Properties(tokens));
  for (const syntax::Property& property : written) TRY(AddProperty(tokens, property, properties));
  return {};
}

// TYPE = S3 LOCATIONS = ("s3://bucket/prefix")
Result<std::string> Location(TokenCursor& tokens) {
  TRY(tokens.Expect("TYPE ="));
  TRY(tokens.Refuse({"HDFS", "AZBLOB", "ADLS2", "GS"}, "a storage volume of type "));
  TRY(tokens.Expect("S3"));
  TRY(tokens.Expect("LOCATIONS = ("));
  const TokenCursor start = tokens;
  Located location = TRY(tokens.String("a location in quotes"));
  if (!location.text.contains("://")) return start.Invalid("a location looks like s3://bucket/prefix");
  if (tokens.Sees(",")) return tokens.Unsupported("a storage volume with several locations");
  TRY(tokens.Expect(")"));
  return std::move(location.text);
}

}  // namespace

Result<std::string> VolumeName(TokenCursor& tokens) {
  if (tokens.Peek().kind == TokenKind::kString) return tokens.Next().value;
  return TRY(tokens.Name("a storage volume's name")).text;
}

Result<syntax::Statement> CreateVolume(TokenCursor& tokens) {
  syntax::CreateVolume create{.if_not_exists = tokens.Accept("IF NOT EXISTS")};
  VolumeDefinition& volume = create.volume;
  volume.name = TRY(VolumeName(tokens));
  volume.location = TRY(Location(tokens));
  if (tokens.AcceptAny({"COMMENT =", "COMMENT"})) {
    volume.comment = TRY(tokens.String("a comment in quotes")).text;
  }
  const TokenCursor start = tokens;
  if (tokens.Accept("PROPERTIES")) TRY(VolumeProperties(tokens, volume.properties));
  // It is for this statement, and is not kept.
  if (const auto force = volume.properties.extract("force_takeover")) {
    create.forces_takeover = EqualsIgnoreCase(force.mapped(), "true");
    if (!create.forces_takeover && !EqualsIgnoreCase(force.mapped(), "false")) {
      return start.Invalid("the property 'force_takeover' takes true or false");
    }
  }
  return create;
}

Result<syntax::Statement> AlterVolume(TokenCursor& tokens) {
  syntax::AlterVolume alter{.if_exists = tokens.Accept("IF EXISTS")};
  alter.name = TRY(VolumeName(tokens));
  do {
    if (tokens.AcceptAny({"COMMENT =", "COMMENT"})) {
      alter.comment = TRY(tokens.String("a comment in quotes")).text;
    } else {
      if (!tokens.Accept("SET")) return tokens.Expected("SET or COMMENT");
      TRY(VolumeProperties(tokens, alter.properties));
    }
  } while (tokens.Accept(","));
  return alter;
}

Result<syntax::Statement> Recover(TokenCursor& tokens, std::string_view database) {
  if (tokens.AcceptAny({"DATABASE", "SCHEMA"})) return syntax::RecoverDatabase{TRY(DatabaseName(tokens))};
  if (tokens.Accept("TABLE")) return syntax::RecoverTable{TRY(TableName(tokens, database))};
  if (!tokens.Accept("PARTITION")) return tokens.Expected("DATABASE, TABLE or PARTITION");
  syntax::RecoverPartition recover{.partition = TRY(tokens.Name("a partition name")).text};
  if (!tokens.Accept("IN")) TRY(tokens.Expect("FROM"));
  recover.table = TRY(TableName(tokens, database));
  return recover;
}

Result<syntax::Statement> CacheSelect(TokenCursor& tokens, std::string_view database) {
  syntax::CacheSelect cache{.select = {tokens.Peek().offset}};
  TRY(tokens.Expect("SELECT"));
  do {
    if (!tokens.Accept("*")) TRY(tokens.Name("a column name or *"));
  } while (tokens.Accept(","));
  TRY(tokens.Expect("FROM"));
  cache.table = TRY(TableName(tokens, database));
  TRY(PartitionNames(tokens));
  cache.select.end = tokens.previous_end();
  if (tokens.Accept("WHERE")) {
    for (TokenCursor ahead = tokens; !ahead.AtEnd(); ahead.Next()) {
      if (ahead.Sees("SELECT")) return ahead.Unsupported("a subquery in CACHE SELECT");
    }
    cache.condition = SkipBalanced(tokens, "PROPERTIES (");
    if (cache.condition.empty()) return tokens.Expected("a condition");
  }
  if (!tokens.Accept("PROPERTIES")) return cache;
  for (const syntax::Property& property : TRY(Properties(tokens))) {
    if (EqualsIgnoreCase(property.name.text, "verbose") && EqualsIgnoreCase(property.value.text, "false"))
      continue;
    return FailAtOffset(ErrorKind::kUnsupported, tokens.source(), property.name.offset,
                        std::format("CACHE SELECT with the property {} is not supported",
                                    QuoteForMessage(property.name.text)));
  }
  return cache;
}

}  // namespace lechwe::grammar
