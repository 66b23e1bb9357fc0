//! `al train` and `al predict` on tables.

use serde_json::Value;

use crate::cases::case;
use crate::sandbox::{Sandbox, column, rows};

fn used_columns(trained: &Value) -> Vec<&str> {
    let columns = trained["columns"].as_array().unwrap().iter();
    columns
        .filter(|column| column["role"] == "number" || column["role"] == "category")
        .map(|column| column["name"].as_str().unwrap())
        .collect()
}

#[test]
fn every_learner_and_kernel_classifies_held_out_irises() {
    let sandbox = Sandbox::new();
    let iris = sandbox.read("iris.data");
    let lines = iris.trim().lines().zip(0..);
    let (test, train): (Vec<_>, Vec<_>) = lines.partition(|(_, row)| row % 3 == 0);
    for (name, part) in [("train.csv", &train), ("test.csv", &test)] {
        let lines: Vec<_> = part.iter().map(|&(line, _)| line).collect();
        sandbox.write(name, lines.join("\n"));
    }
    for options in ["", "--kernel linear", "--kernel poly", "--learner mlp"] {
        let trained = sandbox.json(&format!("train train.csv -o m.json {options}"));
        assert_eq!([&trained["n_rows"], &trained["n_features"]], [100, 4]);
        assert_eq!(trained["classes"][0], "Iris-setosa");
        let setosas = trained["cross_validation"]["confusion"][0].as_array();
        let counts = setosas.unwrap().iter().map(|n| n.as_u64().unwrap());
        assert_eq!(counts.sum::<u64>(), 33, "a row for each true class");
        assert!(trained["n_support_vectors"].is_u64() && trained["fit_seconds"].is_f64());

        let predicted = sandbox.json("predict m.json test.csv -o p.csv");
        assert!(predicted["predict_seconds"].is_f64());
        let predictions = column(&sandbox.read("p.csv"), "prediction");
        let pairs = predictions.iter().zip(&test);
        let n_right = pairs.filter(|(class, row)| row.0.ends_with(*class)).count();
        // Every textbook classifier gets about 96% of these right.
        assert!(n_right >= 45, "{options}: {n_right} of 50");
    }
}

#[test]
fn ids_dates_and_positions_are_not_features() {
    let sandbox = Sandbox::new();
    let mut text = String::from("Particle ID,Date,Capture X,Area,Colour,Image File,Class\n");
    for n in 0..20 {
        let (x, area, colour) = (n * 37 % 11, n % 2 * 50 + n % 7, ["red", "tan"][n / 3 % 2]);
        let (day, class) = (n + 1, ["egg", "worm"][n % 2]);
        text += &format!(
            "{},2024-03-{day:02},{x},{area},{colour},{n}.png,{class}\n",
            100 + n
        );
    }
    sandbox.write("t.csv", text);
    let trained = sandbox.json("train t.csv -o m.json");
    assert_eq!(used_columns(&trained), ["Area", "Colour"]);

    sandbox.copy("uci/breast-cancer-wisconsin.data", "b.data");
    let trained = sandbox.json("train b.data --label 11 -o m.json");
    assert_eq!(used_columns(&trained).join(" "), "2 3 4 5 6 7 8 9 10");
}

