//! Made-up inputs, modelled on real files, that could give a wrong result with no warning.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, rows};

/// A sandbox with the files of one folder of `tests/cases`.
pub fn case(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&format!("../crates/al-cli/tests/cases/{name}"), ".");
    sandbox
}

fn accuracy(trained: &Value) -> f64 {
    trained["cross_validation"]["accuracy"].as_f64().unwrap()
}

fn features(trained: &Value) -> Vec<&str> {
    let columns = trained["columns"].as_array().unwrap().iter();
    let used = columns.filter(|it| it["role"] == "number" || it["role"] == "category");
    used.map(|it| it["name"].as_str().unwrap()).collect()
}

/// The share of `file`'s rows whose last cell is what the model `m` predicts.
fn score(sandbox: &Sandbox, file: &str) -> f64 {
    sandbox.al(&format!("predict m {file} -o p.csv"));
    let (text, predicted) = (
        sandbox.read(file),
        column(&sandbox.read("p.csv"), "prediction"),
    );
    let truth = text
        .lines()
        .skip(1)
        .map(|line| line.rsplit([',', '\t']).next().unwrap());
    truth
        .zip(&predicted)
        .filter(|(truth, class)| truth == class)
        .count() as f64
        / predicted.len() as f64
}

#[test]
fn a_scans_name_and_positions_are_neither_features_nor_the_class() {
    let sandbox = case("zooprocess-scan-leak");
    for option in ["--label Ident", ""] {
        let trained = sandbox.json(&format!("train learn.tsv {option} -o m"));
        assert_eq!(features(&trained), ["Area", "Mean", "Perim."]);
        assert_eq!(trained["classes"], json!(["copepod", "egg", "fibre"]));
        // With the scan's name as a feature it is 0.56.
        assert!(score(&sandbox, "new.tsv") > 0.8);
    }
}

#[test]
fn a_copy_of_the_label_is_left_out() {
    let trained = case("label-copy").json("train data.csv -o m");
    assert_eq!(features(&trained), ["area", "perimeter", "grey"]);
    assert!(accuracy(&trained) < 0.85);
}

#[test]
fn ilastiks_own_outputs_are_left_out_and_its_zero_is_no_class() {
    let trained = case("ilastik-table").json("train objects.csv --label user_label -o m");
    assert_eq!(features(&trained), ["Size in pixels", "Mean Intensity"]);
    assert_eq!(trained["classes"], json!(["Cell", "Debris"]));
}

#[test]
fn a_flowcam_run_is_the_sample_and_ids_are_distinct() {
    let sandbox = case("repeated-ids");
    let trained = sandbox.json("train runs.csv --c 1 --gamma 0.3 --a 10 -o m");
    assert_eq!(features(&trained), ["area", "perimeter", "grey"]);
    let ids = |file: &str| {
        sandbox.al(&format!("predict m {file} -o p.csv"));
        column(&sandbox.read("p.csv"), "id")
    };
    let of_runs = ids("runs.csv");
    assert_eq!([&of_runs[0], &of_runs[2100]], ["run_1_1", "run_2_1"]);
    assert_eq!(ids("raw.csv")[..2], ["1", "2"]);
}

