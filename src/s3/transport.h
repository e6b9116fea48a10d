#pragma once

// What the module that is built from src/aws gives this layer: S3's requests, each tried once. The module has
// none of our other code, so this header needs only the standard library.

#include <chrono>
#include <cstdint>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lechwe::s3 {

enum class KeySource : uint8_t { kGiven, kProfileFiles, kInstanceProfile, kSdkDefault };

// An empty string leaves the choice to the profile files, and then to AWS's default.
struct Access {
  std::string endpoint;  // With its scheme.
  std::string region;
  bool is_path_style = false;
  bool may_use_proxy = true;
  std::string certificates;                   // A PEM file.
  std::chrono::milliseconds timeout{10'000};  // For connecting, and for any silence after that.

  KeySource key_source = KeySource::kProfileFiles;
  std::string access_key;
  std::string secret_key;
  std::string session_token;

  // A role to assume with those keys.
  std::string role_arn;
  std::string external_id;
  std::string sts_endpoint;
  std::string sts_region;
};

struct Failure {
  enum class Stage : uint8_t { kNotSent, kUntrusted, kNoReply, kReplied };

  Stage stage = Stage::kReplied;
  int status = 0;             // HTTP's. It can be 200: some replies report an error after they have begun.
  std::string code;           // S3's, such as "NoSuchKey".
  std::string message;        // Free of secrets.
  std::string bucket_region;  // If the reply named it.
  bool lacked_keys = false;
};

template <class T>
using Outcome = std::expected<T, Failure>;

struct Range {
  uint64_t offset;
  uint64_t size;
};

struct Download {
  uint64_t size = 0;
  uint64_t object_size = 0;
  std::string tag;
  std::string overflow;  // All the bytes, if they did not fit where they were to go.
};

struct Version {
  std::string tag;
  std::string write_id;
};

// An object to write on a condition.
struct Target {
  std::string key;
  std::string expected_tag;  // Empty if it must be absent.
  std::string write_id;      // Is kept with the object.
};

struct ListedPage {
  struct Entry {
    std::string key;
    uint64_t size;
    int64_t modified_micros;
  };
  std::vector<Entry> entries;
  std::string next;  // Empty on the last page.
};

struct Undeleted {
  std::string key;
  Failure failure;
};

// One bucket. Thread-safe.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual Outcome<Download> Get(const std::string& key, std::optional<Range> range, std::span<char> into) = 0;
  virtual Outcome<Version> Head(const std::string& key) = 0;
  virtual Outcome<ListedPage> List(const std::string& prefix, const std::string& page) = 0;

  // Put, PutPart and FinishUpload return a tag, and BeginUpload an id. Parts count from 1.
  virtual Outcome<std::string> Put(const Target& target, std::string_view bytes) = 0;
  virtual Outcome<std::string> BeginUpload(const Target& target) = 0;
  virtual Outcome<std::string> PutPart(const Target& target, const std::string& upload, int number,
                                       std::string_view bytes) = 0;
  virtual Outcome<std::string> FinishUpload(const Target& target, const std::string& upload,
                                            std::span<const std::string> part_tags) = 0;
  virtual Outcome<void> AbortUpload(const Target& target, const std::string& upload) = 0;

  virtual Outcome<void> Delete(const std::string& key) = 0;
  virtual Outcome<std::vector<Undeleted>> DeleteBatch(std::span<const std::string> keys) = 0;
};

// The module's one entry. It makes no request. The caller owns the result.
extern "C" [[gnu::visibility("default")]] Transport* LechweOpenS3Transport(const std::string& bucket,
                                                                           const Access& access);

}  // namespace lechwe::s3
