//! Ids, samples, groups, and the columns as they were typed.

use al_data::ReadOptions;

use crate::files::*;

#[test]
fn any_column_of_distinct_codes_can_be_the_id() {
    let codes: [fn(usize) -> String; 5] = [
        |row| format!("K-{}", 7 * row),
        |row| format!("{row:04}"),
        |row| (row * 7 % 40 + 100).to_string(),
        |row| (174_859_031 + 1013 * row).to_string(),
        |row| format!("tray/{row}.png"),
    ];
    for code in codes {
        let row = |row| format!("{},{},{}", noise(row, 0), code(row), noise(row, 1));
        let table = try_read(lines("a,catalogue,b", 40, row), &pool()).unwrap();
        assert_eq!(ids(&table), Vec::from_iter((0..40).map(code)));
        assert_eq!(used(&table), ["a", "b"]);
    }
    let areas = lines("area,b", 40, |row| format!("{},0.5", 1000 + 37 * row * row));
    assert_eq!(used(&try_read(areas, &pool()).unwrap()), ["area", "b"]);
}

#[test]
fn ids_that_begin_anew_are_joined_to_the_sample_that_explains_it() {
    let text = lines("id,length,dish,label", 30, |row| {
        format!(
            "{},{},{},a",
            row % 10,
            noise(row, 0),
            ["left", "middle", "right"][row / 10]
        )
    });
    let table = read(&text);
    assert_eq!(
        (used(&table), sample_names(&table)[10]),
        (vec!["length"], "middle")
    );
    assert_eq!(ids(&table)[9..11], ["left_9", "middle_0"]);

    let streamed = |text: &str| {
        let batch = table.schema.batches(file(text), &pool()).unwrap().next();
        batch.unwrap().unwrap().ids.get(0).into_owned()
    };
    assert_eq!(streamed("id,length,dish\n4,0.5,top\n"), "top_4");
    assert_eq!(streamed("id,length\n4,0.5\n"), "4");
}

#[test]
fn ids_stay_distinct_when_they_begin_anew_far_down_a_stream() {
    let schema = read("Particle ID,x,label\n1,0.5,a\n").schema;
    let text = lines("Particle ID,x,Dataset", 400_000, |row| {
        format!("{},0.25,run {}", row % 350_000, row / 350_000)
    });
    let mut seen = std::collections::HashSet::new();
    for batch in schema.batches(file(text), &pool()).unwrap() {
        assert!(
            batch
                .unwrap()
                .ids
                .iter()
                .all(|id| seen.insert(id.into_owned()))
        );
    }
    assert_eq!(seen.len(), 400_000);
}

#[test]
fn repeated_visits_are_not_samples_but_can_be_grouped() {
    let text = lines("patient_id,visit,x,label", 40, |row| {
        format!(
            "P{},{},{},a",
            row / 2,
            ["before", "after"][row % 2],
            noise(row, 0)
        )
    });
    let options = ReadOptions {
        group: Some("patient id".into()),
        ..pool()
    };
    let mut table = try_read(text, &options).unwrap();
    assert_eq!((used(&table), &table.samples), (vec!["visit", "x"], &None));
    table.retain_rows(&Vec::from_iter((0..40).map(|row| row > 36)));
    let groups = table.groups.unwrap();
    assert_eq!(
        (groups.names, groups.of_rows),
        (vec!["P18".into(), "P19".into()], vec![0, 1, 1])
    );
}

#[test]
fn cells_are_kept_as_they_were_typed() {
    let text = "id;depth id;length;notes\na;007;1,50; torn \nb;174859031;NA;\nc;007;3,0;x\n";
    let cells = |options: &ReadOptions, name| {
        let table = try_read(text, options).unwrap();
        table
            .column(name)
            .map(|it| it.cells.iter().collect::<Vec<_>>().join("|"))
    };
    assert_eq!(cells(&pool(), "depth_id").unwrap(), "007|174859031|007");
    assert_eq!(cells(&pool(), "notes").unwrap(), "torn||x");
    assert_eq!(cells(&pool(), "length"), None);
    let all = ReadOptions {
        keeps_numbers_as_typed: true,
        ..pool()
    };
    assert_eq!(cells(&all, "length").unwrap(), "1,50|NA|3,0");

    let mut table = try_read("a,b\n1.0, 20\n2.50,3e1\n", &all).unwrap();
    table.retain_rows(&[false, true]);
    assert_eq!(
        Vec::from_iter(table.columns.iter().map(|it| it.cells.get(0))),
        ["2.50", "3e1"]
    );
}
