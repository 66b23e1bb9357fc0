//! No acknowledged answer is lost, whatever happens next.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, thread};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::served::{Served, eventually, named, post};

fn class_of(object: usize) -> &'static str {
    ["even", "odd"][object % 2]
}

fn answer_on_page(url: &str, object: usize) -> Result<Value, String> {
    post(
        &format!("{url}api/answer"),
        &named(object, class_of(object)),
    )
}

fn answer_by_command(sandbox: &Sandbox, objects: &[usize]) -> Command {
    let rows: String = objects
        .iter()
        .map(|&n| format!("o{n},{}\n", class_of(n)))
        .collect();
    sandbox.write("answers.csv", format!("id,label\n{rows}"));
    let mut command = sandbox.command("answer p.al answers.csv");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Checks the file and the `acknowledged` answers, and gives all labels.
fn assert_kept(sandbox: &Sandbox, acknowledged: &[usize]) -> BTreeMap<String, String> {
    let labels = sandbox.labels();
    for &object in acknowledged {
        assert_eq!(
            labels.get(&format!("o{object}")).map(|it| &**it),
            Some(class_of(object))
        );
    }
    let file = rusqlite::Connection::open(sandbox.path("p.al")).unwrap();
    let verdict: String = file
        .pragma_query_value(None, "integrity_check", |row| row.get(0))
        .unwrap();
    assert_eq!(verdict, "ok");
    labels
}

/// The first 50 rounds kill a command. The other 75 kill a command and a server that are both
/// writing.
#[test]
fn two_hundred_kills_lose_nothing() {
    const SPAN: usize = 16;
    let sandbox = Sandbox::with_project(125 * SPAN);
    // Kills fall anywhere within twice the time that a command takes on this computer.
    let start = Instant::now();
    assert!(
        answer_by_command(&sandbox, &[SPAN - 1])
            .status()
            .unwrap()
            .success()
    );
    let window = 2 * start.elapsed();

    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut acknowledged = vec![SPAN - 1];
    let rounds = (0..125 * SPAN).step_by(SPAN);
    for first in rounds.clone() {
        let served = (first >= 50 * SPAN).then(|| sandbox.serve());
        let page = served.as_ref().map(|served| {
            let url = served.url.clone();
            let is_saved = move |&object: &usize| answer_on_page(&url, object).is_ok();
            thread::spawn(move || {
                (first + 2..first + SPAN)
                    .take_while(is_saved)
                    .collect::<Vec<_>>()
            })
        });
        let mut command = answer_by_command(&sandbox, &[first, first + 1])
            .spawn()
            .unwrap();
        thread::sleep(window.mul_f64(rng.random()));
        command.kill().unwrap();
        drop(served);
        if command.wait().unwrap().success() {
            acknowledged.extend([first, first + 1]);
        }
        acknowledged.extend(page.into_iter().flat_map(|page| page.join().unwrap()));
    }
    let labels = assert_kept(&sandbox, &acknowledged);
    println!(
        "{} answers acknowledged, and {} on the disk",
        acknowledged.len(),
        labels.len()
    );
    for first in rounds {
        let has = |object| labels.contains_key(&format!("o{object}"));
        assert_eq!(
            has(first),
            has(first + 1),
            "a sheet is taken whole or not at all"
        );
    }
}

/// Runs `script` with `al` as its `$0`.
#[cfg(unix)]
fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_al")]);
    command.current_dir(sandbox.path(""));
    command
}

fn assert_is_one_file(sandbox: &Sandbox) {
    for suffix in ["journal", "wal", "shm"] {
        assert!(!sandbox.path(&format!("p.al-{suffix}")).exists());
    }
    // These bytes of the header are 2 in a file that needs a write-ahead log even to be read.
    assert_eq!(fs::read(sandbox.path("p.al")).unwrap()[18..20], [1, 1]);
}

#[test]
fn the_file_alone_has_every_answer_while_it_is_served_and_after_a_kill() {
    let sandbox = Sandbox::with_project(20);
    let served = sandbox.serve();
    answer_on_page(&served.url, 3).unwrap();
    assert_is_one_file(&sandbox);
    drop(served);
    let elsewhere = Sandbox::new();
    for name in ["p.al", "pool.csv"] {
        fs::rename(sandbox.path(name), elsewhere.path(name)).unwrap();
    }
    assert_kept(&elsewhere, &[3]);
}

