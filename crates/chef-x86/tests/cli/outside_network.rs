//! `--sym-recv`: clients and servers with no real network, in the engine and in replay.

use crate::outside::{binary, bytes, explore, script};
use crate::support::Sandbox;
use std::io::ErrorKind;
use std::net::TcpListener;

fn assert_receives(sandbox: &Sandbox, guest: &[String], args: &[&str]) {
    let out = args.join("-");
    sandbox.write("packet", "no");
    let options = [&["--sym-recv", "packet", "--"], args].concat();
    explore(sandbox, &out, guest, &options)
        .expect(1)
        .says("Exhausted");
    let (tests, findings) = (sandbox.tests(&out), sandbox.findings(&out));
    assert_eq!((tests.len(), findings.len()), (3, 1), "{tests:?}");
    assert_eq!(bytes(&tests[0], "recv"), b"no");
    assert_eq!(bytes(&findings[0], "recv"), b"ok");
    let ends_well = |test: &serde_json::Value| test["outcome"]["status"].as_i64().unwrap_or(0) == 0;
    assert!(tests.iter().all(ends_well), "{tests:?}");
    std::fs::remove_file(sandbox.path("packet")).unwrap();
    sandbox.assert_replays(&out, &["--timeout", "60"]);
}

#[test]
fn a_binary_receives_as_client_and_server_over_tcp_and_udp() {
    let sandbox = Sandbox::new();
    let guest = binary(&sandbox, "sockets", &["-static"]);
    for role in ["client", "server"] {
        for protocol in ["tcp", "udp"] {
            assert_receives(&sandbox, &guest, &[role, protocol]);
        }
    }
}

#[test]
fn a_python_program_receives_as_client_and_server() {
    let sandbox = Sandbox::new();
    for way in ["client", "datagram", "server", "threads"] {
        assert_receives(&sandbox, &script("network.py"), &[way]);
    }
}

#[test]
fn a_real_listener_is_never_reached() {
    let (sandbox, listener) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    let source = format!("import socket\nsocket.socket().connect(('127.0.0.1', {port}))\n");
    sandbox.write("call.py", source);
    sandbox.write("packet", "a");
    let guest = ["--interp", "python-symbex", "--script", "call.py"].map(String::from);
    explore(&sandbox, "served", &guest, &["--sym-recv", "packet"]).expect(0);
    explore(&sandbox, "denied", &guest, &["--auto"])
        .expect(1)
        .says("PermissionError");
    for out in ["served", "denied"] {
        sandbox.assert_replays(out, &[]);
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_slow_client_runs_on_and_a_slow_server_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("packet", "a");
    let guest = ["--interp", "python-symbex", "--script", "slow.py"].map(String::from);
    let roles = [
        ("client", "create_connection(('::1', 4242))", 1, "KeyError"),
        (
            "server",
            "create_server(('127.0.0.1', 0)).accept()",
            0,
            "client still connected",
        ),
    ];
    for (out, opening, status, remark) in roles {
        let rest = "select.poll().poll(2000)";
        let source = format!("import select, socket\nkept = socket.{opening}\n{rest}\n{{}}[1]\n");
        sandbox.write("slow.py", source);
        let ran = explore(&sandbox, out, &guest, &["--sym-recv", "packet"]);
        ran.expect(status).says(remark);
        sandbox.assert_replays(out, &[]);
    }
}
