//! The C interface that raft_shim.h declares and documents.

use std::ffi::c_void;
use std::slice;

use protobuf::Message as _;
use raft::prelude::{Config, Entry, Message, RawNode};
use raft::{StateRole, storage::MemStorage};

pub struct RaftNode {
    raw: RawNode<MemStorage>,
    election_ticks: usize,
}

type RaftCallback = extern "C" fn(context: *mut c_void, number: u64, bytes: *const u8, size: usize);

#[unsafe(no_mangle)]
extern "C" fn raft_node_new(id: u64, members: u64, election_ticks: usize) -> Box<RaftNode> {
    let config = Config {
        id,
        election_tick: 10,
        heartbeat_tick: 1,
        pre_vote: true,
        check_quorum: true,
        ..Config::default()
    };
    let storage = MemStorage::new_with_conf_state((1..=members, []));
    let logger = slog::Logger::root(slog::Discard, slog::o!());
    let raw = RawNode::new(&config, storage, &logger).expect("the configuration is valid");
    Box::new(RaftNode {
        raw,
        election_ticks,
    })
}

#[unsafe(no_mangle)]
extern "C" fn raft_node_free(_node: Box<RaftNode>) {}

#[unsafe(no_mangle)]
extern "C" fn raft_node_tick(node: &mut RaftNode) {
    // The crate draws this from a generator of its own at each change of role. Ours makes runs repeat.
    node.raw
        .raft
        .set_randomized_election_timeout(node.election_ticks);
    node.raw.tick();
}

#[unsafe(no_mangle)]
extern "C" fn raft_node_is_leader(node: &RaftNode) -> bool {
    node.raw.raft.state == StateRole::Leader
}

#[unsafe(no_mangle)]
unsafe extern "C" fn raft_node_step(node: &mut RaftNode, message: *const u8, size: usize) -> bool {
    let bytes = unsafe { slice::from_raw_parts(message, size) };
    Message::parse_from_bytes(bytes).is_ok_and(|message| node.raw.step(message).is_ok())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn raft_node_propose(node: &mut RaftNode, entry: *const u8, size: usize) -> bool {
    let bytes = unsafe { slice::from_raw_parts(entry, size) };
    node.raw.propose(Vec::new(), bytes.to_vec()).is_ok()
}

#[unsafe(no_mangle)]
extern "C" fn raft_node_drain(
    node: &mut RaftNode,
    context: *mut c_void,
    send: RaftCallback,
    apply: RaftCallback,
) {
    let send_all = |messages: Vec<Message>| {
        for message in messages {
            let bytes = message.write_to_bytes().expect("a message can be encoded");
            send(context, message.to, bytes.as_ptr(), bytes.len());
        }
    };
    // A new leader commits an empty entry, which is not ours to apply.
    let apply_all = |entries: Vec<Entry>| {
        for entry in entries.iter().filter(|entry| !entry.data.is_empty()) {
            apply(context, entry.index, entry.data.as_ptr(), entry.data.len());
        }
    };
    while node.raw.has_ready() {
        let mut ready = node.raw.ready();
        send_all(ready.take_messages());
        node.raw
            .store()
            .wl()
            .append(ready.entries())
            .expect("memory does not fail");
        if let Some(state) = ready.hs() {
            node.raw.store().wl().set_hardstate(state.clone());
        }
        send_all(ready.take_persisted_messages());
        apply_all(ready.take_committed_entries());
        let mut rest = node.raw.advance(ready);
        send_all(rest.take_messages());
        apply_all(rest.take_committed_entries());
        node.raw.advance_apply();
    }
}
