// Proves that the `raft` crate builds with the pinned toolchain, links into a C++ program and works there.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "raft_shim.h"

namespace {

using ::testing::ElementsAre;

// Three nodes on a simulated network, all in one thread.
class Group {
 public:
  Group() {
    for (uint64_t id = 1; id <= 3; ++id) {
      members_[id].group = this;
      members_[id].node.reset(raft_node_new(id, 3, 7 + (3 * id)));
    }
  }

  void Run(int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      for (auto& [id, member] : members_) {
        raft_node_tick(member.node.get());
        Drain(member);
      }
      for (; !network_.empty(); network_.pop_front()) {
        const auto& [to, message] = network_.front();
        EXPECT_TRUE(raft_node_step(to->node.get(), message.data(), message.size()));
        Drain(*to);
      }
    }
  }

  bool Propose(uint64_t id, const std::string& entry) {
    return raft_node_propose(members_.at(id).node.get(), entry.data(), entry.size());
  }

  void SetConnected(uint64_t id, bool connected) { members_.at(id).connected = connected; }

  std::vector<uint64_t> Leaders() const {
    std::vector<uint64_t> leaders;
    for (const auto& [id, member] : members_) {
      if (raft_node_is_leader(member.node.get())) leaders.push_back(id);
    }
    return leaders;
  }

  const std::vector<std::string>& Applied(uint64_t id) const { return members_.at(id).applied; }

 private:
  struct Member {
    Group* group = nullptr;
    std::unique_ptr<RaftNode, void (*)(RaftNode*)> node{nullptr, raft_node_free};
    bool connected = true;
    std::vector<std::string> applied;
  };

  static void Drain(Member& member) { raft_node_drain(member.node.get(), &member, Send, Apply); }

  static void Send(void* context, uint64_t recipient, const char* bytes, size_t size) noexcept {
    const Member& from = *static_cast<Member*>(context);
    Member& to = from.group->members_.at(recipient);
    if (from.connected && to.connected) from.group->network_.emplace_back(&to, std::string(bytes, size));
  }

  static void Apply(void* context, uint64_t /*index*/, const char* bytes, size_t size) noexcept {
    static_cast<Member*>(context)->applied.emplace_back(bytes, size);
  }

  std::map<uint64_t, Member> members_;
  std::deque<std::pair<Member*, std::string>> network_;
};

TEST(RaftLinkTest, ElectsALeaderAndReplicates) {
  Group group;
  EXPECT_FALSE(group.Propose(1, "too early"));
  group.Run(20);
  ASSERT_THAT(group.Leaders(), ElementsAre(1));
  EXPECT_TRUE(group.Propose(1, "from the leader"));
  EXPECT_TRUE(group.Propose(3, "from a follower"));
  group.Run(2);
  for (const uint64_t id : {1, 2, 3}) {
    EXPECT_THAT(group.Applied(id), ElementsAre("from the leader", "from a follower"));
  }
}

TEST(RaftLinkTest, ACutOffLeaderCommitsNothingAndCatchesUp) {
  Group group;
  group.Run(20);
  EXPECT_TRUE(group.Propose(1, "before"));
  group.Run(2);

  group.SetConnected(1, false);
  EXPECT_TRUE(group.Propose(1, "without a majority"));
  group.Run(40);
  ASSERT_THAT(group.Leaders(), ElementsAre(2));
  EXPECT_TRUE(group.Propose(2, "after"));
  group.Run(2);
  EXPECT_THAT(group.Applied(1), ElementsAre("before"));

  group.SetConnected(1, true);
  group.Run(5);
  for (const uint64_t id : {1, 2, 3}) EXPECT_THAT(group.Applied(id), ElementsAre("before", "after"));
}

}  // namespace
