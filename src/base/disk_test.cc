#include "base/disk.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <set>

#include "base/posix_disk.h"
#include "base/simulated_disk.h"
#include "base/testing.h"

namespace lechwe {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

std::string Contents(Disk& disk, const Path& path) {
  const auto bytes = disk.ReadFile(path);
  return bytes ? std::string(bytes->view()) : "(absent)";
}

std::vector<std::string> Listing(Disk& disk, const Path& directory) {
  std::vector<std::string> lines;
  for (const DirectoryEntry& entry : Must(disk.List(directory))) {
    lines.push_back(entry.name + (entry.is_directory ? "/" : ":" + std::to_string(entry.size)));
  }
  return lines;
}

// The same tests run on the real disk and the simulated one, so that the simulation stays true.
class DiskTest : public ::testing::TestWithParam<std::string> {
 protected:
  DiskTest() {
    std::string pattern = ::testing::TempDir() + "lechwe_disk_XXXXXX";
    root = GetParam() == "real" ? mkdtemp(pattern.data()) : "simulated";
    Must(disk->MakeDirectories(root));
  }
  ~DiskTest() override { EXPECT_TRUE(disk->RemoveTree(root)); }

  std::unique_ptr<Disk> disk = GetParam() == "real" ? MakePosixDisk() : std::make_unique<SimulatedDisk>(1);
  Path root;
};

INSTANTIATE_TEST_SUITE_P(Both, DiskTest, ::testing::Values("real", "simulated"));

TEST_P(DiskTest, AppendsTruncatesAndReads) {
  Must(disk->WriteNewFile(root / "f", "abc"));
  const auto file = Must(disk->Open(root / "f", OpenMode::kAppend));
  Must(file->Append("defg"));
  Must(file->Truncate(5));
  Must(file->Append("!"));
  EXPECT_EQ(Must(file->Size()), 6);
  EXPECT_EQ(Must(file->Read(2, 100)).view(), "cde!");
  EXPECT_EQ(Must(file->Read(7, 1)).view(), "");
  EXPECT_THAT(Must(disk->Open(root / "f", OpenMode::kRead))->Append("x"), FailsWith(ErrorKind::kIo, "/f"));
  Must(disk->Remove(root / "f"));
  EXPECT_EQ(Must(file->Read(0, 3)).view(), "abc");
}

TEST_P(DiskTest, OverwritesAndAllocates) {
  Must(disk->WriteNewFile(root / "f", "abc"));
  const auto file = Must(disk->Open(root / "f", OpenMode::kOverwrite));
  Must(file->WriteAt(1, std::array<std::string_view, 3>{"X", "", "YZ"}));
  Must(file->Allocate(2, 4));
  EXPECT_EQ(Contents(*disk, root / "f"), std::string("aXYZ\0\0", 6));
  Must(file->WriteAt(0, std::vector<std::string_view>(5000, "m")));
  EXPECT_EQ(Contents(*disk, root / "f"), std::string(5000, 'm'));
}

TEST_P(DiskTest, ADirectoryIsSharedUntilTheLastSharerLeaves) {
  EXPECT_FALSE(Must(disk->IsShared(root)));
  auto first = Must(disk->Share(root));
  auto second = Must(disk->Share(root));
  first.reset();
  EXPECT_TRUE(Must(disk->IsShared(root)));
  second.reset();
  EXPECT_FALSE(Must(disk->IsShared(root)));
  EXPECT_THAT(disk->Share(root / "gone"), FailsWith(ErrorKind::kNotFound, "/gone"));
}

TEST_P(DiskTest, RenameReplacesAndLinkDoesNot) {
  Must(disk->WriteNewFile(root / "a", "1"));
  Must(disk->WriteNewFile(root / "b", "22"));
  EXPECT_THAT(disk->Link(root / "a", root / "b"), FailsWith(ErrorKind::kAlreadyExists, "/b"));
  Must(disk->Link(root / "b", root / "c"));
  Must(disk->Rename(root / "a", root / "b"));
  Must(disk->MakeDirectory(root / "d"));
  EXPECT_THAT(Listing(*disk, root), ElementsAre("b:1", "c:2", "d/"));
}

TEST_P(DiskTest, ErrorsNameThePath) {
  Must(disk->MakeDirectories(root / "d/"));
  Must(disk->WriteNewFile(root / "d/f", ""));
  EXPECT_THAT(disk->ReadFile(root / "gone"), FailsWith(ErrorKind::kNotFound, "/gone"));
  EXPECT_THAT(disk->List(root / "gone"), FailsWith(ErrorKind::kNotFound, "/gone"));
  EXPECT_THAT(disk->SyncDirectory(root / "gone"), FailsWith(ErrorKind::kNotFound, "/gone"));
  EXPECT_THAT(disk->Rename(root / "gone", root / "x"), FailsWith(ErrorKind::kNotFound, "/gone"));
  EXPECT_THAT(disk->WriteNewFile(root / "gone/f", ""), FailsWith(ErrorKind::kNotFound, "/gone/f"));
  EXPECT_THAT(disk->WriteNewFile(root / "d/f", ""), FailsWith(ErrorKind::kAlreadyExists, "/d/f"));
  EXPECT_THAT(disk->MakeDirectories(root / "d/f/g"), FailsWith(ErrorKind::kIo, "/d/f: Not a directory"));
  EXPECT_THAT(disk->ReadFile(root / "d"), FailsWith(ErrorKind::kIo, "/d: Is a directory"));
  EXPECT_THAT(disk->Remove(root / "d"), FailsWith(ErrorKind::kIo, "/d: Directory not empty"));
}

TEST_P(DiskTest, RemovesTreesAndWhatIsAbsent) {
  Must(disk->MakeDirectories(root / "a/b/c"));
  Must(disk->WriteNewFile(root / "a/b/f", "x"));
  Must(disk->RemoveTree(root / "a/"));
  Must(disk->RemoveTree(root / "a/b/c"));
  Must(disk->Remove(root / "a/b/f"));
  EXPECT_THAT(Listing(*disk, root), IsEmpty());
}

TEST_P(DiskTest, LockKeepsOutThisProcessToo) {
  auto lock = Must(disk->Lock(root / "lock"));
  EXPECT_THAT(disk->Lock(root / "lock"), FailsWith(ErrorKind::kBusy, "/lock is locked by "));
  EXPECT_THAT(disk->Lock(root / "lock"), FailsWith(ErrorKind::kBusy, "(pid "));
  lock.reset();
  EXPECT_TRUE(disk->Lock(root / "lock"));
}

class RealDiskTest : public DiskTest {};
INSTANTIATE_TEST_SUITE_P(Only, RealDiskTest, ::testing::Values("real"));

TEST_P(RealDiskTest, LockNamesItsHolderAndDiesWithIt) {
  const pid_t child = fork();
  if (child == 0) {
    const auto lock = disk->Lock(root / "lock");
    raise(SIGSTOP);
    _exit(0);
  }
  waitpid(child, nullptr, WUNTRACED);
  const auto refused = disk->Lock(root / "lock");
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message,
              ::testing::MatchesRegex(".*/lock is locked by base_test \\(pid " + std::to_string(child) +
                                      " on host .+\\) since [-0-9]{10} [:0-9]{8} UTC"));
  EXPECT_TRUE(disk->Lock(root / "lock"));
}

