#include "base/simulated_disk.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <set>

#include "base/seeded_random.h"

namespace lechwe {
namespace {

struct Node;
using Names = std::map<std::string, std::shared_ptr<Node>>;

// A file or a directory: as it is now, and as it was when last synced.
struct Node {
  bool is_directory = false;

  // A file's synced contents are the first `synced_size` of `bytes`, then `truncated`, with what has been
  // `overwritten` put back.
  std::string bytes;
  size_t synced_size = 0;
  std::string truncated;
  std::vector<std::pair<size_t, std::string>> overwritten;  // Offsets and old bytes, oldest first.
  uint64_t locked_by = 0;                                   // The lock is held if this is the living process.
  std::multiset<uint64_t> shared_by;                        // Likewise.

  Names names;
  Names synced_names;

  void Sync() {
    synced_size = bytes.size();
    truncated.clear();
    overwritten.clear();
    synced_names = names;
  }
};

// A name in a directory. The name need not exist.
struct Place {
  Node* directory;
  std::string name;

  std::shared_ptr<Node> node() const {
    const auto found = directory->names.find(name);
    return found == directory->names.end() ? nullptr : found->second;
  }
  std::shared_ptr<Node> Create(bool is_directory) const {
    return directory->names[name] = std::make_shared<Node>(Node{.is_directory = is_directory});
  }
};

std::unexpected<Error> Missing(const Path& path) {
  return Fail(ErrorKind::kNotFound, "{}: No such file or directory", path.native());
}

std::unexpected<Error> Taken(const Path& path) {
  return Fail(ErrorKind::kAlreadyExists, "{}: File exists", path.native());
}

std::unexpected<Error> Refused(const Path& path, std::string_view reason) {
  return Fail(ErrorKind::kIo, "{}: {}", path.native(), reason);
}

void CrashEnd(Node& file, Random& random) {
  if (!file.truncated.empty() && random.Next() % 2 == 0) {
    file.bytes.replace(file.synced_size, std::string::npos, file.truncated);
    return;
  }
  const auto unsynced_position = [&] {
    return file.synced_size + (random.Next() % (file.bytes.size() - file.synced_size + 1));
  };
  if (random.Next() % 2 == 0) file.bytes.resize(unsynced_position());
  if (random.Next() % 2 == 0) {
    const auto [begin, end] = std::minmax({unsynced_position(), unsynced_position()});
    std::fill_n(file.bytes.data() + begin, end - begin, '\0');
  }
}

void CrashOverwrites(Node& file, Random& random) {
  for (const auto& [offset, old] : std::views::reverse(file.overwritten)) {
    const auto position = [&](size_t usual) {
      return random.Next() % 2 == 0 ? usual : random.Next() % old.size();
    };
    if (random.Next() % 2 == 0) continue;
    const auto [begin, end] = std::minmax({position(0), position(old.size())});
    for (size_t i = begin; i < end && offset + i < file.bytes.size(); ++i) file.bytes[offset + i] = old[i];
  }
}

void CrashTree(Node& node, Random& random) {
  if (!node.is_directory) {
    CrashEnd(node, random);
    CrashOverwrites(node, random);
  }
  Names all = node.names;
  all.insert(node.synced_names.begin(), node.synced_names.end());
  for (const auto& [name, unused] : all) {
    std::shared_ptr<Node> survivor = (random.Next() % 2 == 0 ? node.names : node.synced_names)[name];
    if (survivor) {
      CrashTree(*survivor, random);
      node.names[name] = std::move(survivor);
    } else {
      node.names.erase(name);
    }
  }
  node.Sync();
}

}  // namespace

struct SimulatedDisk::State {
  using Guard = std::unique_lock<std::mutex>;

  explicit State(uint64_t seed) : random(seed) { Place{.directory = &top, .name = "/"}.Create(true); }

  // Counts an operation, and fails it if that is the plan.
  Status Count(const Path& path) {
    const uint64_t number = operations++;
    if (!fail_at || number < *fail_at || (number > *fail_at && !keep_failing)) return {};
    has_failed = true;
    return Refused(path, "simulated disk failure");
  }

  // For an operation that has been counted, and needs more space.
  Status TakeRoom(const Path& path) {
    if (!full_after || operations <= *full_after) return {};
    has_failed = true;
    return Refused(path, "No space left on device");
  }

