#pragma once

#include <cstddef>
#include <cstdint>

// One member of a Raft group, with its log in memory. It has no threads, clock or network of its own.
// raft_shim.rs implements this.
extern "C" {

struct RaftNode;

// `bytes` are valid only during the call. No exception may leave it.
using RaftCallback = void(void* context, uint64_t number, const char* bytes, size_t size) noexcept;

// The group's members are numbered from 1. The node campaigns after `election_ticks` without a leader, which
// must be from 10 to 19.
RaftNode* raft_node_new(uint64_t id, uint64_t members, size_t election_ticks);
void raft_node_free(RaftNode* node);

void raft_node_tick(RaftNode* node);
bool raft_node_is_leader(const RaftNode* node);

// False if the node refuses the message or the entry.
bool raft_node_step(RaftNode* node, const char* message, size_t size);
bool raft_node_propose(RaftNode* node, const char* entry, size_t size);

// Stores what is new, then passes each message to `send` with its recipient, and each newly committed entry
// to `apply` with its index.
void raft_node_drain(RaftNode* node, void* context, RaftCallback* send, RaftCallback* apply);
}
