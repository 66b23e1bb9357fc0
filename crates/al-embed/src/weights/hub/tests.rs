use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use super::*;

/// The digest of "abc" is the first example of FIPS 180-2.
const ABC: Release = Release {
    repository: "owner/name",
    commit: "c0ffee",
    n_bytes: 3,
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
};
const CACHED: &str = "models--owner--name/snapshots/c0ffee/model.safetensors";

const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc";
const CUT_AFTER_A: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na";
const CUT_AFTER_B: &str = "HTTP/1.1 206 Partial Content\r\nContent-Length: 2\r\n\r\nb";
const LAST_BYTE: &str = "HTTP/1.1 206 Partial Content\r\nContent-Length: 1\r\n\r\nc";
const HANG_UP: &str = "";
const SILENCE: &str = "silence";

fn status(code: u16, headers: &str) -> String {
    format!("HTTP/1.1 {code} No\r\n{headers}Connection: close\r\nContent-Length: 0\r\n\r\n")
}

/// A server on the loopback that gives each connection the next response, and hangs up.
struct Server {
    address: String,
    requests: Receiver<String>,
}

impl Server {
    fn new(responses: &[&str]) -> Self {
        Self::with_greeting(responses, |_| ())
    }

    fn with_greeting(responses: &[&str], greet: fn(&mut TcpStream)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let responses: Vec<_> = responses.iter().map(|text| text.to_string()).collect();
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for response in responses {
                let (mut stream, _) = listener.accept().unwrap();
                greet(&mut stream);
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.by_ref().take_while(|line| !line.is_empty());
                _ = sender.send(Vec::from_iter(head).join("\n").to_lowercase());
                match response.as_str() {
                    SILENCE => lines.for_each(drop),
                    response => (&stream).write_all(response.as_bytes()).unwrap(),
                }
            }
        });
        Self { address, requests }
    }

    fn hub(&self, cache: &Path) -> Hub {
        Hub {
            endpoint: format!("http://{}/", self.address),
            cache: Some(cache.into()),
            token: None,
            proxy: None,
            offline: false,
            patience: Duration::from_secs(60),
            first_pause: Duration::ZERO,
        }
    }

    /// The value of a header in each request so far, or `-`.
    fn seen(&self, header: &str) -> Vec<String> {
        let value = |request: String| {
            let value = request.lines().find_map(|line| line.strip_prefix(header));
            value.unwrap_or("-").to_owned()
        };
        self.requests.try_iter().map(value).collect()
    }
}

/// Downloads into a new cache, with a hub that `change` has changed.
fn get(server: &Server, change: impl FnOnce(&mut Hub)) -> Result<Vec<u8>, String> {
    let cache = tempfile::tempdir().unwrap();
    let mut hub = server.hub(cache.path());
    change(&mut hub);
    let outcome = hub.get(&ABC, &|_| ());
    let n_left = fs::read_dir(cache.path()).unwrap().count();
    assert_eq!(n_left, usize::from(outcome.is_ok()));
    outcome
}

#[test]
fn weights_are_downloaded_once_and_again_if_damaged() {
    let cache = tempfile::tempdir().unwrap();
    let server = Server::new(&[WHOLE; 2]);
    let hub = server.hub(cache.path());
    for expected in [3, 0] {
        let received = Cell::new(0);
        let bytes = hub.get(&ABC, &|download| received.set(download.done_bytes));
        assert_eq!((bytes.unwrap(), received.get()), (b"abc".into(), expected));
    }
    fs::write(cache.path().join(CACHED), "ab").unwrap();
    assert_eq!(hub.get(&ABC, &|_| ()).unwrap(), b"abc");
    assert_eq!(fs::read(cache.path().join(CACHED)).unwrap(), b"abc");
    let path = "/owner/name/resolve/c0ffee/model.safetensors http/1.1";
    assert_eq!(server.seen("get "), [path; 2]);
}

#[test]
fn a_busy_or_silent_server_is_asked_again() {
    let [slow_down, broken, busy] = [429, 500, 503].map(|code| status(code, ""));
    let server = Server::new(&[&slow_down, &broken, HANG_UP, &busy, SILENCE, WHOLE]);
    let impatient = |hub: &mut Hub| hub.patience = Duration::from_secs(2);
    assert_eq!(get(&server, impatient).unwrap(), b"abc");
}

