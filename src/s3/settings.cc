#include "s3/settings.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <ranges>

#include "base/text.h"

namespace lechwe::s3 {
namespace {

constexpr std::string_view kFamily = "aws.s3.";
constexpr std::string_view kKnown[] = {"access_key",
                                       "enable_partitioned_prefix",
                                       "enable_path_style_access",
                                       "enable_ssl",
                                       "endpoint",
                                       "external_id",
                                       "iam_role_arn",
                                       "region",
                                       "request_timeout_ms",
                                       "secret_key",
                                       "session_token",
                                       "sts.endpoint",
                                       "sts.region",
                                       "use_aws_sdk_default_behavior",
                                       "use_instance_profile"};

// Debian and Alpine, Red Hat, SUSE, and others. The path that curl was built with is the builder's.
constexpr const char* kSystemCertificates[] = {"/etc/ssl/certs/ca-certificates.crt",
                                               "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                               "/etc/ssl/cert.pem"};

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z') || (c >= '0' && c <= '9') ||
           punctuation.contains(c);
  });
}

// A value, and the name of the setting or variable that gave it. An empty value is none.
struct Found {
  std::string value;
  std::string name;

  explicit operator bool() const { return !value.empty(); }
};

Found FromVariables(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable); value && *value) return {.value = value, .name = variable};
  }
  return {};
}

Found Find(const BucketSettings& settings, std::string_view key,
           std::initializer_list<const char*> variables = {}) {
  const auto found = settings.find(std::string(kFamily).append(key));
  if (found == settings.end() || found->second.empty()) return FromVariables(variables);
  return {.value = found->second, .name = found->first};
}

Result<bool> IsTrue(const Found& flag) {
  if (!flag || EqualsIgnoreCase(flag.value, "false")) return false;
  if (EqualsIgnoreCase(flag.value, "true")) return true;
  return Fail(ErrorKind::kInvalid, "{} must be true or false", flag.name);
}

Status CheckNames(const BucketSettings& settings) {
  for (const std::string_view name : std::views::keys(settings)) {
    if (name == "aws.s3.num_partitioned_prefix") {
      return Fail(ErrorKind::kInvalid, "{} is not supported: objects are not spread over prefixes", name);
    }
    if (name.starts_with(kFamily) && std::ranges::contains(kKnown, name.substr(kFamily.size()))) continue;
    std::string known;
    for (const std::string_view key : kKnown) known.append(known.empty() ? "" : ", ").append(key);
    // With quotes left out, a key can end up in the name.
    if (const size_t end = name.find_first_of("=:"); end != std::string::npos) {
      return Fail(ErrorKind::kInvalid, "the setting {} and its value each need quotes of their own",
                  name.substr(0, end));
    }
    return Fail(ErrorKind::kInvalid, "there is no setting {}: after '{}' may come {}", name, kFamily, known);
  }
  if (const Found spreads = Find(settings, "enable_partitioned_prefix"); TRY(IsTrue(spreads))) {
    return Fail(ErrorKind::kInvalid, "{} is not supported: objects are not spread over prefixes",
                spreads.name);
  }
  return {};
}

// With its port.
std::string_view HostOf(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  return url.substr(0, url.find('/'));
}

Result<std::string> UrlOf(const Found& endpoint, std::string_view default_scheme) {
  if (!endpoint) return "";
  std::string url = endpoint.value;
  if (!url.contains("://")) url.insert(0, default_scheme);
  const bool is_http = url.starts_with("http://") || url.starts_with("https://");
  if (!is_http || HostOf(url).empty() || !IsMadeOf(url, "-._~:/[]")) {
    return Fail(ErrorKind::kInvalid,
                "{} must be a URL like https://host:port, with no user, password or query", endpoint.name);
  }
  while (url.ends_with('/')) url.pop_back();
  return url;
}

Result<std::string> RegionOf(const Found& region) {
  if (IsMadeOf(region.value, "-_")) return region.value;
  return Fail(ErrorKind::kInvalid, "{} must be the name of a region, such as us-west-2", region.name);
}

