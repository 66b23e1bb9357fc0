//! Classes as a tree.

use super::*;

fn listing(bench: &Bench, list: &str) -> Result<Project> {
    let options = ProjectOptions {
        classes: Some(bench.write("classes.txt", list)),
        ..ProjectOptions::default()
    };
    bench.init_with("pool.csv", &options)
}

fn tree(project: &Project) -> String {
    let mut lines = Vec::from_iter(project.lineages().iter().map(|it| it.join(">")));
    lines.sort();
    lines.join(" ")
}

#[test]
fn a_list_gives_one_tree_however_it_is_written() {
    for list in [
        "ab>a\nab>b\nc\n",
        "\u{feff}class\r\nab > a,\r\n\r\n# the rest\r\n\"ab>b\"\r\nc",
        "ab\n  a\n  b\nc\n",
        "ab\n\ta\n\tb\nc\n",
        "class,parent\na,ab\nb,ab\nab,\nc,NA\n",
        "Parent;Name\nab;a\nab;b\n;c\n",
    ] {
        let bench = Bench::new(&clumps(0..9));
        assert_eq!(
            tree(&listing(&bench, list).unwrap()),
            "ab ab>a ab>b c",
            "{list:?}"
        );
    }
    let bench = Bench::new(&clumps(0..9));
    for (list, words) in [
        ("", "names no class"),
        ("a>b\nb>a\n", "its own ancestor"),
        ("a,ab\nb,ab\n", "line 1 has several cells"),
        ("a>>b\n", "needs 1 to"),
        ("a>egg\nb>egg\negg>big\n", "several parents"),
    ] {
        assert_fails(listing(&bench, list), words);
    }
    let project = listing(&bench, "a>egg\nb>egg\nCopepod, unsure\n").unwrap();
    assert_eq!(tree(&project), "Copepod, unsure a a>egg<a b b>egg<b");
}

#[test]
fn with_a_list_a_typo_is_an_error_until_it_is_added() {
    let bench = Bench::new(&clumps(0..9));
    drop(listing(&bench, "copepod\ndiatom\n"));
    let mut project = listing(&bench, "copepod\ndiatom\n").unwrap();
    let sheet = [("o0", "Diatom"), ("o1", "copepd"), ("o2", "(skip)")];
    assert_fails(project.answer(sheet), "the nearest is \"copepod\"");
    assert_eq!(project.n_labelled(), 0);
    project.place_class("copepod>copepd").unwrap();
    assert_eq!(project.answer(sheet).unwrap().n_new, 3);
    for _ in 0..3 {
        project.undo().unwrap();
    }
    assert_fails(project.undo(), "nothing to undo");
    project.answer([("o0", "anything")]).unwrap();
    assert!(listing(&bench, "copepod\n").unwrap().warnings()[0].ends_with("`anything`"));
}

#[test]
fn moves_and_merges_keep_a_tree_and_can_be_undone() {
    let bench = Bench::new(&clumps(0..9));
    let mut project = listing(&bench, "top>mid>low>leaf\nother\n").unwrap();
    let first = tree(&project);
    assert_fails(project.place_class("leaf>mid"), "cannot go under itself");
    project.place_class("other>low").unwrap();
    assert_eq!(
        tree(&bench.open().unwrap()),
        "other other>low other>low>leaf top top>mid"
    );
    project.undo().unwrap();
    project.rename_class("mid", "leaf").unwrap();
    assert_eq!(tree(&project), "other top top>leaf top>leaf>low");
    project.undo().unwrap();
    assert_eq!(tree(&project), first);
}

