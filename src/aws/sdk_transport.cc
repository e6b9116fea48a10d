// The only file that includes the AWS SDK.

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/identity-management/auth/STSAssumeRoleCredentialsProvider.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <aws/sts/STSClient.h>

#include <cstdlib>
#include <memory>
#include <mutex>

#include "aws/reply_buffer.h"
#include "s3/transport.h"

namespace lechwe::s3 {
namespace {

namespace auth = Aws::Auth;
namespace model = Aws::S3::Model;
using Keys = std::shared_ptr<auth::AWSCredentialsProvider>;

constexpr const char* kTag = "lechwe";
constexpr const char* kWriteId = "lechwe-write";
constexpr const char* kContentType = "application/octet-stream";
constexpr unsigned kMaxConnections = 128;
// Else each configuration that finds no region asks the instance metadata for one.
constexpr Aws::Client::ClientConfigurationInitValues kNoMetadata{.shouldDisableIMDS = true};

// It is never shut down: other threads may be in a request while the process exits.
void StartSdk() {
  Aws::SDKOptions options;
  // Requests go through curl. The default is a thread for each core, and an exit that waits for them.
  options.ioOptions.clientBootstrap_create_fn = [] {
    Aws::Crt::Io::EventLoopGroup loops(1);
    Aws::Crt::Io::DefaultHostResolver resolver(loops, /*maxHosts=*/8, /*maxTTL=*/30);
    return std::make_shared<Aws::Crt::Io::ClientBootstrap>(loops, resolver);
  };
  Aws::InitAPI(options);
}

void Configure(const Access& access, Aws::Client::ClientConfiguration& config) {
  if (!access.region.empty()) config.region = access.region;
  config.caFile = access.certificates;
  config.allowSystemProxy = access.may_use_proxy;
  config.connectTimeoutMs = config.requestTimeoutMs = access.timeout.count();
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(/*maxRetries=*/0);
  config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  config.disableExpectHeader = true;  // It costs each write a round trip.
}

class ProfileKeys final : public auth::AWSCredentialsProviderChain {
 public:
  ProfileKeys() {
    AddProvider(std::make_shared<auth::ProfileConfigFileAWSCredentialsProvider>());
    AddProvider(std::make_shared<auth::ProcessCredentialsProvider>());
  }
};

Keys OwnKeys(const Access& access, const Aws::Client::ClientConfiguration& config) {
  auto with_metadata = config.ResolveCredentialProviderConfig();
  with_metadata.imdsConfig.disableImds = false;
  with_metadata.allowSystemProxy = false;  // Keys must not pass through one.
  switch (access.key_source) {
    case KeySource::kGiven:
      return std::make_shared<auth::SimpleAWSCredentialsProvider>(access.access_key, access.secret_key,
                                                                  access.session_token);
    case KeySource::kProfileFiles: return std::make_shared<ProfileKeys>();
    case KeySource::kInstanceProfile:
      return std::make_shared<auth::InstanceProfileCredentialsProvider>(with_metadata);
    case KeySource::kSdkDefault:
      return std::make_shared<auth::DefaultAWSCredentialsProviderChain>(with_metadata);
  }
  std::abort();
}

Keys RoleKeys(const Access& access, const Keys& own) {
  Aws::STS::STSClientConfiguration config(kNoMetadata);
  Configure(access, config);
  config.endpointOverride = access.sts_endpoint;
  if (!access.sts_region.empty()) config.region = access.sts_region;
  return std::make_shared<auth::STSAssumeRoleCredentialsProvider>(
      access.role_arn, kTag, access.external_id, auth::DEFAULT_CREDS_LOAD_FREQ_SECONDS,
      std::make_shared<Aws::STS::STSClient>(own, /*endpointProvider=*/nullptr, config));
}

// Reads bytes where they are.
class Body final : public Aws::IOStream {
 public:
  explicit Body(std::string_view bytes)
      : Aws::IOStream(nullptr),
        buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()) {
    rdbuf(&buffer_);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

template <class Request>
void SetBody(std::string_view bytes, Request& request) {
  if (!bytes.empty()) request.SetBody(std::make_shared<Body>(bytes));
  request.SetContentLength(static_cast<long long>(bytes.size()));
  request.SetContentType(kContentType);
}

template <class Request>
void SetCondition(const Target& target, Request& request) {
  if (target.expected_tag.empty()) {
    request.SetIfNoneMatch("*");
  } else {
    request.SetIfMatch(target.expected_tag);
  }
}

std::unexpected<Failure> Garbled(const char* fault) {
  return std::unexpected(Failure{.status = 200, .message = fault});
}

Outcome<std::string> Required(const std::string& value) {
  if (value.empty()) return Garbled("the reply is not S3's");
  return value;
}

bool IsSdksOwn(const Aws::S3::S3Error& error) {
  using enum Aws::Client::CoreErrors;
  const auto type = static_cast<Aws::Client::CoreErrors>(error.GetErrorType());
  return type == ENDPOINT_RESOLUTION_FAILURE || type == VALIDATION || type == MISSING_PARAMETER ||
         type == CLIENT_SIGNING_FAILURE;
}

class SdkTransport final : public Transport {
 public:
  SdkTransport(std::string bucket, const Access& access) : bucket_(std::move(bucket)) {
    Aws::S3::S3ClientConfiguration config(kNoMetadata);
    Configure(access, config);
    config.endpointOverride = access.endpoint;
    config.useVirtualAddressing = !access.is_path_style;
    config.maxConnections = kMaxConnections;
    // Many stores refuse the SDK's trailing checksums. TLS or the signature covers each body that is sent.
    config.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
    config.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
    keys_ = OwnKeys(access, config);
    if (!access.role_arn.empty()) keys_ = RoleKeys(access, keys_);
    client_ = std::make_unique<Aws::S3::S3Client>(keys_, /*endpointProvider=*/nullptr, config);
  }

  Outcome<Download> Get(const std::string& key, std::optional<Range> range, std::span<char> into) override {
    auto request = About<model::GetObjectRequest>(key);
    if (range) {
      request.SetRange("bytes=" + std::to_string(range->offset) + "-" +
                       std::to_string(range->offset + range->size - 1));
    }
    ReplyBuffer body(into);
    request.SetResponseStreamFactory([&body] { return Aws::New<Aws::IOStream>(kTag, &body); });
    const auto outcome = client_->GetObject(request);
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    Download download{.size = body.size(), .object_size = body.size(), .tag = outcome.GetResult().GetETag()};
    const std::string& sent = outcome.GetResult().GetContentRange();  // As in "bytes 0-9/443".
    if (const size_t slash = sent.find('/'); slash != std::string::npos) {
      download.object_size = std::strtoull(sent.c_str() + slash + 1, nullptr, 10);
    } else if (range && (range->offset > 0 || body.size() > range->size)) {
      return Garbled("the store ignored the range that was asked for");
    }
    if (download.tag.empty()) return Garbled("the reply has no ETag");
    download.overflow = body.TakeOverflow();
    return download;
  }

  Outcome<Version> Head(const std::string& key) override {
    const auto outcome = client_->HeadObject(About<model::HeadObjectRequest>(key));
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    auto metadata = outcome.GetResult().GetMetadata();
    return Version{.tag = outcome.GetResult().GetETag(), .write_id = metadata[kWriteId]};
  }

  Outcome<ListedPage> List(const std::string& prefix, const std::string& page) override {
    model::ListObjectsV2Request request;
    // XML cannot hold every character that a key can.
    request.WithBucket(bucket_).WithPrefix(prefix).SetEncodingType(model::EncodingType::url);
    if (!page.empty()) request.SetContinuationToken(page);
    const auto outcome = client_->ListObjectsV2(request);
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    const auto& result = outcome.GetResult();
    ListedPage listed{.next = result.GetIsTruncated() ? result.GetNextContinuationToken() : ""};
    if (result.GetName().empty() ||
        (result.GetIsTruncated() && (listed.next.empty() || listed.next == page))) {
      return Garbled("the listing is incomplete");
    }
    for (const model::Object& object : result.GetContents()) {
      std::string key = object.GetKey();
      if (result.GetEncodingType() == model::EncodingType::url) {
        key = Aws::Utils::StringUtils::URLDecode(key.c_str());
      }
      listed.entries.push_back({.key = std::move(key),
                                .size = static_cast<uint64_t>(object.GetSize()),
                                .modified_micros = object.GetLastModified().Millis() * 1000});
    }
    return listed;
  }

  Outcome<std::string> Put(const Target& target, std::string_view bytes) override {
    auto request = About<model::PutObjectRequest>(target.key);
    request.AddMetadata(kWriteId, target.write_id);
    SetCondition(target, request);
    SetBody(bytes, request);
    return TagOf(client_->PutObject(request));
  }

  Outcome<std::string> BeginUpload(const Target& target) override {
    auto request = About<model::CreateMultipartUploadRequest>(target.key);
    request.AddMetadata(kWriteId, target.write_id).SetContentType(kContentType);
    const auto outcome = client_->CreateMultipartUpload(request);
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    return Required(outcome.GetResult().GetUploadId());
  }

  Outcome<std::string> PutPart(const Target& target, const std::string& upload, int number,
                               std::string_view bytes) override {
    auto request = About<model::UploadPartRequest>(target.key);
    request.WithUploadId(upload).SetPartNumber(number);
    SetBody(bytes, request);
    return TagOf(client_->UploadPart(request));
  }

  Outcome<std::string> FinishUpload(const Target& target, const std::string& upload,
                                    std::span<const std::string> part_tags) override {
    model::CompletedMultipartUpload parts;
    for (int number = 0; const std::string& tag : part_tags) {
      parts.AddParts(model::CompletedPart().WithPartNumber(++number).WithETag(tag));
    }
    auto request = About<model::CompleteMultipartUploadRequest>(target.key);
    request.WithUploadId(upload).SetMultipartUpload(std::move(parts));
    SetCondition(target, request);
    return TagOf(client_->CompleteMultipartUpload(request));
  }

  Outcome<void> AbortUpload(const Target& target, const std::string& upload) override {
    auto request = About<model::AbortMultipartUploadRequest>(target.key);
    const auto outcome = client_->AbortMultipartUpload(request.WithUploadId(upload));
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    return {};
  }

  Outcome<void> Delete(const std::string& key) override {
    const auto outcome = client_->DeleteObject(About<model::DeleteObjectRequest>(key));
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    return {};
  }

  Outcome<std::vector<Undeleted>> DeleteBatch(std::span<const std::string> keys) override {
    using Aws::Utils::HashingUtils;
    model::Delete batch;
    batch.SetQuiet(true);
    for (const std::string& key : keys) batch.AddObjects(model::ObjectIdentifier().WithKey(key));
    model::DeleteObjectsRequest request;
    request.WithBucket(bucket_).SetDelete(std::move(batch));
    // This request must have a checksum, and older stores know only MD5.
    request.SetChecksumAlgorithm(model::ChecksumAlgorithm::CRC32);
    request.SetAdditionalCustomHeaderValue(
        "content-md5", HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload())));
    const auto outcome = client_->DeleteObjects(request);
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    std::vector<Undeleted> left;
    for (const model::Error& error : outcome.GetResult().GetErrors()) {
      left.push_back(
          {.key = error.GetKey(), .failure = {.code = error.GetCode(), .message = error.GetMessage()}});
    }
    return left;
  }

