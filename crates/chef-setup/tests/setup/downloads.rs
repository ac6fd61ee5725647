//! Fetching against a pinned hash, from files and from a loopback server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use chef_setup::download;

use crate::fixture::{Fixture, assert_error, contents};

/// Answers one request, and returns the URL to send it to.
fn serve_once(status: &'static str, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/toy.tar", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        write!(
            stream,
            "HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        )
        .unwrap();
        stream.write_all(&body).unwrap();
    });
    url
}

#[test]
fn the_first_intact_copy_wins_and_is_kept() {
    let fixture = Fixture::new();
    let archive = fs::read(fixture.path("toy.tar")).unwrap();
    let urls = [
        serve_once("404 Not Found", vec![]),
        serve_once("200 OK", b"damaged".to_vec()),
        serve_once("200 OK", archive.clone()),
    ];
    let destination = fixture.path("out/toy.tar");
    fixture.write("out/toy.tar", "stale");
    for urls in [&urls.each_ref().map(String::as_str)[..], &[]] {
        download(urls, &fixture.sha256, &destination, &mut |_| {}).unwrap();
        assert_eq!(fs::read(&destination).unwrap(), archive);
    }
}

#[test]
fn a_failed_download_lists_each_attempt() {
    let fixture = Fixture::new();
    let url = serve_once("404 Not Found", vec![]);
    let source = format!(
        "source = {{ archive = 'toy.tar', path = 'absent.tar', urls = ['{url}'], sha256 = '{}' }}",
        fixture.sha256
    );
    let result = fixture.build(&fixture.variant(&source).unwrap());
    assert_error(
        result,
        &[
            "cannot download toy.tar",
            "absent.tar: No such",
            &url,
            "404",
            "save it",
        ],
    );
    assert!(contents(&fixture.path("cache/downloads")).is_empty());
}

#[test]
fn a_wrong_hash_shows_both_and_builds_nothing() {
    let fixture = Fixture::new();
    fixture.write("toy.tar", "");
    let result = fixture.build(&fixture.find("toy.toml").unwrap());
    assert_error(
        result,
        &[
            "toy.tar has the wrong sha256",
            &fixture.sha256,
            "found e3b0c442",
        ],
    );
    assert!(contents(&fixture.path("cache/downloads")).is_empty());
    assert!(fixture.steps().is_empty());
}
