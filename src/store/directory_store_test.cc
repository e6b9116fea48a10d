#include "store/directory_store.h"

#include "base/simulated_disk.h"
#include "base/testing.h"

namespace lechwe {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> Names(ObjectStore& store, std::string_view folder) {
  std::vector<std::string> names;
  for (const ObjectInfo& object : Must(store.List(folder))) names.push_back(object.name);
  return names;
}

class DirectoryStoreTest : public ::testing::Test {
 protected:
  SimulatedDisk disk{1};
  DirectoryStore store{disk, "db/store"};
};

TEST_F(DirectoryStoreTest, ObjectsAreImmutable) {
  Must(store.Create("a/b.dat", "hello"));
  EXPECT_THAT(store.Create("a/b.dat", "other"), FailsWith(ErrorKind::kAlreadyExists, "db/store/a/b.dat"));
  EXPECT_EQ(Must(store.Read("a/b.dat")).view(), "hello");
  EXPECT_EQ(Must(store.List("a/")).at(0).size, 5);
  EXPECT_EQ(store.Locate("a/b.dat"), "db/store/a/b.dat");
  Must(store.Delete("a/b.dat"));
  Must(store.Delete("a/b.dat"));
  EXPECT_THAT(store.Read("a/b.dat"), FailsWith(ErrorKind::kNotFound, "a/b.dat"));
  EXPECT_THAT(Must(disk.List("db/store/.staging")), IsEmpty());
}

TEST_F(DirectoryStoreTest, OnlySoManyObjectsStayOpen) {
  Must(store.Create("x.dat", "hello"));
  std::vector<std::unique_ptr<OpenObject>> kept;
  while (kept.size() < DirectoryStore::kMaxKeptFiles) {
    ASSERT_TRUE(kept.emplace_back(Must(store.Open("x.dat")))->MayBeKept());
  }
  EXPECT_FALSE(Must(store.Open("x.dat"))->MayBeKept());
  kept.pop_back();
  EXPECT_TRUE(Must(store.Open("x.dat"))->MayBeKept());
}

TEST_F(DirectoryStoreTest, RangesAreExact) {
  Must(store.Create("x.dat", "hello"));
  EXPECT_EQ(Must(store.ReadRange("x.dat", 1, 4)).view(), "ello");
  EXPECT_EQ(Must(store.ReadRange("x.dat", 5, 0)).view(), "");
  EXPECT_THAT(store.ReadRange("x.dat", 1, 5), FailsWith(ErrorKind::kCorrupt, "x.dat is cut short"));
  EXPECT_THAT(store.ReadRange("x.dat", 2, UINT64_MAX), FailsWith(ErrorKind::kCorrupt, "x.dat"));
  EXPECT_THAT(store.ReadRange("y.dat", 0, 1), FailsWith(ErrorKind::kNotFound, "y.dat"));
}

TEST_F(DirectoryStoreTest, ListsAndDeletesFolders) {
  EXPECT_THAT(Names(store, ""), IsEmpty());
  EXPECT_THAT(Must(disk.List(".")), IsEmpty());
  for (const char* name : {"a/b/1", "a/2", "a.x", "ab/3"}) Must(store.Create(name, ""));
  EXPECT_THAT(Names(store, ""), ElementsAre("a.x", "a/2", "a/b/1", "ab/3"));
  EXPECT_THAT(Names(store, "a/"), ElementsAre("a/2", "a/b/1"));
  Must(store.DeleteFolder("a/"));
  Must(store.Create("a/b/4", ""));
  disk.Crash();
  EXPECT_THAT(Names(store, ""), ElementsAre("a.x", "a/b/4", "ab/3"));
}

TEST_F(DirectoryStoreTest, RefusesNamesThatLeaveTheStore) {
  for (const std::string name : {"", "/a", "a/", "a//b", "../a", "a/../b", ".staging/0"}) {
    EXPECT_THAT(store.Create(name, "x"), FailsWith(ErrorKind::kInvalid, "'" + name + "'"));
    EXPECT_THAT(store.DeleteFolder(name + "/"), FailsWith(ErrorKind::kInvalid, "'" + name + "'"));
  }
  EXPECT_THAT(store.DeleteFolder(""), FailsWith(ErrorKind::kInvalid, "must end in '/'"));
  EXPECT_THAT(store.List("a"), FailsWith(ErrorKind::kInvalid, "must end in '/'"));
}

TEST_F(DirectoryStoreTest, AnObjectCostsTwoSyncs) {
  Must(store.Create("a/b/1", "x"));
  const uint64_t before = disk.syncs();
  Must(store.Create("a/b/2", "x"));
  EXPECT_EQ(disk.syncs() - before, 2);
}

TEST(DirectoryStoreCrashTest, ObjectsAreWholeOrAbsentAtEveryCrashPoint) {
  const std::vector<std::string> names = {"a/b/1", "a/b/2", "c/3", "d"};
  for (uint64_t seed = 0; seed < 20; ++seed) {
    for (uint64_t point = 0;; ++point) {
      SCOPED_TRACE(std::format("seed {}, point {}", seed, point));
      SimulatedDisk disk((seed * 1000) + point);
      disk.FailAllAfter(point);
      size_t stored = 0;
      for (DirectoryStore store(disk, "db/store"); stored < names.size(); ++stored) {
        const Status created = store.Create(names[stored], names[stored]);
        if (created) continue;
        ASSERT_THAT(created, FailsWith(ErrorKind::kIo, names[stored]));
        break;
      }
      if (!disk.has_failed()) break;
      seed % 2 == 0 ? disk.Crash() : disk.Kill();

      // Whether a name is new or taken, the object must be durable afterwards.
      DirectoryStore store(disk, "db/store");
      for (size_t i = 0; i < names.size(); ++i) {
        const Status created = store.Create(names[i], names[i]);
        if (i < stored || !created) {
          ASSERT_THAT(created, FailsWith(ErrorKind::kAlreadyExists, names[i]));
        }
      }
      ASSERT_THAT(Must(disk.List("db/store/.staging")), IsEmpty());
      disk.Crash();
      ASSERT_EQ(Names(store, ""), names);
      for (const std::string& name : names) ASSERT_EQ(Must(store.Read(name)).view(), name);
    }
  }
}

}  // namespace
}  // namespace lechwe
