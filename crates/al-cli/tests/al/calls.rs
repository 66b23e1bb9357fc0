//! Exit codes, errors and streams.

use std::process::Stdio;

use crate::sandbox::Sandbox;

#[test]
fn a_wrong_call_exits_with_2_before_any_file_is_read() {
    let sandbox = Sandbox::new();
    for args in [
        "",
        "train absent.csv",
        "train absent.csv -o m --c -1",
        "train absent.csv -o m --gamma nan",
        "train absent.csv -o m --learner mlp --c 1",
        "train absent.csv -o m --threads 0",
        "features absent -o m --features nice",
        "select absent.csv -n 0",
        "cluster absent.csv -k 2 -m 1",
        "simulate absent.csv -o d --shard 0/2",
        "simulate absent.csv -o d --shard 3/2",
        "simulate absent.csv -o d --strategy best",
        "simulate absent.csv -o d --trials 1000000000000",
        "simulate absent.csv -o d --test a --test-size 3",
        "simulate absent.csv -o d --initial-size 9 --budget 5",
    ] {
        assert_eq!(sandbox.run(args, 2).0, "");
    }
}

#[test]
fn bad_input_gets_one_line_and_leaves_the_old_output() {
    let sandbox = Sandbox::new();
    sandbox.write("m.json", "old");
    let measured: String = (0..3000).map(|n| format!("{},{n}.5\n", n % 7)).collect();
    for (text, option, words) in [
        ("x,label\n1,a\n5,a\n", "", &["`label`", "two classes"][..]),
        ("x,y,label\n1,2,a\n3,b\n4,5,b\n", "", &["row 3"]),
        ("x,label\n1,a\ninf,b\n", "", &["row 3", "`x`", "inf"]),
        ("x,kind\n1,a\n5,b\n", "--label knid", &["`knid`", "`kind`"]),
        (&format!("x,label\n{measured}"), "", &["3000 different"]),
        ("1 1:1\n2 4000000000:1\n", "", &["row 2", "100000"]),
    ] {
        sandbox.write("bad.csv", text);
        let words = [words, &["bad.csv"]].concat();
        sandbox.refuses(&format!("train bad.csv -o m.json {option}"), &words);
    }
    sandbox.refuses("train absent.csv -o m.json", &["absent.csv"]);
    assert_eq!(sandbox.read("m.json"), "old");
}

#[test]
fn no_output_replaces_an_input() {
    let sandbox = Sandbox::new();
    sandbox.al("train iris.data -o m.json");
    sandbox.copy("uci/iris.data", "d/curves.csv");
    sandbox.copy("flowcam-demo/Tripos", "images");
    let image = sandbox.path("images").read_dir().unwrap().next().unwrap();
    let image = image.unwrap().file_name().into_string().unwrap();
    let before = sandbox.read("iris.data");
    for args in [
        "train iris.data -o ./iris.data",
        "predict m.json iris.data -o iris.data",
        "predict m.json iris.data -o m.json",
        "simulate d/curves.csv -o d --trials 1",
        &format!("features images -o images/{image}"),
    ] {
        sandbox.refuses(args, &["overwrite"]);
    }
    assert_eq!(sandbox.read("iris.data"), before);
    assert_eq!(sandbox.read("d/curves.csv"), before);
}

#[test]
fn a_reader_that_leaves_early_is_no_failure() {
    let sandbox = Sandbox::new();
    for args in ["cluster iris.data -k 3", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(args);
        let status = command.stdout(writer).stderr(Stdio::null()).status();
        assert!(status.unwrap().success());
    }
}

#[test]
fn completions_know_the_options_and_logs_go_to_stderr() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = sandbox.al(&format!("completions {shell}"));
        assert!(script.contains("initial-size"));
    }
    let (quiet, loud) = ["", "-v"]
        .map(|flag| sandbox.run(&format!("train iris.data -o m.json {flag}"), 0))
        .into();
    assert_eq!(quiet.0, loud.0);
    assert!(loud.1.contains("fitting") && !quiet.1.contains("fitting"));
}
