#include "store/cached_store.h"

#include "base/codec.h"
#include "base/simulated_environment.h"
#include "base/testing.h"
#include "store/disk_cache.h"
#include "store/remote_store.h"
#include "store/simulated_bucket.h"

namespace lechwe {
namespace {

std::string Sealed(std::string_view body) { return std::string(SealBody("TEST", body).view()); }

class CachedStoreTest : public testing::Test {
 protected:
  // How many requests it takes to read the object that was sealed with that body.
  uint64_t GetsFor(std::string_view name, std::string_view body) {
    const uint64_t before = bucket_->counts().gets;
    EXPECT_EQ(Must(store_->ReadSealed(name, ChecksumOfSealed(Sealed(body)))).view(), Sealed(body));
    return bucket_->counts().gets - before;
  }

  SimulatedEnvironment machine_{1};
  SimulatedCloud cloud_;
  const std::unique_ptr<Bucket> bucket_ = Must(cloud_.Opener()("s3://b/one", {}));
  const std::unique_ptr<DiskCache> cache_ = DiskCache::Open(machine_.get(), "cache", 1 << 20);
  const std::unique_ptr<CachedStore> store_ = CachedStore::Make(machine_.get(), *bucket_, cache_.get());
  RemoteStore& remote_ = *store_->remote();
};

TEST_F(CachedStoreTest, ACopyStandsOnlyForTheChecksumThatIsAskedFor) {
  Must(store_->Create("t/1.meta", Sealed("ours")));
  EXPECT_EQ(GetsFor("t/1.meta", "ours"), 0);
  cloud_.Put("s3://b/one/t/1.meta", Sealed("another writer's"));
  EXPECT_EQ(Must(store_->Read("t/1.meta")).view(), Sealed("another writer's"));
  EXPECT_EQ(GetsFor("t/1.meta", "another writer's"), 1);
  EXPECT_EQ(GetsFor("t/1.meta", "another writer's"), 0);

  Must(bucket_->Delete("t/1.meta"));
  Must(store_->Create("t/1.meta", Sealed("new")));
  EXPECT_EQ(GetsFor("t/1.meta", "new"), 0);
  EXPECT_THAT(store_->Create("t/1.meta", Sealed("refused")), FailsWith(ErrorKind::kAlreadyExists, "1.meta"));
  EXPECT_EQ(GetsFor("t/1.meta", "new"), 0);
}

TEST_F(CachedStoreTest, ForgetsAnObjectOrAFolderOfItsOwnBucketAlone) {
  const auto other_bucket = Must(cloud_.Opener()("s3://b/two", {}));
  const auto other = CachedStore::Make(machine_.get(), *other_bucket, cache_.get());
  Must(other->Create("t/a", Sealed("x")));
  for (const char* name : {"t/a", "t/ab", "u/a", "u2/a"}) Must(store_->Create(name, Sealed("x")));
  store_->Forget("t/a");
  store_->Forget("u/");
  EXPECT_EQ(GetsFor("t/a", "x"), 1);
  EXPECT_EQ(GetsFor("t/ab", "x"), 0);
  EXPECT_EQ(GetsFor("u/a", "x"), 1);
  EXPECT_EQ(GetsFor("u2/a", "x"), 0);
  Must(store_->DeleteFolder("t/"));
  EXPECT_FALSE(remote_.IsLocal("t/a", {0, 1}));
  EXPECT_TRUE(other->remote()->IsLocal("t/a", {0, 1}));
}

TEST_F(CachedStoreTest, AnUncachedTableKeepsOnlyItsIndexes) {
  store_->SetUncached({"t/"});
  const std::array<ObjectPart, 2> parts = {{{0, 4, Worth::kData}, {4, 5, Worth::kIndex}}};
  for (const char* name : {"t/a", "u/a"}) Must(store_->CreateInParts(name, "dataindex", parts));
  EXPECT_EQ(Must(remote_.StartFetch("t/a", parts[0])->Wait()).size(), 4);
  EXPECT_FALSE(remote_.IsLocal("t/a", parts[0]));
  EXPECT_TRUE(remote_.IsLocal("t/a", parts[1]));
  EXPECT_TRUE(remote_.IsLocal("u/a", parts[0]));
  EXPECT_THAT(remote_.CacheUsageFor("t/"), FailsWith(ErrorKind::kInvalid, "datacache.enable"));

  store_->SetUncached({});
  EXPECT_EQ(Must(remote_.Fetch("t/a", parts[0])).view(), "data");
  EXPECT_TRUE(remote_.IsLocal("t/a", parts[0]));
}

}  // namespace
}  // namespace lechwe
