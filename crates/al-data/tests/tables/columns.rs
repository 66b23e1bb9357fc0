//! Which columns become features, and how cells become numbers and classes.

use al_data::Reason::*;
use al_data::{ReadOptions, Remedy};
use ndarray::array;

use crate::files::*;

#[test]
fn ids_dates_files_text_and_counters_are_not_features() {
    let header = "sampleId,n,when,day_code,photo,Comments,story,tag,site,blank,refractive index,reaction time,x,colour,label";
    let table = read(lines(header, 40, |row| {
        let (day, shuffled, colour) = (10 + row % 3, row * 7 % 40, ["red", "green"][row % 2]);
        format!(
            "{},{shuffled},{day}/01/2024,202401{day},{row}.JPG,{colour},seen {row} times,k{row},north,,1.{row},{day},{day},{colour},a",
            row / 2
        )
    }));
    assert_eq!(
        used(&table),
        ["refractive index", "reaction time", "x", "colour"]
    );
    let expected = [
        ("n", RowCounter),
        ("when", Date),
        ("day_code", Date),
        ("Comments", FreeText),
        ("story", FreeText),
        ("tag", Identifier),
        ("site", OneWord),
        ("blank", Empty),
    ];
    assert_eq!(left_out(&table), expected);
    assert_eq!(
        ids(&table)[..2],
        ["0.JPG", "1.JPG"],
        "a sample's id does not name a row"
    );
    assert_eq!(table.samples.unwrap().of_rows[..4], [0, 0, 1, 1]);
}

#[test]
fn flowcam_and_ifcb_exports_keep_only_measurements() {
    let header = "Particle ID,Area (ABD),Calibration Factor,Camera,Capture X,Capture Y,Date,Elapsed Time,Image File,Image Height,Image X,Image Y,Original Reference ID,Source Image,Time,Timestamp";
    let row = |n: usize| {
        format!(
            "{},3.{n},0.55,1,52{n},27{n},2024-04-08,2.{n},run_{n}.tif,35,2{n},0,78E9-{n}B,3{n},10:14:1{n},2024-04-08T10:14:1{n}",
            3 * n + 2
        )
    };
    let flowcam = try_read(lines(header, 3, row), &pool()).unwrap();
    assert_eq!(used(&flowcam), ["Area (ABD)", "Image Height"]);
    assert_eq!(ids(&flowcam), ["2", "5", "8"]);

    let ifcb = try_read(
        "roi_number,Area,BoundingBox_xwidth,numBlobs\n2,700,41,1\n3,5318,93,1\n",
        &pool(),
    )
    .unwrap();
    assert_eq!(used(&ifcb), ["Area", "BoundingBox_xwidth", "numBlobs"]);
}

#[test]
fn uci_files_go_by_column_number() {
    let breast = "1000025,5,1,2\n1002945,5,?,2\n61634,3,4,4\n1016277,6,10,4\n";
    let error = try_read(breast, &ReadOptions::default()).unwrap_err();
    assert_eq!(error.remedy(), Some(Remedy::NumberLabel { n_columns: 4 }));
    let table = try_read(breast, &labelled_by("4")).unwrap();
    assert_eq!(
        table.features,
        array![[5.0, 1.0], [5.0, 4.0], [3.0, 4.0], [6.0, 10.0]]
    );
    assert_eq!(
        (&*ids(&table)[2], &table.incomplete_rows),
        ("61634", &vec![1])
    );
    assert_eq!(
        label_names(&read("5.1,3.5,setosa\n4.9,3,setosa\n7,3.2,other\n")),
        ["setosa", "setosa", "other"]
    );
}

#[test]
fn the_label_is_found_only_where_there_is_no_doubt() {
    assert_eq!(read("x,Class\n1,a\n").classes, ["a"]);
    assert_eq!(read("x,species,label\n1,a,b\n").classes, ["b"]);
    assert_fails(
        try_read("x,class,target\n1,a,b\n", &pool()),
        "any of the columns `class`, `target`",
    );
    assert_fails(
        try_read("x,result\n1,a\n2,a\n4,b\n", &ReadOptions::default()),
        "perhaps `result`",
    );
}