#[test]
fn with_30_unbalanced_rows_the_prediction_is_the_most_probable_class() {
    let sandbox = Sandbox::new();
    let class = |n| ["rare", "rare", "odd"].get(n).unwrap_or(&"common");
    let lines = (0..30).map(|n| format!("{},{},{}\n", n * 7 % 11, n * 5 % 13, class(n)));
    sandbox.write("t.csv", format!("u,v,label\n{}", String::from_iter(lines)));
    sandbox.al("train t.csv -o m.json");
    sandbox.al("predict m.json t.csv -o p.csv");
    let csv = sandbox.read("p.csv");
    assert!(csv.starts_with("id,prediction,confidence,p_common,p_odd,p_rare\n"));
    for (row, number) in rows(&csv).iter().zip(1..) {
        let value = |name: &str| row[name].parse::<f32>().unwrap();
        let all = ["p_common", "p_odd", "p_rare"].map(value);
        assert_eq!(row["id"], number.to_string());
        assert_eq!(row["confidence"], row[&format!("p_{}", row["prediction"])]);
        assert_eq!(value("confidence"), all.into_iter().fold(0.0, f32::max));
        // Three roundings to f32.
        assert!((all.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn columns_match_by_name_and_formulas_stay_text() {
    let sandbox = Sandbox::new();
    let table = "id,u,v,label\na,1,9,=SUM(A1)\nb,2,7,=SUM(A1)\nc,8,1,-2\nd,9,3,-2\n";
    sandbox.write("t.csv", table);
    sandbox.write("new.csv", "v,note,u,id\n8,x,1,@cmd\n2,y,9,007\n");
    sandbox.al("train t.csv -o m.json");
    sandbox.al("predict m.json new.csv -o p.csv");
    let csv = sandbox.read("p.csv");
    assert_eq!(column(&csv, "id"), ["'@cmd", "007"]);
    assert_eq!(column(&csv, "prediction"), ["'=SUM(A1)", "-2"]);

    sandbox.write("new.csv", "id,u\nq,1\n");
    sandbox.refuses("predict m.json new.csv -o p.csv", &["new.csv", "`v`"]);
    sandbox.refuses("predict t.csv m.json -o p.csv", &["t.csv", "not an"]);
    assert_eq!(sandbox.read("p.csv"), csv);
}

#[test]
fn the_model_does_not_depend_on_the_threads() {
    let sandbox = Sandbox::new();
    sandbox.copy("uci/wine.data", "wine.data");
    for learner in ["svm", "mlp"] {
        let [one, three] = [1, 3].map(|threads| {
            sandbox.al(&format!(
                "train wine.data --label 1 --learner {learner} --threads {threads} -o m.json"
            ));
            sandbox.read("m.json")
        });
        assert!(one == three);
    }
}

#[test]
fn a_table_of_204_000_rows_trains_in_a_small_cache_and_is_predicted_in_order() {
    let sandbox = Sandbox::new();
    let class = |n: usize| ["low", "high"][n % 2];
    let line = |n: usize| format!("{},{},{}\n", n % 2 * 900 + n % 311, n * 7 % 997, class(n));
    let lines = String::from_iter((0..204_000).map(line));
    sandbox.write("t.csv", format!("u,v,label\n{lines}"));
    sandbox.al("train t.csv -o m.json --c 1 --gamma 0.5 --a 10 --cache-mb 8");
    sandbox.al("predict m.json t.csv -o p.csv");
    let csv = sandbox.read("p.csv");
    assert_eq!(csv.lines().count(), 204_001);
    for (n, line) in csv.lines().skip(1).enumerate() {
        assert!(line.starts_with(&format!("{},{},", n + 1, class(n))));
    }
}

#[test]
fn repeated_rows_neither_flatter_the_accuracy_nor_harm_the_model() {
    let sandbox = case("duplicate-rows");
    let [once, thrice] = ["once", "thrice"].map(|name| {
        let trained = sandbox.json(&format!("train {name}.csv -o m.json"));
        sandbox.al("predict m.json new.csv -o p.csv");
        let predictions = column(&sandbox.read("p.csv"), "prediction");
        let pairs = predictions
            .iter()
            .zip(column(&sandbox.read("new.csv"), "label"));
        let n_right = pairs
            .filter(|(predicted, class)| *predicted == class)
            .count();
        [
            trained["cross_validation"]["accuracy"].as_f64().unwrap(),
            n_right as f64 / 1000.0,
        ]
    });
    // The files are in different orders, and so have different folds.
    assert!(
        (once[0] - thrice[0]).abs() < 0.05 && thrice[1] > once[1] - 0.02,
        "{once:?} {thrice:?}"
    );

    let iris = sandbox.read("iris.data");
    sandbox.write("twice.data", format!("{}\n{iris}", iris.trim()));
    let [once, twice] = ["iris", "twice"].map(|name| {
        let trained = sandbox.json(&format!("train {name}.data -o m.json"));
        sandbox.al("predict m.json iris.data -o p.csv");
        (
            trained["cross_validation"]["accuracy"].clone(),
            sandbox.read("p.csv"),
        )
    });
    assert_eq!(once, twice);
}

#[test]
fn held_out_probabilities_give_the_reported_accuracy_and_leave_the_model_alone() {
    let sandbox = Sandbox::new();
    sandbox.copy("uci/wine.data", "wine.data");
    for options in ["", "--learner mlp", "--c 1 --gamma scale --a 9"] {
        let call = format!("train wine.data --label 1 {options} -o m.json");
        sandbox.al(&call);
        let model = sandbox.read("m.json");
        let trained = sandbox.json(&format!("{call} --held-out h.csv"));
        assert!(sandbox.read("m.json") == model);
        let csv = sandbox.read("h.csv");
        assert!(csv.starts_with("id,prediction,confidence,p_1,p_2,p_3,label,fold\n1,"));
        let right = rows(&csv)
            .into_iter()
            .filter(|row| row["prediction"] == row["label"]);
        assert_eq!(
            trained["cross_validation"]["accuracy"],
            right.count() as f64 / 178.0
        );
    }
    sandbox.refuses(
        "train iris.data -o new.json --held-out new.json",
        &["same file"],
    );
    sandbox.refuses(
        "train iris.data -o new.json --held-out iris.data",
        &["overwrite"],
    );
}

#[test]
fn gamma_scale_on_z_scores_is_one_over_the_number_of_features() {
    let sandbox = Sandbox::new();
    sandbox.copy("uci/wine.data", "wine.data");
    let trained =
        sandbox.json("train wine.data --label 1 --scale standard --gamma scale -o m.json");
    // The z-scores are rounded to f32.
    assert!((trained["gamma"].as_f64().unwrap() - 1.0 / 13.0).abs() < 1e-6);
}

#[test]
fn balanced_weights_find_the_rare_class() {
    let sandbox = Sandbox::new();
    // A fifth of the rows above 0.75 are rare, and none below.
    let line = |n: usize| {
        let class = ["common", "rare"][usize::from(n >= 300 && n.is_multiple_of(5))];
        format!("{},{class}\n", (n as f32 + 0.5) / 400.0)
    };
    let lines = String::from_iter((0..400).map(|n| line(n * 7 % 400)));
    sandbox.write("t.csv", format!("u,label\n{lines}"));
    let [plain, balanced] = ["none", "balanced"].map(|weight| {
        let trained = sandbox.json(&format!("train t.csv --class-weight {weight} -o m.json"));
        trained["cross_validation"]["recall"][1].as_f64().unwrap()
    });
    assert!(plain < 0.2 && balanced > 0.9, "{plain} and {balanced}");
}

#[test]
fn an_svm_that_did_not_converge_says_what_to_change() {
    let sandbox = Sandbox::new();
    let model = "iris.data --kernel linear --scale none --c 1e12 --a 1";
    for call in [
        format!("train {model} -o m.json"),
        format!(
            "simulate {model} --trials 1 --strategy random --initial-size 100 --budget 100 -o out"
        ),
    ] {
        let (_, stderr) = sandbox.run(&call, 0);
        let warning = stderr
            .lines()
            .find(|line| line.starts_with("warning: the SVM did not converge"));
        assert!(
            warning.is_some_and(|line| line.contains("lower --c")),
            "{stderr}"
        );
    }
}

/// Forty dishes of ten rows and one class. `u` and `v` tell the dish, and `w` a little of the class.
pub fn dishes() -> Sandbox {
    let line = |n: usize| {
        let (dish, jitter) = (n / 10, (n * 37 % 101) as f32 / 101.0);
        let [u, v] = [dish * 17 % 23, dish * dish % 19].map(|place| place as f32 + jitter / 50.0);
        let w = (dish % 2) as f32 + 2.0 * (n * 53 % 97) as f32 / 97.0;
        format!("d{dish},{u},{v},{w},{}\n", ["egg", "worm"][dish % 2])
    };
    let sandbox = Sandbox::new();
    let lines = String::from_iter((0..400).map(line));
    sandbox.write("t.csv", format!("dish,u,v,w,label\n{lines}"));
    sandbox
}

#[test]
fn groups_and_samples_are_held_out_whole() {
    let sandbox = dishes();
    let accuracy = |of: &Value| of["accuracy"].as_f64().unwrap();
    let plain = sandbox.json("train t.csv --ignore dish -o m.json");
    assert!(accuracy(&plain["cross_validation"]) > 0.85 && plain["unseen_samples"].is_null());
    for (option, field) in [
        ("--group", "cross_validation"),
        ("--sample", "unseen_samples"),
    ] {
        let trained = sandbox.json(&format!(
            "train t.csv {option} dish --held-out h.csv -o m.json"
        ));
        // `w` alone allows 0.75.
        assert!(
            (0.65..0.8).contains(&accuracy(&trained[field])),
            "{trained}"
        );
        let folds = column(&sandbox.read("h.csv"), "fold");
        assert!(
            folds
                .chunks(10)
                .all(|dish| dish.iter().all(|fold| *fold == dish[0]))
        );
    }
    let report = sandbox.al("train t.csv --sample dish -o m.json");
    assert!(report.contains("accuracy on unseen samples: 0."));
}

#[test]
fn classes_that_are_each_one_sample_get_a_warning() {
    let sandbox = Sandbox::new();
    let line = |n: usize| {
        format!(
            "{},{n}.{},{}\n",
            ["north", "south"][n / 10],
            n % 7,
            ["egg", "worm"][n / 10]
        )
    };
    let lines = String::from_iter((0..20).map(|n| line(n * 7 % 20)));
    sandbox.write("t.csv", format!("site,size,label\n{lines}"));
    for (option, words) in [("--sample", "one sample only"), ("--group", "one group")] {
        let (_, stderr) = sandbox.run(&format!("train t.csv {option} site -o m.json"), 0);
        assert!(
            stderr.contains("warning: most rows") && stderr.contains(words),
            "{stderr}"
        );
    }
}