#[test]
fn an_unsure_answer_is_counted_at_its_parent_and_never_predicted() {
    // Few such answers, and most of them.
    for n_unsure_in_five in [1, 3] {
        let bench = Bench::new(&clumps(0..600));
        let mut project = listing(&bench, "ab>a\nab>b\nc\n").unwrap();
        let answer = |id: &str| match clump_of(id) {
            "a" | "b" if id[1..].parse::<usize>().unwrap() * 7919 % 101 % 5 < n_unsure_in_five => {
                "ab"
            }
            class => class,
        };
        for n in [60, 140] {
            let ids = next_ids(&mut project, n);
            assert_eq!(
                project
                    .answer(ids.iter().map(|id| (&**id, answer(id))))
                    .unwrap()
                    .n_new,
                n
            );
        }
        let predictions = classes_from(&mut project, "model");
        assert!(predictions.iter().all(|(id, class)| class == clump_of(id)));
        assert!(labels(&mut project).contains("=ab"));
        assert!(project.review(10).unwrap().is_empty());
        assert_eq!(project.status().unwrap().accuracy.unwrap().value, 1.0);

        let counts = project.counts().unwrap();
        let table = counts.at_level(None);
        for (class, it) in table.classes.iter().zip(&table.samples[0].counts) {
            let size = (0..600)
                .filter(|n| answer(&format!("o{n}")) == class)
                .count() as f64;
            // The share of unsure answers comes from about 130 of them.
            assert!(
                (it.count.value - size).abs() < 35.0,
                "{class}: {it:?} for {size}"
            );
            assert!((it.count.low..=it.count.high).contains(&size));
        }
        let top = counts.at_level(Some(1));
        assert_eq!(top.classes, ["ab", "c"]);
        let both = top.samples[0].counts[0];
        assert!(
            both.n_raw == 400 && (both.count.value - 400.0).abs() < 2.0,
            "{both:?}"
        );
    }
}

/// An export in which the clumps are `detritus`, its child `fiber`, and a copepod.
fn export(status: &str) -> Bench {
    let categories = [
        "detritus\tnot-living>detritus",
        "fiber<detritus\tnot-living>detritus>fiber",
        "Oithona\tliving>Crustacea>Copepoda>Oithona",
    ];
    let mut text = String::from(
        "object_id\tobject_x1\tobject_y1\tobject_annotation_status\tobject_annotation_category\tobject_annotation_hierarchy\n",
    );
    for (n, line) in clumps(0..90).lines().skip(1).enumerate() {
        let status = if n < 60 { status } else { "predicted" };
        text += &format!(
            "{}\t{status}\t{}\n",
            line.replace(',', "\t"),
            categories[n % 3]
        );
    }
    let bench = Bench::new("");
    bench.write(
        "ecotaxa.tsv",
        &text.replace("x1", "major").replace("y1", "minor"),
    );
    bench
}

#[test]
fn an_exports_lineages_roll_up_and_a_parent_unlike_its_child_is_learnt() {
    let bench = export("validated");
    let mut project = bench
        .init_with("ecotaxa.tsv", &ProjectOptions::default())
        .unwrap();
    assert_eq!(project.classes().count(), 3);
    assert_eq!(classes_from(&mut project, "model")["o60"], "detritus");
    let raw = |project: &mut Project, level| {
        let lines = counts(project, Some(level)).into_iter();
        let mut lines =
            Vec::from_iter(lines.map(|it| it.split(',').take(4).collect::<Vec<_>>().join(" ")));
        lines.sort();
        lines.concat()
    };
    assert_eq!(raw(&mut project, 1), " living 20 30 not-living 40 60");
    assert_eq!(raw(&mut project, 2), " Crustacea 20 30 detritus 40 60");
    assert_eq!(
        raw(&mut project, 3),
        " Copepoda 20 30 detritus 20 30 fiber<detritus 20 30"
    );
}

#[test]
fn a_typed_name_takes_its_place_in_the_exports_lineages() {
    let bench = export("predicted");
    let mut project = bench
        .init_with("ecotaxa.tsv", &ProjectOptions::default())
        .unwrap();
    project
        .answer([("o2", "oithona"), ("o5", "Crustacea"), ("o0", "new")])
        .unwrap();
    assert_eq!(
        tree(&project),
        "living>Crustacea living>Crustacea>Copepoda>oithona new"
    );
    assert_fails(
        project.place_class("oithona>Crustacea"),
        "cannot go under itself",
    );
    project.place_class("detritus>fiber").unwrap();
    assert!(tree(&project).ends_with("not-living>detritus>fiber<detritus"));
}