#[cfg(unix)]
#[test]
fn a_copy_that_is_renamed_over_a_served_project_gets_every_answer() {
    let sandbox = Sandbox::with_project(60);
    let served = sandbox.serve();
    let answer = |objects: std::ops::Range<_>| {
        objects.for_each(|object| drop(answer_on_page(&served.url, object).unwrap()));
    };
    let copy = |name| fs::copy(sandbox.path("p.al"), sandbox.path(name)).unwrap();
    let put_back = |name| fs::rename(sandbox.path(name), sandbox.path("p.al")).unwrap();
    answer(0..5);
    _ = (copy("first"), copy("second"));
    put_back("first");
    answer(5..50);
    assert_kept(&sandbox, &Vec::from_iter(0..50));

    put_back("second");
    eventually("the answers", || {
        (sandbox.labels().len() == 50).then_some(())
    });
}

#[test]
fn a_new_project_takes_nothing_from_a_killed_one_of_its_name() {
    let sandbox = Sandbox::with_project(20);
    answer_on_page(&sandbox.serve().url, 3).unwrap();
    fs::remove_file(sandbox.path("p.al")).unwrap();
    assert_eq!(
        sandbox.json("init pool.csv --project p.al")["n_labelled"],
        0
    );
}

#[cfg(unix)]
#[test]
fn an_answer_to_a_deleted_project_is_not_acknowledged() {
    let sandbox = Sandbox::with_project(20);
    let served = sandbox.serve();
    answer_on_page(&served.url, 3).unwrap();
    fs::remove_file(sandbox.path("p.al")).unwrap();
    let refusal = answer_on_page(&served.url, 4).unwrap_err();
    assert!(refusal.contains("moved or deleted"), "{refusal}");
}

#[cfg(unix)]
#[test]
fn after_ctrl_c_the_project_is_one_file() {
    let sandbox = Sandbox::with_project(20);
    let mut served = sandbox.serve();
    answer_on_page(&served.url, 3).unwrap();
    served.process.signal("INT");
    assert!(served.process.0.wait().unwrap().success());
    assert_is_one_file(&sandbox);
    assert_kept(&sandbox, &[3]);
}

#[test]
fn two_tabs_and_the_command_line_work_at_once() {
    let sandbox = Sandbox::with_project(300);
    let served = sandbox.serve();
    let url = &served.url;
    thread::scope(|scope| {
        for tab in [0..100, 100..200] {
            scope.spawn(move || {
                for object in tab {
                    answer_on_page(url, object).unwrap();
                    post(&format!("{url}api/batch"), &json!({ "size": 5 })).unwrap();
                }
            });
        }
        for object in 200..220 {
            assert!(
                answer_by_command(&sandbox, &[object])
                    .status()
                    .unwrap()
                    .success()
            );
        }
    });
    let all: Vec<_> = (0..220).collect();
    assert_eq!(assert_kept(&sandbox, &all).len(), 220);
    let look = post(&format!("{url}api/look"), &json!({ "objects": [] })).unwrap();
    assert_eq!(look["summary"]["n_labelled"], 220);
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn an_answer_that_does_not_fit_is_refused_and_the_rest_are_kept() {
    let sandbox = Sandbox::with_project(2000);
    let n_blocks = fs::metadata(sandbox.path("p.al")).unwrap().len() / 512 + 8;
    let script = format!("trap '' XFSZ; ulimit -f {n_blocks}; exec \"$0\" label p.al --port 0");
    let served = Served::start(shell(&sandbox, &script));
    let is_saved = |&object: &usize| answer_on_page(&served.url, object).is_ok();
    let acknowledged: Vec<_> = (0..999).take_while(is_saved).collect();

    assert!(!acknowledged.is_empty());

    let refusal = answer_on_page(&served.url, 999).unwrap_err();
    assert!(
        refusal.contains("disk") && refusal.contains("nothing was changed"),
        "{refusal}"
    );
    let look = post(
        &format!("{}api/look", served.url),
        &json!({ "objects": [] }),
    )
    .unwrap();
    assert_eq!(look["summary"]["n_labelled"], acknowledged.len());
    assert_eq!(
        assert_kept(&sandbox, &acknowledged).len(),
        acknowledged.len()
    );
}
