//! `al train` and `al predict` on tables.

use serde_json::Value;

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
    let table = "id,u,v,label\na,1,9,=SUM(A1)\nb,2,7,=SUM(A1)\nc,8,1,-1\nd,9,3,-1\n";
    sandbox.write("t.csv", table);
    sandbox.write("new.csv", "v,note,u,id\n8,x,1,@cmd\n2,y,9,007\n");
    sandbox.al("train t.csv -o m.json");
    sandbox.al("predict m.json new.csv -o p.csv");
    let csv = sandbox.read("p.csv");
    assert_eq!(column(&csv, "id"), ["'@cmd", "007"]);
    assert_eq!(column(&csv, "prediction"), ["'=SUM(A1)", "-1"]);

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
