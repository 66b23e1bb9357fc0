//! No acknowledged answer is lost, whatever happens next.

use std::thread;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::*;

fn class_of(object: usize) -> &'static str {
    ["even", "odd"][object % 2]
}

fn answer_on_page(url: &str, object: usize) -> Result<Value, String> {
    post(
        &format!("{url}api/answer"),
        &json!({ "answers": [[object, { "name": class_of(object) }]] }),
    )
}

fn answer_by_command(folder: &Folder, objects: &[usize]) -> Command {
    let rows: String = objects
        .iter()
        .map(|&n| format!("o{n},{}\n", class_of(n)))
        .collect();
    folder.write("answers.csv", &format!("id,label\n{rows}"));
    let mut command = folder.command(AL, &["answer", "p.al", "answers.csv"]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Checks the file and the `acknowledged` answers, and gives all labels.
fn assert_kept(folder: &Folder, acknowledged: &[usize]) -> BTreeMap<String, String> {
    let labels = folder.labels();
    for &object in acknowledged {
        assert_eq!(
            labels.get(&format!("o{object}")).map(|it| &**it),
            Some(class_of(object))
        );
    }
    let file = rusqlite::Connection::open(folder.path("p.al")).unwrap();
    let verdict: String = file
        .pragma_query_value(None, "integrity_check", |row| row.get(0))
        .unwrap();
    assert_eq!(verdict, "ok");
    labels
}

/// The first 50 rounds kill a command. The other 75 kill a command and a server that are both
/// writing, which they do with another kind of journal.
#[test]
fn two_hundred_kills_lose_nothing() {
    const SPAN: usize = 16;
    let folder = Folder::with_project(125 * SPAN);
    // Kills fall anywhere within twice the time that a command takes on this computer.
    let start = Instant::now();
    assert!(
        answer_by_command(&folder, &[SPAN - 1])
            .status()
            .unwrap()
            .success()
    );
    let window = 2 * start.elapsed();

    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut acknowledged = vec![SPAN - 1];
    let rounds = (0..125 * SPAN).step_by(SPAN);
    for first in rounds.clone() {
        let served = (first >= 50 * SPAN).then(|| folder.serve());
        let page = served.as_ref().map(|served| {
            let url = served.url.clone();
            let is_saved = move |&object: &usize| answer_on_page(&url, object).is_ok();
            thread::spawn(move || {
                (first + 2..first + SPAN)
                    .take_while(is_saved)
                    .collect::<Vec<_>>()
            })
        });
        let mut command = answer_by_command(&folder, &[first, first + 1])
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
    let labels = assert_kept(&folder, &acknowledged);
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

#[cfg(unix)]
#[test]
fn after_ctrl_c_the_project_is_one_file() {
    let folder = Folder::with_project(20);
    let mut served = folder.serve();
    answer_on_page(&served.url, 3).unwrap();
    let process = &mut served.process.0;
    let interrupt = format!("kill -INT {}", process.id());
    assert!(
        folder
            .command("sh", &["-c", &interrupt])
            .status()
            .unwrap()
            .success()
    );
    assert!(process.wait().unwrap().success());
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    assert_kept(&folder, &[3]);
}

#[test]
fn two_tabs_and_the_command_line_work_at_once() {
    let folder = Folder::with_project(300);
    let served = folder.serve();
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
                answer_by_command(&folder, &[object])
                    .status()
                    .unwrap()
                    .success()
            );
        }
    });
    let all: Vec<_> = (0..220).collect();
    assert_eq!(assert_kept(&folder, &all).len(), 220);
    let look = post(&format!("{url}api/look"), &json!({ "objects": [] })).unwrap();
    assert_eq!(look["summary"]["n_labelled"], 220);
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn an_answer_that_does_not_fit_is_refused_and_the_rest_are_kept() {
    let folder = Folder::with_project(2000);
    let n_blocks = fs::metadata(folder.path("p.al")).unwrap().len() / 512 + 8;
    let script = format!("trap '' XFSZ; ulimit -f {n_blocks}; exec \"$0\" label p.al --port 0");
    let served = Served::start(folder.command("sh", &["-c", &script, AL]));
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
        assert_kept(&folder, &acknowledged).len(),
        acknowledged.len()
    );
}