#[test]
fn the_label_under_another_name_does_not_leak() {
    let table = read(lines("x,class_code,label", 8, |row| {
        format!("0.{row},{},{}", row % 2, ["a", "b"][row % 2])
    }));
    assert_eq!(left_out(&table), [("class_code", RepeatsLabel)]);
}

#[test]
fn the_user_overrides_the_rules() {
    let options = ReadOptions {
        id: Some("b".into()),
        use_columns: vec!["Time".into()],
        ignore_columns: vec!["a".into()],
        categorical_columns: vec!["4".into()],
        ..pool()
    };
    let table = try_read("a,b,time,zone\n1,01,5,10\n2,02,9,9\n", &options).unwrap();
    assert_eq!(table.schema.feature_names(), ["time", "zone=9", "zone=10"]);
    assert_eq!(table.features, array![[5.0, 0.0, 1.0], [9.0, 1.0, 0.0]]);
    assert_eq!(ids(&table), ["01", "02"]);
}

#[test]
fn missing_cells_get_the_median_or_the_commonest_category() {
    let table =
        read("x,colour,label\n1,red,a\nNA,Red ,a\n100,?,b\n,green,b\n3,red,b\nNaN,green,a\n");
    assert_eq!(
        table.features.column(0),
        array![1.0, 3.0, 100.0, 3.0, 3.0, 3.0]
    );
    assert_eq!(
        table.features.column(2),
        array![1.0, 1.0, 1.0, 0.0, 1.0, 0.0]
    );
    assert_eq!(table.incomplete_rows, [1, 2, 3, 5]);
    assert!(
        table
            .report
            .to_string()
            .contains("imputed 4 missing cells in `x`, `colour`")
    );
}

#[test]
fn a_column_that_starts_empty_is_judged_on_all_its_rows() {
    let table = read(lines("x,late,label", 30_000, |row| {
        format!("0.5,{},a", if row < 29_998 { "" } else { "2.5" })
    }));
    assert!(table.features.column(1).iter().all(|&value| value == 2.5));
}

#[test]
fn codes_that_are_often_plain_numbers_are_identifiers() {
    let row = |row: usize| {
        format!(
            "0.5,{}{},a",
            if row.is_multiple_of(4) { "PC " } else { "" },
            17_000 + 7 * row
        )
    };
    let table = read(lines("x,ticket,label", 80, row));
    assert_eq!((used(&table), &*ids(&table)[4]), (vec!["x"], "PC 17028"));
}

#[test]
fn codes_with_a_frequent_word_are_categories() {
    let table = read(lines("doors,label", 40, |row| {
        format!("{},a", ["2", "3", "4", "5more"][row % 4])
    }));
    assert_eq!(
        table.schema.feature_names(),
        ["doors=2", "doors=3", "doors=4", "doors=5more"]
    );
}

#[test]
fn spellings_of_a_class_merge_but_codes_stay_apart() {
    let labels = [
        "Copepod", "copepod", "copepod ", "Copepod", "AA", "Aa", "AaBb", "Aabb", "007", "7", "",
        "NA",
    ];
    let table = read(lines("x,label", labels.len(), |row| {
        format!("0.5,{}", labels[row])
    }));
    assert_eq!(
        label_names(&table),
        [
            "Copepod", "Copepod", "Copepod", "Copepod", "AA", "Aa", "AaBb", "Aabb", "007", "7", "",
            ""
        ]
    );
    assert!(
        table
            .report
            .to_string()
            .contains("merged `copepod`, `copepod ` into `Copepod` in `label`\nrows labelled `NA` taken as unlabelled\nkept `AA` and `Aa` apart")
    );
}

#[test]
fn training_keeps_the_labelled_rows_together() {
    let mut table = read("x,label\n1,\n?,b\n7,\n9,a\n");
    assert_eq!(table.retain_labelled().unwrap(), [1, 0]);
    assert_eq!(table.features, array![[7.0], [9.0]]);
    assert_eq!(
        (ids(&table), table.incomplete_rows),
        (vec!["2".into(), "4".into()], vec![0])
    );
}