#[test]
fn a_class_saved_as_a_float_is_the_same_class() {
    let sandbox = case("float-labels");
    sandbox.al(
        "simulate train.csv --test test_float.csv --strategy random --trials 1 --budget 40 -o out",
    );
    let last = rows(&sandbox.read("out/curves.csv")).pop().unwrap();
    assert!(last["accuracy"].parse::<f64>().unwrap() > 0.5);

    sandbox.al("init pool.csv");
    sandbox.al("answer pool.csv answers.csv");
    assert_eq!(
        sandbox.json("status pool.csv")["classes"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn minus_one_among_words_is_unlabelled() {
    let sandbox = case("unlabelled-marker");
    let trained = sandbox.json("train pool.csv -o m");
    assert_eq!(trained["classes"], json!(["copepod", "detritus", "diatom"]));
    assert_eq!(sandbox.json("init pool.csv")["n_labelled"], 45);

    let numbered = sandbox
        .read("pool.csv")
        .replace("copepod", "0")
        .replace("diatom", "1");
    sandbox.write("numbered.csv", numbered.replace("detritus", "2"));
    assert_eq!(sandbox.json("train numbered.csv -o m")["n_rows"], 200);
    assert_eq!(
        sandbox.json("train numbered.csv --unlabelled -1 -o m")["n_rows"],
        45
    );
}

#[test]
fn the_region_na_is_not_imputed() {
    assert_eq!(
        accuracy(&case("na-category").json("train region.csv -o m")),
        1.0
    );
}

#[test]
fn ecotaxas_homonyms_stay_apart() {
    let trained = case("ecotaxa-homonyms").json("train ecotaxa_export.tsv -o m");
    assert_eq!(
        trained["classes"],
        json!(["detritus", "larvae<Annelida", "larvae<Crustacea"])
    );
}

#[test]
fn rows_in_other_units_get_a_warning_and_like_rows_none() {
    let sandbox = case("out-of-range");
    sandbox.al("train plain.csv -o m");
    let (_, notes) = sandbox.run("predict m units_new.csv -o p.csv", 0);
    let warning = notes
        .lines()
        .find(|line| line.starts_with("warning:"))
        .unwrap();
    assert!(warning.contains("`area`, `perimeter`, `grey`"), "{warning}");
    assert!(
        !sandbox
            .run("predict m plain.csv -o p.csv", 0)
            .1
            .contains("warning")
    );
}

#[test]
fn one_image_in_two_classes_is_named() {
    let (_, notes) = case("same-image-two-classes").run("train data --features shape -o m", 0);
    let warning = notes
        .lines()
        .find(|line| line.starts_with("warning:"))
        .unwrap();
    assert!(
        warning.contains("`disc/0.png` (`disc`) and `rod/copy0.png` (`rod`)"),
        "{warning}"
    );
}

#[test]
fn quotes_around_minus_one_both_stay() {
    let sandbox = case("quoted-minus-one");
    assert_eq!(
        sandbox.json("train data.csv -o m")["classes"],
        json!(["'-1'", "'1'"])
    );
    assert!(
        score(&sandbox, "data.csv") > 0.6,
        "predictions are spelled as the labels are"
    );
}

#[test]
fn zooprocesss_table_is_found_below_its_settings() {
    let (chosen, notes) = case("pid-preamble").run("select scan.pid -n 3", 0);
    assert_eq!(rows(&chosen).len(), 3);
    assert!(
        notes.contains("40 rows") && notes.contains("used 3 columns"),
        "{notes}"
    );
}

#[test]
fn arff_is_named() {
    case("arff").refuses("train data.arff -o m", &["ARFF", "save it as CSV"]);
}

#[test]
fn a_workbooks_errors_placeholders_and_hidden_rows_are_told() {
    let sandbox = case("workbooks");
    sandbox.refuses("train labelerr.xlsx -o m", &["row 4", "#REF!"]);
    sandbox.refuses(
        "train xlsxwriter_formula.xlsx -o m",
        &["row 2", "never calculated"],
    );
    assert!(
        sandbox
            .run("train hidden.xlsx -o m", 0)
            .1
            .contains("hidden rows")
    );
}

#[test]
fn a_code_page_is_asked_for_and_remembered() {
    let sandbox = case("code-pages");
    for (file, encoding, class) in [
        ("enc_cp1250.csv", "windows-1250", "Widłonóg"),
        ("micron_cp1252.csv", "windows-1252", "<20µm"),
    ] {
        sandbox.refuses(
            &format!("train {file} -o m"),
            &["row 2", "UTF-8", "--encoding"],
        );
        let trained = sandbox.json(&format!("train {file} --encoding {encoding} -o m"));
        assert!(
            trained["classes"]
                .as_array()
                .unwrap()
                .contains(&json!(class))
        );
        sandbox.al(&format!("predict m {file} -o p.csv"));
        sandbox.al(&format!("init {file} --encoding {encoding}"));
        assert!(sandbox.al(&format!("status {file}")).contains(class));
    }
}