TEST_P(RealDiskTest, RemoveTreeDoesNotFollowLinks) {
  Must(disk->MakeDirectories(root / "kept"));
  Must(disk->MakeDirectories(root / "removed"));
  Must(disk->WriteNewFile(root / "kept/f", "x"));
  std::filesystem::create_directory_symlink(root / "kept", root / "removed/link");
  Must(disk->RemoveTree(root / "removed"));
  EXPECT_EQ(Contents(*disk, root / "kept/f"), "x");
}

// What a crash leaves of the file "f" over many seeds, if it held "ab" durably before `change`.
std::set<std::string> Outcomes(void (*change)(Disk&, File&)) {
  std::set<std::string> outcomes;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SimulatedDisk disk(seed);
    Must(disk.WriteNewFile("f", "ab"));
    Must(disk.SyncDirectory("."));
    change(disk, *Must(disk.Open("f", OpenMode::kAppend)));
    disk.Crash();
    outcomes.insert(Contents(disk, "f"));
  }
  return outcomes;
}

TEST(SimulatedDiskTest, CrashKeepsWhatIsSyncedAndMayUndoTheRest) {
  using std::string_literals::operator""s;
  EXPECT_THAT(Outcomes([](Disk&, File& file) { Must(file.Append("cd")); }),
              ElementsAre("ab", "ab\0"s, "ab\0\0"s, "ab\0d"s, "abc", "abc\0"s, "abcd"));
  EXPECT_THAT(
      Outcomes([](Disk&, File& file) { Must(file.Append("c").and_then([&] { return file.Sync(); })); }),
      ElementsAre("abc"));
  EXPECT_THAT(Outcomes([](Disk&, File& file) { Must(file.Truncate(1)); }), ElementsAre("a", "ab"));
  EXPECT_THAT(
      Outcomes([](Disk& disk, File&) {
        Must(Must(disk.Open("f", OpenMode::kOverwrite))->WriteAt(0, std::array<std::string_view, 1>{"XY"}));
      }),
      ElementsAre("XY", "Xb", "aY", "ab"));
  EXPECT_THAT(Outcomes([](Disk& disk, File&) { Must(disk.Remove("f")); }), ElementsAre("(absent)", "ab"));
  EXPECT_THAT(Outcomes([](Disk& disk, File&) {
                Must(Must(disk.Open("g", OpenMode::kCreate))->Append("new"));
                Must(disk.Rename("g", "f"));
              }),
              IsSupersetOf({"", "ab", "new"}));
}

