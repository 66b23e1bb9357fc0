//! Labelling with a spreadsheet.

use crate::sandbox::{Row, Sandbox, repository, rows};

#[test]
fn a_folder_of_images_goes_from_no_labels_to_a_model_that_predicts_the_same() {
    let sandbox = Sandbox::with_demo();
    sandbox.al("init demo --project p.al --features shape");
    for _ in 0..2 {
        sandbox.write("sheet.csv", sandbox.al("next p.al -n 20"));
        let answer =
            |row: &Row| format!("{},{}\n", row["id"], row["id"].split('/').next().unwrap());
        let answers: String = rows(&sandbox.read("sheet.csv"))
            .iter()
            .map(answer)
            .collect();
        sandbox.write("answers.csv", format!("id,label\n{answers}"));
        sandbox.al("answer p.al answers.csv");
    }
    let status = sandbox.json("status p.al");
    assert_eq!(
        [
            &status["n_rows"],
            &status["n_labelled"],
            &status["n_audited"]
        ],
        [105, 40, 8]
    );
    assert!(sandbox.al("status p.al").contains("95% interval"));

    sandbox.al("export p.al -o out.csv --model m.json");
    sandbox.al("predict m.json demo -o again.csv");
    let (exported, again) = (
        rows(&sandbox.read("out.csv")),
        rows(&sandbox.read("again.csv")),
    );
    let predicted: Vec<_> = exported
        .iter()
        .zip(&again)
        .filter(|(row, _)| row["source"] == "model")
        .collect();
    assert_eq!(predicted.len(), 65);
    for (row, again) in predicted {
        assert_eq!(
            (&row["id"], &row["prediction"]),
            (&again["id"], &again["prediction"])
        );
    }
    for class in status["classes"].as_array().unwrap() {
        let n_exported = exported
            .iter()
            .filter(|row| class["name"] == *row["prediction"])
            .count();
        assert_eq!(class["n_raw"], n_exported);
    }

    sandbox.al("undo p.al");
    assert_eq!(sandbox.json("status p.al")["n_labelled"], 20);
}

#[test]
fn the_sheet_from_next_is_read_back_with_its_ids_intact() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "pool.csv",
        "id,length\n007,0.5\n7,1.5\n=A1,8.5\n\"x,y\",9.5\n",
    );
    sandbox.al("init pool.csv --project p.al");
    let sheet = sandbox.al("next p.al -n 9");
    assert!(
        sheet.starts_with("id,label,") && sheet.contains("\n'=A1,"),
        "{sheet}"
    );
    sandbox.write("sheet.csv", sheet.replace(",,,\n", ",oat,,\n"));
    sandbox.al("answer p.al sheet.csv");
    assert_eq!(sandbox.json("status p.al")["n_labelled"], 4);
}

#[test]
fn an_export_never_replaces_the_project_or_the_pool() {
    let sandbox = Sandbox::with_project(20);
    sandbox.write("answers.csv", "id,label\no0,a\no1,b\n");
    sandbox.al("answer p.al answers.csv");
    for target in ["p.al", "pool.csv"] {
        for options in ["-o", "-o x.csv --model"] {
            sandbox.refuses(&format!("export p.al {options} {target}"), &["overwrite"]);
        }
    }
    assert_eq!(sandbox.labels().len(), 2);
}

#[test]
fn a_pool_stands_for_the_project_beside_it_and_a_project_for_its_pool() {
    let sandbox = Sandbox::new();
    sandbox.write("pool.csv", "id,length\na,0.5\nb,8.5\nc,1.5\n");
    sandbox.al("init pool.csv");
    sandbox.write("answers.csv", "id,label\na,oat\nb,rye\n");
    sandbox.al("answer pool.csv answers.csv");
    sandbox.refuses("export pool.csv -o pool.csv.al", &["overwrite"]);
    sandbox.refuses("label pool.csv.al --audit 0.9", &["other options"]);

    sandbox.write("pool.csv", "id,length\nx,0.5\ny,2.5\nz,3.5\n");
    sandbox.refuses("status pool.csv", &["--accept-changes"]);
    let resumed = sandbox.json("init pool.csv.al --accept-changes");
    assert_eq!(resumed["n_labelled"], 1);
}