#[test]
fn the_pause_that_a_server_asks_for_is_noted() {
    let server = Server::new(&[&status(429, "Retry-After: 7\r\n")]);
    let hub = server.hub(Path::new("unused"));
    let outcome = hub.fetch_rest(&hub.agent(), &hub.endpoint, &mut Vec::new(), 3, &|_| ());
    assert_eq!(
        outcome.unwrap_err().retry_after,
        Some(Duration::from_secs(7))
    );
}

#[test]
fn a_cut_download_goes_on_where_it_stopped() {
    let without_length = "HTTP/1.1 200 OK\r\n\r\na";
    for first in [CUT_AFTER_A, without_length] {
        let server = Server::new(&[first, &status(502, ""), CUT_AFTER_B, LAST_BYTE]);
        assert_eq!(get(&server, |_| ()).unwrap(), b"abc");
        assert_eq!(server.seen("range: bytes="), ["-", "1-", "1-", "2-"]);
    }
}

#[test]
fn a_mirror_that_cannot_resume_starts_again_but_not_for_ever() {
    let server = Server::new(&[CUT_AFTER_A, WHOLE]);
    assert_eq!(get(&server, |_| ()).unwrap(), b"abc");
    let server = Server::new(&[CUT_AFTER_A; 20]);
    assert!(get(&server, |_| ()).is_err());
    assert_eq!(server.seen("get ").len(), 6);
}

#[test]
fn a_failed_download_names_its_cause() {
    let other_file = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nno";
    for (response, cause, n_requests) in [
        (&*status(404, ""), "404", 1),
        (&status(401, ""), "HF_TOKEN", 1),
        (&status(503, ""), "503", 6),
        (other_file, "not the weights", 1),
    ] {
        let server = Server::new(&[response; 20]);
        let message = get(&server, |_| ()).unwrap_err();
        assert!(message.contains(cause), "{message}");
        assert_eq!(server.seen("get ").len(), n_requests);
    }
}

#[test]
fn a_redirect_keeps_the_range_and_drops_the_token() {
    let files = Server::new(&[CUT_AFTER_A, CUT_AFTER_B, LAST_BYTE, WHOLE]);
    let redirect = status(302, &format!("Location: http://{}/file\r\n", files.address));
    let server = Server::new(&[&*redirect; 4]);
    let signed_in = |hub: &mut Hub| hub.token = Some("made-up\n".to_owned());
    assert_eq!(get(&server, signed_in).unwrap(), b"abc");
    assert_eq!(files.seen("range: bytes="), ["-", "1-", "2-"]);
    assert_eq!(get(&server, signed_in).unwrap(), b"abc");
    assert_eq!(server.seen("authorization: "), ["bearer made-up"; 4]);
    assert_eq!(files.seen("authorization: "), ["-"]);
}

#[test]
fn a_socks_proxy_is_not_bypassed() {
    // The exchange of RFC 1928, for an IPv4 address and no password.
    let proxy = Server::with_greeting(&[WHOLE], |stream| {
        let mut hello = [0; 2];
        stream.read_exact(&mut hello).unwrap();
        stream.read_exact(&mut vec![0; hello[1].into()]).unwrap();
        stream.write_all(&[5, 0]).unwrap();
        stream.read_exact(&mut [0; 10]).unwrap();
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    });
    let server = Server::new(&[&status(403, "")]);
    let address = format!("socks5://{}", proxy.address);
    let behind_proxy = |hub: &mut Hub| hub.proxy = Some(Proxy::new(&address).unwrap());
    assert_eq!(get(&server, behind_proxy).unwrap(), b"abc");
    assert_eq!(proxy.seen("host: "), [&*server.address]);
}

#[test]
fn nothing_is_downloaded_offline() {
    let message = get(&Server::new(&[WHOLE]), |hub| hub.offline = true).unwrap_err();
    assert!(message.contains("HF_HUB_OFFLINE"));
}
