//! The commands on folders of images.

use crate::sandbox::{Sandbox, column, rows};

fn with_images() -> Sandbox {
    let sandbox = Sandbox::new();
    for class in ["Actinoptychus", "Tripos"] {
        sandbox.copy(&format!("flowcam-demo/{class}"), &format!("in/{class}"));
    }
    sandbox.write("in/Tripos/Thumbs.db", "not an image");
    sandbox
}

#[test]
fn a_model_keeps_its_feature_set_and_reads_images_and_their_table_alike() {
    let sandbox = with_images();
    for set in ["sipper", "shape"] {
        let direct = sandbox.json(&format!("train in --features {set} -o m.json"));
        sandbox.al("predict m.json in -o images.csv");
        let predictions = sandbox.read("images.csv");
        for row in rows(&predictions) {
            assert!(row["id"].starts_with(&format!("{}/", row["prediction"])));
        }

        sandbox.al(&format!("features in --features {set} -o table.csv"));
        sandbox.al("predict m.json table.csv -o rows.csv");
        assert_eq!(sandbox.read("rows.csv"), predictions);
        let from_table = sandbox.json("train table.csv -o table.json");
        for field in ["n_rows", "n_features", "classes", "dual_objective"] {
            assert_eq!(from_table[field], direct[field], "{field}");
        }
        for model in ["m.json", "table.json"] {
            sandbox.al(&format!("features in --like {model} -o like.csv"));
            assert_eq!(sandbox.read("like.csv"), sandbox.read("table.csv"));
        }
    }
    sandbox.run("predict m.json in --features sipper -o p.csv", 2);
    sandbox.run("features in --like m.json --features sipper -o t.csv", 2);
}

#[test]
fn a_broken_image_is_named_whether_or_not_it_is_skipped() {
    let sandbox = with_images();
    let n_rows = &sandbox.json("features in --features sipper -o t.csv")["n_rows"];
    sandbox.write("in/Tripos/cut.png", b"\x89PNG\r\n\x1a\n");
    let train = "train in --features sipper -o m.json";
    sandbox.refuses(train, &["cut.png", "--skip-broken"]);
    let (_, notes) = sandbox.run(&format!("{train} --skip-broken"), 0);
    assert!(notes.contains("cut.png") && notes.contains(&format!("{n_rows} images")));
}

#[test]
fn unsorted_images_can_be_selected_but_not_trained_on() {
    let sandbox = with_images();
    let chosen = sandbox.al("select in/Tripos -n 3 --features sipper");
    let ids = column(&chosen, "id");
    assert_eq!(ids.len(), 3);
    assert!(
        ids.iter()
            .all(|id| sandbox.path("in/Tripos").join(id).is_file())
    );
    sandbox.refuses("train in/Tripos --features sipper -o m", &["sub-folder"]);
}

#[test]
fn an_unpacked_ecotaxa_export_is_labelled_by_its_table_and_not_its_sub_folders() {
    let sandbox = with_images();
    let mut table = String::from(
        "object_id\timg_file_name\tobject_lat\tobject_area\tobject_annotation_status\tobject_annotation_category\n",
    );
    let mut images = sandbox.path("in/Actinoptychus").read_dir().unwrap();
    for (id, rest) in [
        ("a", "1\t10\tvalidated\tegg"),
        ("b", "2\t90\tvalidated\tworm"),
        ("c", "3\t50\tpredicted\tfish"),
    ] {
        let image = images.next().unwrap().unwrap().file_name();
        table += &format!("{id}\tActinoptychus/{}\t{rest}\n", image.display());
    }
    sandbox.write("in/ecotaxa_export.tsv", &table);
    for (option, n_features) in [("", 1), ("--features sipper", 17)] {
        let trained = sandbox.json(&format!("train in -o m.json {option}"));
        assert_eq!(trained["classes"], serde_json::json!(["egg", "worm"]));
        assert_eq!(trained["n_features"], n_features);
        sandbox.al("predict m.json in -o p.csv");
        assert_eq!(column(&sandbox.read("p.csv"), "id"), ["a", "b", "c"]);
    }

    sandbox.copy("flowcam-demo/Actinoptychus", "outside");
    let outside = table.replace("Actinoptychus/", "../outside/");
    sandbox.write("in/ecotaxa_export.tsv", outside);
    sandbox.refuses("predict m.json in -o p.csv", &["no images to measure"]);
}

#[test]
fn a_model_from_an_exports_images_predicts_the_next_export() {
    let sandbox = with_images();
    let mut table = String::from("object_id\timg_file_name\tobject_area\n");
    for (class, number) in [("Actinoptychus", 1), ("Tripos", 2)] {
        let image = sandbox.path("in").join(class).read_dir().unwrap().flatten();
        let name = image
            .map(|image| image.file_name())
            .max_by_key(|name| name.len());
        // A path as it is written on Windows.
        table += &format!(
            "{class}\t{class}\\{}\t{number}.5\n",
            name.unwrap().display()
        );
    }
    sandbox.write("in/ecotaxa_export.tsv", &table);
    sandbox.al("init in/ecotaxa_export.tsv --project p.al --features sipper");
    sandbox.write("a.csv", "id,label\nActinoptychus,disc\nTripos,horn\n");
    sandbox.al("answer p.al a.csv");
    sandbox.al("export p.al -o out.csv --model m.json");
    for export in ["in", "in/ecotaxa_export.tsv"] {
        sandbox.al(&format!("predict m.json {export} -o p.csv"));
        assert_eq!(
            column(&sandbox.read("p.csv"), "prediction"),
            ["disc", "horn"]
        );
    }

    sandbox.write("in/ecotaxa_export.tsv", table + "bare\t\t3.5\n");
    sandbox.refuses("predict m.json in -o p.csv", &["`bare`", "--skip-broken"]);
}

#[test]
fn the_default_features_name_the_way_out_when_their_network_is_missing() {
    let sandbox = with_images();
    for call in [
        "train in -o m.json",
        "select in -n 3",
        "features in -o t.csv",
    ] {
        sandbox.refuses(call, &["DINOv2-small", "--features shape"]);
    }
}