#[test]
fn authors_are_warned_of_conflicts_and_undo_and_redo_their_own_sheets() {
    let sandbox = Sandbox::with_project(20);
    sandbox.write("first.csv", "id,label\no0,oat\no1,rye\n");
    sandbox.write("second.csv", "id,label\no1,oat\n");
    sandbox.al("answer p.al first.csv --as first");
    let (_, notes) = sandbox.run("answer p.al second.csv --as second", 0);
    assert!(
        notes.contains("warning: \"o1\" is now oat, but first had said rye"),
        "{notes}"
    );
    let doubts = "id,label,given,given_by,suggestion,suggested_by\no1,,oat,second,rye,first\n";
    assert_eq!(sandbox.al("review p.al"), doubts);

    sandbox.refuses("undo p.al --as third", &["nothing to undo"]);
    assert_eq!(sandbox.json("undo p.al --as first")["n_labelled"], 1);
    assert_eq!(sandbox.json("redo p.al --as first")["n_labelled"], 2);
}

#[test]
fn a_name_that_ecotaxa_takes_gets_its_format_and_predictions_go_out_only_on_request() {
    let sandbox = Sandbox::with_project(20);
    sandbox.write("answers.csv", "id,label\no0,a\no1,b\n");
    sandbox.al("answer p.al answers.csv");
    for (name, is_taken) in [
        ("ecotaxa_Cruise.tsv", true),
        ("ecotaxa.txt", true),
        ("EcoTaxa_cruise.TSV", false),
    ] {
        let (_, notes) = sandbox.run(&format!("export p.al -o {name}"), 0);
        assert_eq!(notes.contains("warning:"), !is_taken, "{notes}");
        let text = sandbox.read(name);
        assert!(text.starts_with("\u{feff}object_id\t") && !text.contains("predicted"));
    }
    sandbox.al("export p.al -o ecotaxa_a.tsv --predictions ecotaxa_b.tsv");
    assert_eq!(
        sandbox.read("ecotaxa_b.tsv").matches("predicted").count(),
        18
    );
}

#[test]
fn a_project_that_is_cut_short_is_called_damaged_by_every_way_in() {
    let sandbox = Sandbox::with_project(500);
    let whole = std::fs::read(sandbox.path("p.al")).unwrap();
    sandbox.write("p.al", &whole[..whole.len() / 2]);
    for call in ["status p.al", "label p.al", "init pool.csv --project p.al"] {
        sandbox.refuses(call, &["p.al", "damaged"]);
    }
}

#[test]
fn a_sheet_has_the_shown_cells_as_typed_and_each_images_path() {
    let sandbox = Sandbox::new();
    sandbox.copy("flowcam-demo/Tripos", "in/pictures");
    let picture = sandbox
        .path("in/pictures")
        .read_dir()
        .unwrap()
        .next()
        .unwrap();
    let picture = format!("pictures/{}", picture.unwrap().file_name().display());
    let pool = format!("id,e0,e1,label,file\na,174859031,,,{picture}\nb,2,0.50,,\nc,3,7,oat,\n");
    sandbox.write("in/pool.csv", pool);
    sandbox.refuses(
        "init in/pool.csv --project p.al --show e9",
        &["`e9`", "`e1`"],
    );
    sandbox.refuses(
        "init in/pool.csv --project p.al --image e0",
        &["leads to a file"],
    );
    sandbox.al("init in/pool.csv --project p.al --image file");
    sandbox.al("init p.al --show e1,e0,label");

    sandbox.write("sheet.csv", sandbox.al("next p.al"));
    let mut sheet = rows(&sandbox.read("sheet.csv"));
    sheet.sort_by_key(|row| row["id"].clone());
    assert_eq!(
        [&sheet[0]["e0"], &sheet[0]["e1"], &sheet[1]["e1"]],
        ["174859031", "", "0.50"]
    );
    assert!(sandbox.path(&sheet[0]["image"]).is_file());
    assert_eq!(sandbox.json("answer p.al sheet.csv")["n_open"], 2);
}