  Result<Guard> Begin(const Path& path) {
    Guard guard(mutex);
    TRY(Count(path));
    return guard;
  }

  void PlanFailure(uint64_t after, bool lasting) {
    const Guard guard(mutex);
    fail_at = operations + after;
    keep_failing = lasting;
    has_failed = false;
  }

  Result<Place> Locate(const Path& path) {
    Place place{.directory = &top, .name = "/"};
    // Walking a Path would take most of a simulation's time.
    const std::string text =
        path.native().contains("..") ? ("/" / path).lexically_normal().native() : path.native();
    for (const auto letters : std::views::split(text, '/')) {
      const std::string_view part(letters);
      if (part.empty() || part == ".") continue;
      Node* const directory = place.node().get();
      if (directory == nullptr) return Missing(path);
      if (!directory->is_directory) return Refused(path, "Not a directory");
      place = {.directory = directory, .name = std::string(part)};
    }
    return place;
  }

  Result<std::shared_ptr<Node>> Find(const Path& path, bool is_directory) {
    std::shared_ptr<Node> node = TRY(Locate(path)).node();
    if (!node) return Missing(path);
    if (node->is_directory == is_directory) return node;
    return Refused(path, is_directory ? "Not a directory" : "Is a directory");
  }

  Node& FileToDamage(const Path& path) {
    const auto file = Find(path, /*is_directory=*/false);
    CHECK(file.has_value());
    return **file;
  }

  std::mutex mutex;  // Guards the rest, and every Node.
  SeededRandom random;
  Node top;  // Holds the root directory under the name "/".
  uint64_t process = 1;
  uint64_t operations = 0;
  uint64_t syncs = 0;
  std::optional<uint64_t> fail_at;
  std::optional<uint64_t> full_after;
  bool keep_failing = false;
  bool has_failed = false;
};

class SimulatedDisk::OpenFile final : public File {
 public:
  OpenFile(std::shared_ptr<State> state, std::shared_ptr<Node> node, Path path, OpenMode mode)
      : state_(std::move(state)), node_(std::move(node)), path_(std::move(path)), mode_(mode) {}

  Status Append(std::string_view bytes) override {
    const auto guard = TRY(Enter(/*writes=*/true));
    CHECK(mode_ != OpenMode::kOverwrite);
    return Write(node_->bytes.size(), bytes);
  }

  Status WriteAt(uint64_t offset, std::span<const std::string_view> parts) override {
    const auto guard = TRY(Enter(/*writes=*/true));
    CHECK(mode_ == OpenMode::kOverwrite);
    std::string bytes;
    for (const std::string_view part : parts) bytes += part;
    return Write(offset, bytes);
  }

  Status Allocate(uint64_t offset, uint64_t size) override {
    const auto guard = TRY(Enter(/*writes=*/true));
    TRY(state_->Count(path_));
    if (offset + size <= node_->bytes.size()) return {};
    TRY(state_->TakeRoom(path_));
    node_->bytes.resize(offset + size);
    return {};
  }

  Status Truncate(uint64_t size) override {
    const auto guard = TRY(Enter(/*writes=*/true));
    TRY(state_->Count(path_));
    if (size < node_->synced_size) {
      node_->truncated.insert(0, node_->bytes, size, node_->synced_size - size);
      node_->synced_size = size;
    }
    node_->bytes.resize(size);
    return {};
  }

  Status Sync() override {
    const auto guard = TRY(Enter(/*writes=*/false));
    TRY(state_->Count(path_));
    node_->Sync();
    ++state_->syncs;
    return {};
  }

  Result<Buffer> Read(uint64_t offset, uint64_t size) override {
    const auto guard = TRY(Enter(/*writes=*/false));
    TRY(state_->Count(path_));
    const std::string_view bytes = node_->bytes;
    return Buffer(bytes.substr(std::min(offset, bytes.size()), size));
  }

  Result<uint64_t> Size() override {
    const auto guard = TRY(Enter(/*writes=*/false));
    TRY(state_->Count(path_));
    return node_->bytes.size();
  }

