#include "sql/files/find_files.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <functional>
#include <map>
#include <ranges>
#include <system_error>
#include <utility>

#include "base/glob.h"
#include "base/time_units.h"
#include "s3/s3_bucket.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

namespace fs = std::filesystem;

// What a pattern matches, at depth 0, or what lies below a folder that it matches.
struct Match {
  FoundFile file;
  size_t depth = 0;
  bool is_named = false;  // That match needed no wildcard.
};
using Matches = std::map<std::string, Match>;

Status AddLocal(const std::string& path, size_t depth, bool is_named, const ReadOptions& options,
                Matches& matches) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) {
    return Fail(errno == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "{}: {}", path,
                std::generic_category().message(errno));
  }
  const bool is_folder = S_ISDIR(facts.st_mode);
  if (!is_folder && !S_ISREG(facts.st_mode) && !options.lists_only) {
    return Fail(ErrorKind::kInvalid, "{} is not a regular file (`lechwe load` reads pipes)", path);
  }
  matches[path] = {{.path = path,
                    .size = is_folder ? 0 : static_cast<uint64_t>(facts.st_size),
                    .modified_micros = facts.st_mtime * kMicrosPerSecond,
                    .is_folder = is_folder},
                   depth,
                   is_named};
  std::error_code error;
  const bool descends = depth == 0
                            ? is_named || options.lists_only
                            : options.lists_only && options.lists_recursively && !fs::is_symlink(path, error);
  if (!is_folder || !descends) return {};
  for (fs::directory_iterator entry(path, error); !error && entry != fs::end(entry); entry.increment(error)) {
    TRY(AddLocal(entry->path(), depth + 1, is_named, options, matches));
  }
  if (error) return Fail(ErrorKind::kIo, "{}: {}", path, error.message());
  return {};
}

Result<Matches> MatchLocal(const std::string& pattern, const ReadOptions& options) {
  Matches matches;
  const std::vector<std::string> paths = TRY(ExpandGlob(pattern));
  for (const std::string& path : paths) TRY(AddLocal(path, 0, path == pattern, options, matches));
  return matches;
}

// One listing, of the keys that begin as the pattern does. Folders exist only as the starts of keys.
Result<Matches> MatchInBucket(const FilesPath& path, const BucketSettings& settings) {
  const std::shared_ptr<Bucket> bucket = TRY(OpenS3Bucket(path.bucket, settings));
  const std::string& pattern = path.name;
  const size_t levels = pattern.empty() ? 0 : std::ranges::count(pattern, '/') + 1;
  const std::vector<ObjectInfo> objects =
      TRY(bucket->List(pattern.substr(0, pattern.find_first_of(kWildcards))));
  Matches matches;
  for (const ObjectInfo& object : objects) {
    bool is_named = pattern.empty();
    size_t level = 0;
    for (size_t begin = 0, end = 0; begin < object.name.size(); begin = end + 1) {
      end = std::min(object.name.find('/', begin), object.name.size());
      if (++level < levels) continue;
      const std::string key = object.name.substr(0, end);
      if (level == levels) {
        is_named = key == pattern;
        if (!is_named && fnmatch(pattern.c_str(), key.c_str(), FNM_PATHNAME) != 0) break;
      }
      const bool is_folder = end < object.name.size();
      matches[is_folder ? key + '/' : key] = {
          {path.bucket + '/' + key, bucket, key, is_folder ? 0 : object.size,
           is_folder ? 0 : object.modified_micros, is_folder},
          level - levels,
          is_named};
    }
  }
  // As on this machine, a name that exists is no pattern.
  const auto is_named = [](const Matches::value_type& entry) { return entry.second.is_named; };
  if (std::ranges::any_of(matches, is_named)) std::erase_if(matches, std::not_fn(is_named));
  return matches;
}

bool IsWanted(const Match& match, const ReadOptions& options) {
  const FoundFile& file = match.file;
  if (options.lists_only)
    return options.lists_recursively || match.depth == 1 || (match.depth == 0 && !file.is_folder);
  if (file.is_folder || file.size == 0 || match.depth > (match.is_named ? 1 : 0)) return false;
  // Spark and Hadoop leave such files as _SUCCESS and .part-0.crc beside their data.
  const char first = file.path[file.path.rfind('/') + 1];
  return (match.is_named && match.depth == 0) || (first != '_' && first != '.');
}

}  // namespace

Result<FilesPath> ParseFilesPath(std::string_view path) {
  const size_t mark = path.find("://");
  if (mark == std::string_view::npos) return FilesPath{.name = std::string(path)};
  const std::string scheme = LowerAscii(path.substr(0, mark));
  path.remove_prefix(mark + 3);
  if (path.empty()) return Fail(ErrorKind::kInvalid, "FILES(): the URL has no path");
  if (scheme == "file") return FilesPath{.name = std::string(path)};
  if (scheme != "s3" && scheme != "s3a") {
    return Fail(ErrorKind::kUnsupported, "FILES(): {} is not supported: name a local path or s3://",
                QuoteForMessage(scheme + "://"));
  }
  const std::string_view bucket = path.substr(0, path.find('/'));
  if (bucket.empty() || bucket.find_first_of(":@*?[") != std::string_view::npos) {
    return Fail(ErrorKind::kInvalid, "FILES(): s3:// must be followed by a bucket's name alone");
  }
  path.remove_prefix(std::min(bucket.size() + 1, path.size()));
  while (path.ends_with('/')) path.remove_suffix(1);
  return FilesPath{std::format("{}{}", kS3Scheme, bucket), std::string(path)};
}

Result<std::vector<FoundFile>> FindFiles(const ReadOptions& options) {
  const std::string& list = options.location.path;
  std::error_code error;
  std::vector<FoundFile> files;
  // A comma separates paths, unless it is part of a file's name.
  for (const auto part : std::views::split(list, fs::exists(list, error) ? '\0' : ',')) {
    const std::string_view written = TrimSpaces(std::string_view(part));
    if (written.empty()) continue;
    const FilesPath path = TRY(ParseFilesPath(written));
    Result<Matches> matches =
        path.bucket.empty() ? MatchLocal(path.name, options) : MatchInBucket(path, options.location.settings);
    if (!matches && options.lists_only && matches.error().kind == ErrorKind::kNotFound) continue;
    if (!matches) return std::unexpected(std::move(matches).error());
    if (matches->empty() && !options.lists_only)
      return Fail(ErrorKind::kNotFound, "{}: no file matches", written);
    for (auto& [name, match] : *matches) {
      if (IsWanted(match, options)) files.push_back(std::move(match.file));
    }
  }
  if (files.empty() && !options.lists_only) {
    return Fail(ErrorKind::kNotFound, "{}: it is empty, or has only folders (for their files, add /*/*)",
                list);
  }
  return files;
}

}  // namespace lechwe