#[test]
fn init_names_the_files_that_it_passes_over() {
    let sandbox = Sandbox::new();
    sandbox.copy("flowcam-demo/Tripos", "in");
    sandbox.write("in/notes.docx", "PK");
    sandbox.write("in/half.png", "");
    let (_, notes) = sandbox.run("init in --features shape", 0);
    assert!(
        notes.contains("notes.docx") && notes.contains("half.png"),
        "{notes}"
    );
}

#[test]
fn a_project_remembers_its_encoding_and_an_old_one_can_be_given_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "polish.csv",
        b"id,length,label\na,0.5,Wid\xb3on\xf3g\nb,7.5,\n",
    );
    sandbox.refuses("init polish.csv --project p.al", &["--encoding"]);
    sandbox.al("init polish.csv --project p.al --encoding windows-1250");
    sandbox.write("sheet.csv", b"id,label\nb,\xb3\xb9ka\n");
    sandbox.al("answer p.al sheet.csv --encoding windows-1250");
    assert_eq!(
        Vec::from_iter(sandbox.labels().into_values()),
        ["Widłonóg", "łąka"]
    );

    let old = repository().join("crates/al-label/tests/fixtures/format-1/code-page");
    sandbox.write("p.al", std::fs::read(old.join("project.al")).unwrap());
    sandbox.write("pool.csv", std::fs::read(old.join("pool.csv")).unwrap());
    sandbox.refuses("status p.al", &["al init p.al --encoding"]);
    sandbox.al("init p.al --encoding windows-1252");
    let expected = std::fs::read(old.join("expected.json")).unwrap();
    let expected: serde_json::Value = serde_json::from_slice(&expected).unwrap();
    assert_eq!(serde_json::json!(sandbox.labels()), expected["labels"]);
}

#[test]
fn a_cruise_starts_from_earlier_work_and_ends_in_counts_and_plots() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "2025.csv",
        "id,object_area,label\n1,10,rod\n2,11,rod\n3,90,disc\n4,95,disc\n",
    );
    sandbox.write(
        "2026.csv",
        "id,net,object_area\n1,a,93\n2,a,12\n3,b,9\n4,b,91\n",
    );
    sandbox.write("volumes.csv", "sample,volume_ml\na,500\n");
    sandbox.write("sheet.csv", "id,label\n1,disc\n2,rod\n");
    sandbox.al("init 2025.csv");
    sandbox.al("init 2026.csv --sample net --from 2025.csv --volumes volumes.csv");
    sandbox.al("answer 2026.csv sheet.csv");
    assert_eq!(
        sandbox
            .al("classes 2026.csv --add cell>rod --add cell>disc")
            .lines()
            .count(),
        3
    );

    let call = "counts 2026.csv -o out.csv --level 1 --composition a.svg --spectrum b.svg";
    let (stdout, stderr) = sandbox.run(call, 0);
    assert!(stdout.is_empty() && stderr.contains("warning: 1 of the 2 counts above zero rest on"));
    let header = "sample,class,n_labelled,n_raw,count,low,high,per_litre,mm3_per_litre";
    assert_eq!(
        sandbox.read("out.csv"),
        format!("{header}\na,cell,2,2,2,2,2,4,\nb,cell,0,2,2,0,2,,\n")
    );
    assert!(sandbox.read("a.svg").contains("cell") && sandbox.read("b.svg").contains("(pixels)"));
    sandbox.refuses("counts 2026.csv -o 2026.csv", &["2026.csv"]);
    sandbox.refuses("counts 2026.csv -o x --spectrum x", &["a file each"]);
}