 private:
  Status Write(size_t offset, std::string_view bytes) {
    std::string& contents = node_->bytes;
    Status allowed = state_->Count(path_);
    if (allowed && offset + bytes.size() > contents.size()) allowed = state_->TakeRoom(path_);
    if (!allowed && !bytes.empty()) bytes = bytes.substr(0, state_->random.Next() % bytes.size());
    if (bytes.empty()) return allowed;
    if (offset < node_->synced_size) {
      node_->overwritten.emplace_back(
          offset, contents.substr(offset, std::min(bytes.size(), node_->synced_size - offset)));
    }
    contents.resize(std::max(contents.size(), offset + bytes.size()));
    contents.replace(offset, bytes.size(), bytes);
    return allowed;
  }

  Result<State::Guard> Enter(bool writes) {
    State::Guard guard(state_->mutex);
    if (process_ != state_->process) return Refused(path_, "the process that opened it has died");
    if (writes && mode_ == OpenMode::kRead) return Refused(path_, "it is open for reading");
    return guard;
  }

  const std::shared_ptr<State> state_;
  const std::shared_ptr<Node> node_;
  const Path path_;
  const OpenMode mode_;
  const uint64_t process_ = state_->process;
};

class SimulatedDisk::HeldLock final : public FileLock {
 public:
  HeldLock(std::shared_ptr<State> state, std::shared_ptr<Node> node)
      : state_(std::move(state)), node_(std::move(node)) {
    node_->locked_by = process_;
  }
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() override {
    const State::Guard guard(state_->mutex);
    if (node_->locked_by == process_) node_->locked_by = 0;
  }

 private:
  const std::shared_ptr<State> state_;
  const std::shared_ptr<Node> node_;
  const uint64_t process_ = state_->process;
};

class SimulatedDisk::HeldShare final : public FileLock {
 public:
  HeldShare(std::shared_ptr<State> state, std::shared_ptr<Node> node)
      : state_(std::move(state)), node_(std::move(node)), entry_(node_->shared_by.insert(state_->process)) {}
  HeldShare(const HeldShare&) = delete;
  HeldShare& operator=(const HeldShare&) = delete;
  ~HeldShare() override {
    const State::Guard guard(state_->mutex);
    node_->shared_by.erase(entry_);
  }

