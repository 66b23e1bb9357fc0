//! What sub-folders mean, to every command and through `al features`.

use serde_json::json;

use crate::cases::case;
use crate::sandbox::{Sandbox, column};

/// A folder `in` with two images in each of `folders`.
fn with_folders(folders: &[&str]) -> Sandbox {
    let sandbox = case("same-image-two-classes");
    let mut images = ["disc", "rod"]
        .into_iter()
        .flat_map(|class| (0..10).map(move |at| format!("data/{class}/{at}.png")));
    for (folder, name) in folders.iter().flat_map(|it| [(it, "a"), (it, "b")]) {
        let image = std::fs::read(sandbox.path(&images.next().unwrap())).unwrap();
        sandbox.write(&format!("in/{folder}/{name}.png"), image);
    }
    sandbox
}

/// The classes that training finds and the labels that a pool starts with, which must be the same
/// for the folder and for its table.
fn meaning(folders: &[&str], option: &str) -> (String, usize) {
    let sandbox = with_folders(folders);
    sandbox.al(&format!("features in --features sipper {option} -o t.csv"));
    let [of_folder, of_table] =
        [format!("in --features sipper {option}"), "t.csv".into()].map(|data| {
            let trained = sandbox
                .command(&format!("train {data} --c 1 --gamma 1 --a 1 -o m --json"))
                .output()
                .unwrap();
            let trained =
                serde_json::from_slice(&trained.stdout).unwrap_or(json!({ "classes": [] }));
            let classes: Vec<String> = serde_json::from_value(trained["classes"].clone()).unwrap();
            let n_labelled = sandbox.json(&format!("init {data}"))["n_labelled"].as_u64();
            (classes.join(" "), n_labelled.unwrap() as usize)
        });
    assert_eq!(of_folder, of_table, "{folders:?} {option}");
    of_folder
}

#[test]
fn sub_folders_mean_the_same_before_and_after_measuring() {
    let in_stations = ["st1/egg", "st1/worm", "st2/egg", "st2/worm"];
    for (folders, option, classes, n_labelled) in [
        (&["egg", "worm"][..], "", "egg worm", 0),
        (&["egg", "worm"], "--label folder", "egg worm", 4),
        (&["egg", "worm"], "--sample folder", "", 0),
        (&["egg", "worm", "."], "", "egg worm", 4),
        (&["egg", "worm", "unlabelled"], "", "egg worm", 4),
        (&["all/egg", "all/worm"], "", "egg worm", 0),
        (
            &["Training/egg", "Training/worm", "Test/egg", "Test"],
            "",
            "egg worm",
            6,
        ),
        (&["station1", "station2", "."], "", "", 0),
        (&["2024-05-01", "2024-06-01"], "", "", 0),
        (
            &["station1", "station2"],
            "--label folder",
            "station1 station2",
            4,
        ),
        (&in_stations, "", "egg worm", 8),
        (&["egg/st1", "egg/st2", "worm/st1"], "", "egg worm", 0),
    ] {
        assert_eq!(
            meaning(folders, option),
            (classes.into(), n_labelled),
            "{folders:?} {option}"
        );
    }
}

#[test]
fn stations_are_reported_and_written_as_samples() {
    let sandbox = with_folders(&["station1", "station2"]);
    let (_, notes) = sandbox.run("features in --features sipper -o t.csv", 0);
    assert!(
        notes.contains("`station1` are taken as samples") && notes.contains("--label folder"),
        "{notes}"
    );
    let table = sandbox.read("t.csv");
    assert_eq!(
        [&column(&table, "sample")[3], &column(&table, "label")[3]],
        ["station2", ""]
    );
    sandbox.refuses(
        "train in --features sipper -o m",
        &["samples", "--label folder"],
    );
    let trained = sandbox.json("train t.csv --label folder -o m");
    assert_eq!(trained["classes"], json!(["station1", "station2"]));
}

#[test]
fn the_classes_are_below_train_and_val() {
    let trained = case("split-folders").json("train data --features shape -o m");
    assert_eq!(
        (&trained["classes"], &trained["n_rows"]),
        (&json!(["disc", "rod"]), &json!(20))
    );
}

#[test]
fn an_unpacked_export_of_images_alone_is_no_plain_folder() {
    let sandbox = with_folders(&["s1", "s2"]);
    for sample in ["s1", "s2"] {
        let header =
            "object_id\timg_file_name\tobject_annotation_status\tobject_annotation_category";
        let rows = format!("{sample}x\ta.png\tvalidated\tegg\n{sample}y\tb.png\tvalidated\tworm\n");
        sandbox.write(
            &format!("in/{sample}/ecotaxa_{sample}.tsv"),
            format!("{header}\n{rows}"),
        );
    }
    sandbox.copy(
        "../crates/al-cli/tests/cases/split-folders/data/val/rod/7.png",
        "in/stray.png",
    );
    let (_, notes) = sandbox.run("train in --features sipper -o m", 0);
    assert!(
        notes.contains("that no table names: `stray.png`"),
        "{notes}"
    );
    sandbox.al("predict m in -o p.csv");
    assert_eq!(
        column(&sandbox.read("p.csv"), "id"),
        ["s1x", "s1y", "s2x", "s2y"]
    );
    sandbox.al("features in --features sipper -o t.csv");
    assert_eq!(
        column(&sandbox.read("t.csv"), "sample"),
        ["s1", "s1", "s2", "s2"]
    );
}