 private:
  template <class Request>
  Request About(const std::string& key) const {
    Request request;
    request.WithBucket(bucket_).SetKey(key);
    return request;
  }

  template <class SdkOutcome>
  Outcome<std::string> TagOf(const SdkOutcome& outcome) const {
    if (!outcome.IsSuccess()) return Failed(outcome.GetError());
    return Required(outcome.GetResult().GetETag());
  }

  std::unexpected<Failure> Failed(const Aws::S3::S3Error& error) const {
    Failure failure{.status = static_cast<int>(error.GetResponseCode()),
                    .code = error.GetExceptionName(),
                    .message = error.GetMessage()};
    if (error.GetErrorType() == Aws::S3::S3Errors::NETWORK_CONNECTION) {
      // The SDK gives curl's code only as text. These are a certificate, and a file of them, that failed.
      const bool is_untrusted =
          failure.message.starts_with("curlCode: 60,") || failure.message.starts_with("curlCode: 77,");
      failure.stage = is_untrusted ? Failure::Stage::kUntrusted : Failure::Stage::kNoReply;
      if (failure.message.starts_with("curlCode: ")) failure.message.erase(0, failure.message.find(", ") + 2);
      return std::unexpected(std::move(failure));
    }
    if (failure.code == "Xml Parse Error") return Garbled("the reply is not XML");
    if (failure.status <= 0) {
      // The SDK gives no status for an error in the body of a reply that began well.
      if (IsSdksOwn(error)) failure.stage = Failure::Stage::kNotSent;
      failure.status = 200;
    }
    const auto& headers = error.GetResponseHeaders();
    if (const auto region = headers.find("x-amz-bucket-region"); region != headers.end()) {
      failure.bucket_region = region->second;
    }
    // The SDK puts words of its own before the message of a code that it does not know.
    if (failure.message.starts_with("Unable to parse ExceptionName: ")) {
      constexpr std::string_view kLabel = " Message: ";
      if (const size_t label = failure.message.find(kLabel); label != std::string::npos) {
        failure.message.erase(0, label + kLabel.size());
      }
    }
    // A store may quote the request that it refuses.
    const auth::AWSCredentials keys = keys_->GetAWSCredentials();
    failure.lacked_keys = keys.IsEmpty();
    for (const std::string& secret :
         {keys.GetSessionToken(), keys.GetAWSSecretKey(), keys.GetAWSAccessKeyId()}) {
      if (!secret.empty() && failure.message.contains(secret)) failure.message.clear();
    }
    return std::unexpected(std::move(failure));
  }

  const std::string bucket_;
  Keys keys_;
  std::unique_ptr<Aws::S3::S3Client> client_;
};

}  // namespace

Transport* LechweOpenS3Transport(const std::string& bucket, const Access& access) {
  static std::once_flag started;
  std::call_once(started, StartSdk);
  Aws::Config::ReloadCachedConfigFile();
  return new SdkTransport(bucket, access);
}

}  // namespace lechwe::s3
