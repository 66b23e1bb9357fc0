//! EcoTaxa's exports, backups and zips.

use al_data::AnnotationStatus::{Predicted, Validated};
use ndarray::array;

use crate::files::*;

pub fn backup() -> String {
    let text = "\
object_id,img_file_name,img_rank,object_lat,object_depth_min,object_date,object_annotation_status,object_annotation_category,object_label,object_bx,object_x,object_area,object_mean,sample_volume,classif_auto_score
[t],[t],[f],[f],[f],[t],[t],[t],[f],[f],[f],[f],[f],[f],[f]
a,a0.jpg,0,43.6,1,20140607,validated,Oithona,4,97,3.5,710,237.5,2.5,0.9
b,b0.jpg,0,43.7,2,20140607,predicted,detritus,9,12,1.5,520,201.5,2.5,0.4
a,a1.jpg,1,43.6,1,20140607,validated,Oithona,4,97,3.5,710,237.5,2.5,0.9
";
    text.replace(',', "\t")
}

#[test]
fn only_measurements_are_features_and_only_validated_categories_are_labels() {
    let quote = |line: &str| format!("\"{}\"\n", line.replace('\t', "\"\t\""));
    let export: String = backup()
        .lines()
        .filter(|line| !line.starts_with("[t]"))
        .map(quote)
        .collect();
    for text in [backup(), format!("\u{feff}{export}")] {
        let table = read(text);
        assert_eq!(used(&table), ["object_area", "object_mean"]);
        assert_eq!(table.features, array![[710.0, 237.5], [520.0, 201.5]]);
        assert_eq!(
            (label_names(&table), table.classes.len()),
            (vec!["Oithona", ""], 1)
        );
        assert_eq!(ids(&table), ["a", "b"]);
        let objects = table.ecotaxa.unwrap();
        assert_eq!(objects[0].images, ["a0.jpg", "a1.jpg"]);
        assert_eq!(
            [objects[0].status, objects[1].status],
            [Validated, Predicted]
        );
    }
}

#[test]
fn retyped_headers_are_still_ecotaxas() {
    let table = read(backup().replace('_', " ").to_uppercase());
    assert_eq!(used(&table), ["OBJECT AREA", "OBJECT MEAN"]);
    assert_eq!(label_names(&table), ["OITHONA", ""]);
}

#[test]
fn prediction_merges_an_objects_rows_too() {
    let schema = read(backup()).schema;
    let batches: Vec<_> = schema
        .batches(file(backup()), &pool())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert_eq!(batches[0].ids.iter().collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn two_objects_that_share_an_id_are_both_kept() {
    let table = read(backup().replace("\nb\t", "\na\t"));
    assert_eq!(table.features.nrows(), 2);
    assert_fails(table.check_unique_ids(), "both have the id `a`");
}

#[test]
fn the_files_of_a_zip_join_by_column_name() {
    let second = "object_mean\tobject_area\tobject_id\timg_file_name\n1.5\t7\tc\tc.jpg\n";
    let archive = |second: &str| {
        zip(&[
            ("s1/ecotaxa_s1.tsv", backup().as_str()),
            ("s2/ecotaxa_s2.tsv", second),
            ("s2/c.jpg", ""),
        ])
    };
    let table = read(archive(second));
    assert_eq!(table.features.row(2), array![7.0, 1.5]);
    assert_eq!(table.ecotaxa.unwrap()[2].images, ["s2/c.jpg"]);
    let damaged = format!("{second}2.5\toops\td\td.jpg\n3.5\t9\te\te.jpg\n");
    assert_fails(
        try_read(archive(&damaged), &pool()),
        "ecotaxa_s2.tsv, row 3, column `object_area`",
    );
}

#[test]
fn homonyms_are_kept_apart_by_as_many_ancestors_as_it_takes() {
    let classes = |column: &str, taxa: &[(&str, &str)]| {
        let header = format!(
            "object_id,object_area,object_annotation_status,object_annotation_category,{column}"
        );
        let row = |at: usize| format!("o{at},1.{at},validated,{},{}", taxa[at].0, taxa[at].1);
        read(lines(&header, taxa.len(), row)).classes
    };
    let lineages = [
        ("head", "living>Chaetognatha>part>head"),
        ("head", "living>Appendicularia>part>head"),
        ("egg", "living>other>egg"),
        ("egg", "living>other>egg"),
    ];
    assert_eq!(
        classes("object_annotation_hierarchy", &lineages),
        ["egg", "head<part<Appendicularia", "head<part<Chaetognatha"]
    );
    let parents = [
        ("part", "Annelida"),
        ("part", "Cnidaria<Metazoa"),
        ("egg", "other"),
    ];
    assert_eq!(
        classes("object_annotation_parent_category", &parents),
        ["egg", "part<Annelida", "part<Cnidaria"]
    );
}

#[test]
fn an_unpacked_export_reads_as_its_zip_does() {
    let of_sample = |name: &str| {
        backup()
            .replace("\na\t", &format!("\n{name}a\t"))
            .replace("\nb\t", &format!("\n{name}b\t"))
    };
    let files = [
        ("s1/ecotaxa_S1.tsv", of_sample("1")),
        ("s2/ecotaxa_S2.txt", of_sample("2")),
    ];
    let folder = folder(&files);
    for table in [
        read(zip(&files)),
        al_data::Table::read(folder.path(), &pool()).unwrap(),
    ] {
        assert_eq!(ids(&table), ["1a", "1b", "2a", "2b"]);
        assert_eq!(table.samples.as_ref().unwrap().of_rows, [0, 0, 1, 1]);
        assert_eq!(table.column("object_depth_min").unwrap().cells.get(3), "2");
        assert_eq!(table.ecotaxa.unwrap()[3].images, ["s2/b0.jpg"]);
    }
}
