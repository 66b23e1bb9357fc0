//! How the environment steers the download of the network's weights. No test leaves the loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use crate::sandbox::Sandbox;

/// The address of a server that gives its first client to `serve`, and what that returns.
fn server<T: Send + 'static>(serve: fn(TcpStream) -> T) -> (String, Receiver<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        // The client is kept waiting until the result is there.
        let _open = stream.try_clone().unwrap();
        sender.send(serve(stream))
    });
    (address, receiver)
}

/// The error of a run that needs the weights, with no variables but these.
fn failure(sandbox: &Sandbox, variables: &[(&str, &str)]) -> String {
    sandbox.copy("flowcam-demo/Tripos", "in");
    let mut command = sandbox.command("features in -o t.csv");
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("HF_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    command.env_remove("AL_DINOV2_DIR");
    command.env("HF_HOME", sandbox.path("hub"));
    let output = command.envs(variables.iter().copied()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_token_goes_to_the_hub_and_into_no_message() {
    let (hub, request) = server(|mut stream| {
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 401 No\r\n\r\n").unwrap();
        head.join("\n")
    });
    let hub = format!("http://{hub}");
    let variables = [("HF_ENDPOINT", &*hub), ("HF_TOKEN", "made-up")];
    let message = failure(&Sandbox::new(), &variables);
    assert!(message.contains("HF_TOKEN") && !message.contains("made-up"));
    assert!(request.recv().unwrap().contains("Bearer made-up"));
}

#[test]
fn a_socks_proxy_that_refuses_is_not_bypassed() {
    let (hub, direct) = server(drop);
    let (proxy, version) = server(|mut stream| {
        let mut hello = [0; 2];
        stream.read_exact(&mut hello).unwrap();
        stream.read_exact(&mut vec![0; hello[1].into()]).unwrap();
        // No way of signing in is acceptable (RFC 1928).
        stream.write_all(&[5, 0xff]).unwrap();
        hello[0]
    });
    let (hub, proxy) = (format!("http://{hub}"), format!("socks5h://{proxy}"));
    let variables = [("HF_ENDPOINT", &*hub), ("ALL_PROXY", &proxy)];
    failure(&Sandbox::new(), &variables);
    assert!(direct.try_recv().is_err());
    assert_eq!(version.recv(), Ok(5));
}

#[cfg(unix)]
#[test]
fn a_tilde_is_the_home_folder() {
    let sandbox = Sandbox::new();
    let home = sandbox.path("home").display().to_string();
    for variable in ["HF_HOME", "HF_HUB_CACHE", "AL_DINOV2_DIR"] {
        let offline = ("HF_HUB_OFFLINE", "1");
        let message = failure(&sandbox, &[("HOME", &home), (variable, "~/hf"), offline]);
        assert!(message.contains(&format!("{home}/hf/")), "{message}");
    }
}
