// Lets test_s3.py call a Bucket: bucket_driver LOCATION [SETTING VALUE]...
//
// Each line of input is a call, its fields parted by tabs. Each gets a line: "ok", or "error" and a kind, and
// then the result or the message. Contents pass through files.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <ranges>
#include <sstream>
#include <thread>

#include "s3/s3_bucket.h"

namespace lechwe {
namespace {

using Fields = std::vector<std::string>;

std::string Load(const std::string& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

std::string Save(const Buffer& bytes, const std::string& file) {
  std::ofstream(file) << bytes.view();
  return "";
}

BucketSettings Pair(std::span<const std::string> fields) {
  BucketSettings settings;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) settings[fields[i]] = fields[i + 1];
  return settings;
}

// How many of the threads won.
Result<std::string> Race(Bucket& bucket, const std::string& name, const std::string& tag, size_t count) {
  std::vector<Result<std::string>> results(count);
  {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < count; ++i) {
      threads.emplace_back([&, i] { results[i] = bucket.Replace(name, "the same bytes", tag); });
    }
  }
  for (const auto& result : results) {
    if (!result && result.error().kind != ErrorKind::kBusy) return result;
  }
  return std::to_string(
      std::ranges::count_if(results, [](const auto& result) { return result.has_value(); }));
}

Result<std::string> Call(Bucket& bucket, const Fields& call) {
  const std::string& verb = call[0];
  if (verb == "read") return Save(TRY(bucket.Read(call[1])), call[2]);
  if (verb == "range") {
    return Save(TRY(bucket.ReadRange(call[1], std::stoull(call[2]), std::stoull(call[3]))), call[4]);
  }
  if (verb == "tag") return TRY(bucket.ReadTagged(call[1])).tag;
  if (verb == "replace") return bucket.Replace(call[1], Load(call[2]), call[3]);
  if (verb == "race") return Race(bucket, call[1], call[2], std::stoull(call[3]));
  if (verb == "counts") {
    const RequestCounts n = bucket.counts();
    return std::format("{} {} {} {} {} {} {}", n.gets, n.puts, n.lists, n.deletes, n.failed, n.bytes_read,
                       n.bytes_written);
  }
  std::string listed;
  if (verb == "list") {
    for (const ObjectInfo& object : TRY(bucket.List(call[1]))) listed += object.name + "\t";
  }
  if (verb == "create") TRY(bucket.Create(call[1], Load(call[2])));
  if (verb == "delete") TRY(bucket.Delete(call[1]));
  if (verb == "delete_many") TRY(bucket.DeleteMany(std::span(call).subspan(1)));
  if (verb == "delete_folder") TRY(bucket.DeleteFolder(call[1]));
  if (verb == "configure") TRY(bucket.Configure(Pair(std::span(call).subspan(1))));
  return listed;
}

}  // namespace
}  // namespace lechwe

int main(int count, char** arguments) {
  using namespace lechwe;
  const auto bucket = OpenS3Bucket(arguments[1], Pair(Fields(arguments + 2, arguments + count)));
  for (std::string line; std::getline(std::cin, line);) {
    const auto call = std::views::split(line, '\t') | std::ranges::to<Fields>();
    const auto result = bucket ? Call(**bucket, call) : std::unexpected(bucket.error());
    if (result) {
      std::cout << "ok " << *result << '\n';
    } else {
      std::cout << "error " << static_cast<int>(result.error().kind) << ' ' << result.error().message << '\n';
    }
  }
}