TEST(SimulatedDiskTest, FailsWhenToldAndKillEndsFilesAndLocks) {
  SimulatedDisk disk(1);
  auto lock = Must(disk.Lock("lock"));
  const auto file = Must(disk.Open("f", OpenMode::kCreate));
  disk.FailOneAfter(1);
  EXPECT_TRUE(file->Append("x"));
  EXPECT_FALSE(disk.has_failed());
  EXPECT_FALSE(file->Sync());
  EXPECT_TRUE(disk.has_failed());
  EXPECT_TRUE(file->Size());
  disk.FailAllAfter(0);
  EXPECT_FALSE(disk.List("."));
  EXPECT_FALSE(disk.List("."));
  EXPECT_EQ(disk.operations(), 7);
  EXPECT_EQ(disk.syncs(), 0);

  disk.Kill();
  EXPECT_FALSE(file->Size());
  EXPECT_EQ(Contents(disk, "f"), "x");
  const auto successor = Must(disk.Lock("lock"));
  lock.reset();
  EXPECT_THAT(disk.Lock("lock"), FailsWith(ErrorKind::kBusy, "lock"));
}

TEST(SimulatedDiskTest, AFullDiskRefusesOnlyWhatNeedsRoom) {
  SimulatedDisk disk(1);
  Must(disk.WriteNewFile("f", "ab"));
  disk.FillAfter(2);
  const auto file = Must(disk.Open("f", OpenMode::kOverwrite));
  Must(file->Allocate(2, 2));
  Must(file->WriteAt(2, std::array<std::string_view, 1>{"cd"}));
  EXPECT_FALSE(disk.has_failed());
  EXPECT_THAT(file->Allocate(4, 1), FailsWith(ErrorKind::kIo, "f: No space left"));
  EXPECT_THAT(disk.WriteNewFile("g", "x"), FailsWith(ErrorKind::kIo, "g: No space left"));
  EXPECT_TRUE(disk.has_failed());
  disk.GiveRoom();
  EXPECT_TRUE(disk.WriteNewFile("g", "x"));
}

TEST(SimulatedDiskTest, InterruptedTreeChangesAreDurableOnceRepeated) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SimulatedDisk disk(seed);
    const auto interrupt_and_repeat = [&](Status (Disk::*change)(const Path&), const Path& path) {
      disk.FailAllAfter(seed % 8);
      std::ignore = (disk.*change)(path);
      disk.Kill();
      Must((disk.*change)(path));
      disk.Crash();
    };
    interrupt_and_repeat(&Disk::MakeDirectories, "a/b/c");
    ASSERT_THAT(Listing(disk, "a/b"), ElementsAre("c/"));
    interrupt_and_repeat(&Disk::RemoveTree, "a/b");
    ASSERT_THAT(Listing(disk, "a"), IsEmpty());
  }
}

}  // namespace
}  // namespace lechwe
