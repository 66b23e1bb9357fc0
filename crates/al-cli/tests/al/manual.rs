//! The examples in the manual, run as they are printed.

use std::io::read_to_string;

use snapbox::{Assert, Redactions};

use crate::sandbox::{Sandbox, column, repository};

/// Runs the `console` blocks of a page from top to bottom, beside a copy of `datasets`.
fn check(page: &str) {
    let sandbox = Sandbox::new();
    for part in ["uci", "tables", "flowcam-demo", "demo-cruise"] {
        sandbox.copy(part, &format!("datasets/{part}"));
    }
    // What the shell loop on the cruise's page does.
    for id in column(&sandbox.read("datasets/demo-cruise/answers.csv"), "id") {
        let name = id.rsplit('/').next().unwrap();
        let class = name.split('_').nth(1).unwrap();
        sandbox.copy(
            &format!("flowcam-demo/{class}/{name}"),
            &format!("demo/{id}"),
        );
    }
    let text = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let text = text.replace("\r\n", "\n");
    let blocks = text
        .split("```")
        .filter_map(|block| block.strip_prefix("console"));
    let examples: Vec<_> = blocks
        .flat_map(|block| block.split("\n$ al ").skip(1))
        .collect();
    assert!(examples.len() > 3);
    for example in examples {
        let (args, expected) = example.split_once('\n').unwrap();
        // One pipe for both streams keeps their order, as a terminal would.
        let (reader, writer) = std::io::pipe().unwrap();
        let mut child = (sandbox.command(args))
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let printed = read_to_string(reader).unwrap();
        let should_fail = expected.starts_with("error:");
        assert_ne!(child.wait().unwrap().success(), should_fail, "{printed}");
        let with_wildcards = Assert::new().redact_with(Redactions::new());
        with_wildcards.eq(printed, format!("{}\n", expected.trim_end()));
    }
}

#[test]
fn the_guide_prints_what_it_says() {
    check("guide.md");
}

#[test]
fn the_page_on_labelling_prints_what_it_says() {
    check("labelling.md");
}

#[test]
fn the_cruise_prints_what_it_says() {
    check("cruise.md");
}

#[test]
fn the_command_reference_prints_what_it_says() {
    check("commands.md");
}