Status ResolveEndpoint(const BucketSettings& settings, Access& access) {
  const Found ssl = Find(settings, "enable_ssl");
  const std::string_view scheme = !ssl || TRY(IsTrue(ssl)) ? "https://" : "http://";
  const Found endpoint = Find(settings, "endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  access.endpoint = TRY(UrlOf(endpoint, scheme));
  if (ssl && !(endpoint ? access.endpoint : "https://").starts_with(scheme)) {
    return Fail(ErrorKind::kInvalid, "{} is {}, so aws.s3.endpoint must begin with {}", ssl.name, ssl.value,
                scheme);
  }
  access.region = TRY(RegionOf(Find(settings, "region", {"AWS_REGION", "AWS_DEFAULT_REGION"})));

  if (endpoint) {
    const std::string_view host = HostOf(access.endpoint);
    // A store that somebody runs for themselves seldom has a DNS name for each bucket.
    access.is_path_style = host.contains(':') || !host.contains('.');
    access.may_use_proxy = !host.starts_with("127.") && !host.starts_with("[::1]") &&
                           host.substr(0, host.find(':')) != "localhost";
  }
  if (const Found style = Find(settings, "enable_path_style_access"))
    access.is_path_style = TRY(IsTrue(style));

  if (const Found timeout = Find(settings, "request_timeout_ms")) {
    int64_t millis = 0;
    const char* end = timeout.value.data() + timeout.value.size();
    if (std::from_chars(timeout.value.data(), end, millis).ptr != end || millis < 1000 ||
        millis > 3'600'000) {
      return Fail(ErrorKind::kInvalid, "{} must be a whole number from 1000 to 3600000", timeout.name);
    }
    access.timeout = std::chrono::milliseconds(millis);
  }
  return {};
}

Status UseKeys(const Found& id, const Found& secret, const Found& token, std::string_view both,
               Access& access) {
  if (!id || !secret) return Fail(ErrorKind::kInvalid, "{} must be set together", both);
  for (const Found* key : {&id, &secret, &token}) {
    if (std::ranges::any_of(key->value, [](unsigned char c) { return c < ' '; })) {
      return Fail(ErrorKind::kInvalid, "{} has a line break or another control character", key->name);
    }
  }
  access.key_source = KeySource::kGiven;
  access.access_key = id.value;
  access.secret_key = secret.value;
  access.session_token = token.value;
  return {};
}

// Whether the settings send requests somewhere that the environment would not.
bool NamesAnotherEndpoint(const BucketSettings& settings) {
  const auto differs = [&](std::string_view key, std::initializer_list<const char*> variables) {
    const Found named = Find(settings, key);
    return named &&
           UrlOf(named, "https://").value_or("") != UrlOf(FromVariables(variables), "https://").value_or("");
  };
  return differs("endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}) ||
         differs("sts.endpoint", {"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"});
}

Status ResolveKeys(const BucketSettings& settings, Access& access) {
  const Found id = Find(settings, "access_key");
  const Found secret = Find(settings, "secret_key");
  const Found token = Find(settings, "session_token");
  const bool has_keys = id || secret || token;
  const bool uses_instance = TRY(IsTrue(Find(settings, "use_instance_profile")));
  bool uses_default = TRY(IsTrue(Find(settings, "use_aws_sdk_default_behavior")));
  if (has_keys + uses_instance + uses_default > 1) {
    return Fail(ErrorKind::kInvalid,
                "choose one of aws.s3.access_key with aws.s3.secret_key, aws.s3.use_instance_profile and "
                "aws.s3.use_aws_sdk_default_behavior, and set the others to ''");
  }
  if (has_keys) return UseKeys(id, secret, token, "aws.s3.access_key and aws.s3.secret_key", access);
  if (!uses_instance && !uses_default && NamesAnotherEndpoint(settings)) {
    // The environment's keys are for its own store. With none given, requests go unsigned.
    access.key_source = KeySource::kGiven;
    return {};
  }
  // A location on the command line has no settings to say it in.
  uses_default =
      TRY(IsTrue(Find(settings, "use_aws_sdk_default_behavior", {"LECHWE_AWS_SDK_DEFAULT_BEHAVIOR"})));
  if (uses_instance || uses_default) {
    access.key_source = uses_instance ? KeySource::kInstanceProfile : KeySource::kSdkDefault;
    return {};
  }
  const Found exported_id = FromVariables({"AWS_ACCESS_KEY_ID"});
  const Found exported_secret = FromVariables({"AWS_SECRET_ACCESS_KEY"});
  if (!exported_id && !exported_secret) return {};
  return UseKeys(exported_id, exported_secret, FromVariables({"AWS_SESSION_TOKEN"}),
                 "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", access);
}

Status ResolveRole(const BucketSettings& settings, Access& access) {
  access.role_arn = Find(settings, "iam_role_arn").value;
  if (access.role_arn.empty()) {
    for (const char* key : {"external_id", "sts.endpoint", "sts.region"}) {
      if (const Found found = Find(settings, key)) {
        return Fail(ErrorKind::kInvalid, "{} needs aws.s3.iam_role_arn", found.name);
      }
    }
    return {};
  }
  access.external_id = Find(settings, "external_id").value;
  access.sts_endpoint =
      TRY(UrlOf(Find(settings, "sts.endpoint", {"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"}), "https://"));
  access.sts_region = TRY(RegionOf(Find(settings, "sts.region")));
  return {};
}

std::string FindCertificates() {
  if (const Found chosen = FromVariables({"AWS_CA_BUNDLE", "SSL_CERT_FILE"})) return chosen.value;
  for (const char* file : kSystemCertificates) {
    if (::access(file, R_OK) == 0) return file;
  }
  return "";
}

}  // namespace

bool WouldBeShortened(std::string_view key) {
  if (key.starts_with('/') || key.contains("//")) return true;
  return std::ranges::any_of(std::views::split(key, '/'), [](const auto& part) {
    return std::string_view(part) == "." || std::string_view(part) == "..";
  });
}

Result<Location> ParseLocation(std::string_view text) {
  constexpr std::string_view kScheme = "s3://";
  const std::string_view rest = text.substr(std::min(kScheme.size(), text.size()));
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (!text.starts_with(kScheme) || bucket.empty() || !IsMadeOf(bucket, "-._")) {
    // Some tools take keys in a URL.
    const bool may_hold_keys = text.contains('@') || text.contains('?');
    return Fail(ErrorKind::kInvalid, "{} is not a location like s3://bucket/prefix",
                may_hold_keys ? "a URL with a user, a password or a query" : std::format("'{}'", text));
  }
  std::string prefix(rest.substr(std::min(bucket.size() + 1, rest.size())));
  while (prefix.ends_with('/')) prefix.pop_back();
  if (WouldBeShortened(prefix)) {
    return Fail(ErrorKind::kInvalid, "the location '{}' must not have '//', '.' or '..' as a part", text);
  }
  if (!prefix.empty()) prefix += '/';
  return Location{.bucket = std::string(bucket), .prefix = std::move(prefix)};
}

Result<Access> ResolveAccess(const BucketSettings& settings) {
  TRY(CheckNames(settings));
  Access access{.certificates = FindCertificates()};
  TRY(ResolveEndpoint(settings, access));
  TRY(ResolveKeys(settings, access));
  TRY(ResolveRole(settings, access));
  return access;
}

}  // namespace lechwe::s3