 private:
  const std::shared_ptr<State> state_;
  const std::shared_ptr<Node> node_;
  const std::multiset<uint64_t>::iterator entry_;
};

SimulatedDisk::SimulatedDisk(uint64_t seed) : state_(std::make_shared<State>(seed)) {}

SimulatedDisk::~SimulatedDisk() = default;

Result<std::unique_ptr<File>> SimulatedDisk::Open(const Path& path, OpenMode mode) {
  const auto guard = TRY(state_->Begin(path));
  if (mode == OpenMode::kCreate || mode == OpenMode::kCreatePrivate) {
    const Place place = TRY(state_->Locate(path));
    if (place.node()) return Taken(path);
    TRY(state_->TakeRoom(path));
    place.Create(/*is_directory=*/false);
  }
  auto node = TRY(state_->Find(path, /*is_directory=*/false));
  return std::make_unique<OpenFile>(state_, std::move(node), path, mode);
}

Status SimulatedDisk::Rename(const Path& from, const Path& to) {
  const auto guard = TRY(state_->Begin(from));
  const auto node = TRY(state_->Find(from, /*is_directory=*/false));
  const Place source = TRY(state_->Locate(from));
  const Place target = TRY(state_->Locate(to));
  if (target.node() && target.node()->is_directory) return Refused(to, "Is a directory");
  source.directory->names.erase(source.name);
  target.directory->names[target.name] = node;
  return {};
}

Status SimulatedDisk::Link(const Path& from, const Path& to) {
  const auto guard = TRY(state_->Begin(to));
  const auto node = TRY(state_->Find(from, /*is_directory=*/false));
  const Place target = TRY(state_->Locate(to));
  if (target.node()) return Taken(to);
  TRY(state_->TakeRoom(to));
  target.directory->names[target.name] = node;
  return {};
}

Status SimulatedDisk::Remove(const Path& path) {
  const auto guard = TRY(state_->Begin(path));
  auto located = state_->Locate(path);
  if (!located && located.error().kind == ErrorKind::kNotFound) return {};
  const Place place = TRY(std::move(located));
  if (place.node() && !place.node()->names.empty()) return Refused(path, "Directory not empty");
  place.directory->names.erase(place.name);
  return {};
}

Result<std::vector<DirectoryEntry>> SimulatedDisk::List(const Path& directory) {
  const auto guard = TRY(state_->Begin(directory));
  const auto parent = TRY(state_->Find(directory, /*is_directory=*/true));
  std::vector<DirectoryEntry> entries;
  for (const auto& [name, node] : parent->names) {
    entries.push_back({.name = name, .is_directory = node->is_directory, .size = node->bytes.size()});
  }
  return entries;
}

Status SimulatedDisk::MakeDirectory(const Path& directory) {
  const auto guard = TRY(state_->Begin(directory));
  const Place place = TRY(state_->Locate(directory));
  if (!place.node()) {
    TRY(state_->TakeRoom(directory));
    place.Create(/*is_directory=*/true);
  }
  if (!place.node()->is_directory) return Refused(directory, "Not a directory");
  return {};
}

Status SimulatedDisk::SyncDirectory(const Path& directory) {
  const auto guard = TRY(state_->Begin(directory));
  TRY(state_->Find(directory, /*is_directory=*/true))->Sync();
  ++state_->syncs;
  return {};
}

Result<std::unique_ptr<FileLock>> SimulatedDisk::Lock(const Path& path) {
  const auto guard = TRY(state_->Begin(path));
  const Place place = TRY(state_->Locate(path));
  auto node = place.node() ? place.node() : place.Create(/*is_directory=*/false);
  if (node->locked_by == state_->process) {
    return Fail(ErrorKind::kBusy, "{} is locked by a simulated process (pid {})", path.native(),
                node->locked_by);
  }
  return std::make_unique<HeldLock>(state_, std::move(node));
}

Result<std::unique_ptr<FileLock>> SimulatedDisk::Share(const Path& directory) {
  const auto guard = TRY(state_->Begin(directory));
  auto node = TRY(state_->Find(directory, /*is_directory=*/true));
  return std::make_unique<HeldShare>(state_, std::move(node));
}

Result<bool> SimulatedDisk::IsShared(const Path& directory) {
  const auto guard = TRY(state_->Begin(directory));
  return TRY(state_->Find(directory, /*is_directory=*/true))->shared_by.contains(state_->process);
}

uint64_t SimulatedDisk::operations() const {
  const State::Guard guard(state_->mutex);
  return state_->operations;
}

uint64_t SimulatedDisk::syncs() const {
  const State::Guard guard(state_->mutex);
  return state_->syncs;
}

void SimulatedDisk::FailAllAfter(uint64_t count) { state_->PlanFailure(count, /*lasting=*/true); }

void SimulatedDisk::FailOneAfter(uint64_t count) { state_->PlanFailure(count, /*lasting=*/false); }

void SimulatedDisk::FillAfter(uint64_t count) {
  const State::Guard guard(state_->mutex);
  state_->full_after = state_->operations + count;
  state_->has_failed = false;
}

void SimulatedDisk::GiveRoom() {
  const State::Guard guard(state_->mutex);
  state_->full_after.reset();
}

bool SimulatedDisk::has_failed() const {
  const State::Guard guard(state_->mutex);
  return state_->has_failed;
}

void SimulatedDisk::Kill() {
  const State::Guard guard(state_->mutex);
  ++state_->process;
  state_->fail_at.reset();
}

void SimulatedDisk::Crash() {
  Kill();
  const State::Guard guard(state_->mutex);
  CrashTree(*state_->top.names["/"], state_->random);
}

void SimulatedDisk::FlipByte(const Path& path, uint64_t offset) {
  const State::Guard guard(state_->mutex);
  Node& file = state_->FileToDamage(path);
  CHECK(offset < file.bytes.size());
  file.bytes[offset] = static_cast<char>(~file.bytes[offset]);
}

void SimulatedDisk::CutFile(const Path& path, uint64_t size) {
  const State::Guard guard(state_->mutex);
  Node& file = state_->FileToDamage(path);
  CHECK(size <= file.bytes.size());
  file.bytes.resize(size);
  file.synced_size = std::min(file.synced_size, size);
  file.truncated.clear();
}

}  // namespace lechwe
