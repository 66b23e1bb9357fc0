//! Labelling with a spreadsheet.

use crate::sandbox::{Row, Sandbox, rows};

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

    sandbox.write("pool.csv", "id,length\na,0.5\nb,2.5\nc,1.5\n");
    sandbox.refuses("status pool.csv", &["--accept-changes"]);
    let resumed = sandbox.json("init pool.csv.al --accept-changes");
    assert_eq!(resumed["n_labelled"], 1);
}
