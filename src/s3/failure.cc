#include "s3/failure.h"

#include <algorithm>
#include <format>
#include <initializer_list>

namespace lechwe::s3 {
namespace {

using Stage = Failure::Stage;

bool HasCode(const Failure& failure, std::initializer_list<std::string_view> codes) {
  return std::ranges::contains(codes, failure.code);
}

bool IsGarbled(const Failure& failure) { return failure.status == 200 && failure.code.empty(); }

std::string_view AdviceWithoutKeys(const Access& access) {
  if (!access.role_arn.empty()) {
    return "the role could not be assumed: check aws.s3.iam_role_arn, aws.s3.external_id and whom it trusts";
  }
  if (access.key_source == KeySource::kInstanceProfile) {
    return "the instance metadata gave no keys: check that this machine has a role";
  }
  if (access.key_source == KeySource::kGiven) {
    return "the environment's keys go only to its own endpoint: give aws.s3.access_key and "
           "aws.s3.secret_key, "
           "or set aws.s3.use_aws_sdk_default_behavior";
  }
  return "no keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or aws.s3.access_key and "
         "aws.s3.secret_key, or aws.s3.use_instance_profile";
}

std::string Advice(const Failure& failure, const Access& access) {
  if (failure.stage == Stage::kUntrusted) return "name a file of trusted certificates in AWS_CA_BUNDLE";
  if (failure.stage != Stage::kReplied) return "check the network, and aws.s3.endpoint or AWS_ENDPOINT_URL";
  if (HasCode(failure, {"NoSuchBucket"})) return "create the bucket, or correct its name";
  if (failure.status == 301 || failure.status == 307 ||
      HasCode(failure, {"AuthorizationHeaderMalformed", "IllegalLocationConstraintException"})) {
    return "set aws.s3.region or AWS_REGION, and any endpoint, to the bucket's region " +
           failure.bucket_region;
  }
  if (HasCode(failure, {"InvalidAccessKeyId"})) return "check the access key";
  if (HasCode(failure, {"SignatureDoesNotMatch"})) return "check the secret key";
  if (HasCode(failure, {"ExpiredToken", "InvalidToken", "InvalidTokenId"})) return "renew the session token";
  if (HasCode(failure, {"RequestTimeTooSkewed"})) return "set this machine's clock";
  if (failure.status == 403 || HasCode(failure, {"AccessDenied"})) {
    if (failure.lacked_keys) return std::string(AdviceWithoutKeys(access));
    return "reading needs s3:GetObject and s3:ListBucket, and writing also s3:PutObject, s3:DeleteObject and "
           "s3:AbortMultipartUpload";
  }
  if (failure.status == 501) return "the store must support conditional writes and batch deletes";
  if (IsGarbled(failure)) return "check that the endpoint is an S3 store";
  return IsTransient(failure) ? "try again later" : "";
}

}  // namespace

bool IsTransient(const Failure& failure) {
  if (failure.stage != Stage::kReplied) return failure.stage == Stage::kNoReply;
  if (IsGarbled(failure)) return true;
  // The SDK corrects its clock by a reply that complains of it.
  return std::ranges::contains(std::initializer_list<int>{408, 429, 500, 502, 503, 504}, failure.status) ||
         HasCode(failure, {"InternalError", "OperationAborted", "RequestTimeout", "RequestTimeTooSkewed",
                           "ServiceUnavailable", "SlowDown"});
}

bool IsAbsent(const Failure& failure) { return failure.code == "NoSuchKey"; }

bool IsUnmet(const Failure& failure) { return failure.status == 412 || failure.code == "PreconditionFailed"; }

bool IsConflict(const Failure& failure) {
  return failure.status == 409 || failure.code == "ConditionalRequestConflict";
}

std::string Explain(const Failure& failure, const Access& access) {
  std::string text = access.endpoint.empty() ? "S3" : access.endpoint;
  if (failure.stage != Stage::kReplied) {
    text += failure.stage == Stage::kUntrusted ? " is not trusted" : " cannot be reached";
  } else {
    text += " answered";
    if (failure.status != 0) text += std::format(" {}", failure.status);
    if (!failure.code.empty()) text += " " + failure.code;
  }
  constexpr size_t kLongestMessage = 400;
  if (!failure.message.empty()) text += std::format(" ({})", failure.message.substr(0, kLongestMessage));
  if (const std::string advice = Advice(failure, access); !advice.empty()) text += "; " + advice;
  return text;
}

}  // namespace lechwe::s3
