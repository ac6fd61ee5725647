//! The imitated network's name server, for which every host is 127.0.0.1.

/// The files that send libc here, one query at a time, for a name that `/etc/hosts` lacks.
pub const FILES: [(&str, &str); 2] = [
    ("/etc/nsswitch.conf", "hosts: files dns\n"),
    (
        "/etc/resolv.conf",
        "nameserver 127.0.0.153\noptions single-request\n",
    ),
];
pub const LONGEST_QUERY: usize = 512;
/// The start of its `sockaddr_in`.
pub(super) const ADDRESS: [u8; 8] = [libc::AF_INET as u8, 0, 0, 53, 127, 0, 0, 153];

const HEADER_BYTES: usize = 12;
/// The type and the class of a question for an IPv4 address.
const WANTS_IPV4: [u8; 4] = [0, 1, 0, 1];
/// A pointer to the question's name, those two, a lifetime of 60 s, and four bytes of address.
const RECORD: [u8; 16] = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1];

/// The reply to a DNS query with one question, and nothing after it.
pub fn answer(query: &[u8]) -> Vec<u8> {
    let mut reply = query.to_vec();
    reply.resize(reply.len().max(HEADER_BYTES), 0);
    // It is a reply, and recursion is wanted and available.
    reply[2..4].copy_from_slice(&[0x81, 0x80]);
    if query.ends_with(&WANTS_IPV4) {
        reply[7] = 1;
        reply.extend(RECORD);
    }
    reply
}
