//! Labelling with a spreadsheet.

use crate::*;

#[test]
fn a_folder_of_images_goes_from_no_labels_to_a_model_that_predicts_the_same() {
    let folder = Folder::new();
    folder.run(&["init", &demo(), "--project", "p.al", "--features", "shape"]);
    for _ in 0..2 {
        folder.write("sheet.csv", &folder.run(&["next", "p.al", "-n", "20"]));
        let answer = |row: &BTreeMap<_, String>| {
            format!("{},{}\n", row["id"], row["id"].split('/').next().unwrap())
        };
        let answers: String = folder.rows("sheet.csv").iter().map(answer).collect();
        folder.write("answers.csv", &format!("id,label\n{answers}"));
        folder.run(&["answer", "p.al", "answers.csv"]);
    }
    let status = folder.status();
    assert_eq!(
        [
            &status["n_rows"],
            &status["n_labelled"],
            &status["n_audited"]
        ],
        [105, 40, 8]
    );
    assert!(folder.run(&["status", "p.al"]).contains("95% interval"));

    folder.run(&["export", "p.al", "-o", "out.csv", "--model", "m.json"]);
    folder.run(&["predict", "m.json", &demo(), "-o", "again.csv"]);
    let (exported, again) = (folder.rows("out.csv"), folder.rows("again.csv"));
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

    folder.run(&["undo", "p.al"]);
    assert_eq!(folder.status()["n_labelled"], 20);
}

#[test]
fn the_sheet_from_next_is_read_back_with_its_ids_intact() {
    let folder = Folder::new();
    folder.write(
        "pool.csv",
        "id,length\n007,0.5\n7,1.5\n=A1,8.5\n\"x,y\",9.5\n",
    );
    folder.run(&["init", "pool.csv", "--project", "p.al"]);
    let sheet = folder.run(&["next", "p.al", "-n", "9"]);
    assert!(
        sheet.starts_with("id,label,") && sheet.contains("\n'=A1,"),
        "{sheet}"
    );
    folder.write("sheet.csv", &sheet.replace(",,,\n", ",oat,,\n"));
    folder.run(&["answer", "p.al", "sheet.csv"]);
    assert_eq!(folder.status()["n_labelled"], 4);
}

#[test]
fn an_export_never_replaces_the_project_or_the_pool() {
    let folder = Folder::with_project(20);
    folder.write("answers.csv", "id,label\no0,a\no1,b\n");
    folder.run(&["answer", "p.al", "answers.csv"]);
    for target in ["p.al", "pool.csv"] {
        assert_eq!(
            folder
                .try_run(&["export", "p.al", "-o", target])
                .status
                .code(),
            Some(1)
        );
        assert!(
            !folder
                .try_run(&["export", "p.al", "-o", "x.csv", "--model", target])
                .status
                .success()
        );
    }
    assert_eq!(folder.labels().len(), 2);
}
