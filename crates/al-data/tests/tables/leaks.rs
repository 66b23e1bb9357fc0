//! Columns that would give the class away, and missing cells that tell of it.

use al_data::Reason::*;
use al_data::{ReadOptions, Remedy};

use crate::files::*;

const CLASSES: [&str; 3] = ["egg", "larva", "worm"];

/// A table of 90 rows with the columns `size`, `label` and `name`.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> al_data::Table {
    read(lines(&format!("size,label,{name}"), 90, |row| {
        format!("{},{},{}", noise(row, 0), CLASSES[row % 3], cell(row))
    }))
}

/// The columns that are used of a table with this header, where each holds fractions unless its
/// name ends in `#`, for whole numbers.
fn used_of(header: &str) -> String {
    let row = |row: usize| {
        let cell = |(name, column): (&str, u64)| match name.ends_with('#') {
            true => ((noise(row, column) * 20.0) as u32).to_string(),
            false => noise(row, column).to_string(),
        };
        Vec::from_iter(header.split(',').zip(0..).map(cell)).join(",")
    };
    used(&try_read(lines(&header.replace('#', ""), 30, row), &pool()).unwrap()).join(",")
}

#[test]
fn a_copy_of_the_label_is_left_out_whatever_its_name() {
    let copy = with_column("bin", |row| ["30", "10.5", "20"][row % 3].into());
    assert_eq!(left_out(&copy), [("bin", RepeatsLabel)]);
    let with_gaps = with_column("taxon_fr", |row| {
        ["œuf", "larve", "ver", ""][if row < 80 { row % 3 } else { 3 }].into()
    });
    assert_eq!(left_out(&with_gaps), [("taxon_fr", RepeatsLabel)]);
    let of_one_class = with_column("is_egg", |row| (row % 3 == 0).to_string());
    assert_eq!(left_out(&of_one_class), [("is_egg", RepeatsLabel)]);
}

#[test]
fn a_column_that_may_be_a_good_measurement_stays_with_a_warning() {
    let coarser = with_column("moves", |row| (row % 3 > 0).to_string());
    let nearly = with_column("first_guess", |row| CLASSES[row.max(1) % 3].into());
    for table in [coarser, nearly] {
        assert_eq!((used(&table).len(), table.report.warnings.len()), (2, 1));
    }
    let finer = with_column("host", |row| ["a", "b", "c", "d", "e", "f"][row % 6].into());
    assert_eq!((used(&finer).len(), finer.report.warnings.len()), (2, 0));
    let few_rows = read("flag,label\n0,a\n1,b\n0,a\n1,b\n");
    assert_eq!(used(&few_rows), ["flag"]);
}

#[test]
fn other_models_outputs_are_left_out() {
    for name in ["p_egg", "Probability of Larva", "predicted_class", "y_pred"] {
        let table = with_column(name, |row| noise(row, 1).to_string());
        assert_eq!(left_out(&table), [(name, ModelOutput)]);
    }
    assert_eq!(
        used_of("predicted FEV,probability of rain"),
        "predicted FEV,probability of rain"
    );
}

#[test]
fn each_programs_positions_boxes_and_numbers_are_left_out() {
    for (header, expected) in [
        (
            "Area,Mean,X,Y,XM,YM,BX,BY,Width,Slice#,FeretX#,FeretY#,MinFeret",
            "Area,Mean,Width,MinFeret",
        ),
        (
            "ImageNumber#,ObjectNumber#,Metadata_Well#,AreaShape_Area,AreaShape_Center_X,AreaShape_BoundingBoxMinimum_Y#,AreaShape_BoundingBoxArea,Location_CenterMassIntensity_X_DNA,Number_Object_Number#,Parent_Nuclei#,Neighbors_FirstClosestObjectNumber_5#,Intensity_MeanIntensity_DNA",
            "AreaShape_Area,AreaShape_BoundingBoxArea,Intensity_MeanIntensity_DNA",
        ),
        (
            "object_id#,timestep#,labelimage_oid#,Probability of A,Object Area,Object Center_1,Center of the object_1,Bounding Box Maximum_1#,Radii of the object_0",
            "Object Area,Radii of the object_0",
        ),
        (
            "area,centroid-0,centroid_weighted-1,bbox-3#,area_bbox",
            "area,area_bbox",
        ),
        ("x,y,z,carat", "x,y,z,carat"),
    ] {
        assert_eq!(used_of(header), expected);
    }
}

#[test]
fn names_of_files_and_scans_are_not_the_class_unasked() {
    for image in [|at| format!("slide {at}.tif"), |at| format!("well_B{at}")] {
        let text = lines(" ,Label,Area,Mean,Class", 60, |row| {
            let (area, mean) = (noise(row, 0), noise(row, 1));
            format!(
                "{},{},{area},{mean},{}",
                row + 1,
                image(row / 20),
                CLASSES[row % 3]
            )
        });
        let table = read(&text);
        assert_eq!(
            (&table.classes[0], used(&table)),
            (&"egg".into(), vec!["Area", "Mean"])
        );
        assert_eq!(sample_names(&table)[59], image(2));

        let unnamed = text.replacen("Class", "Verdict", 1);
        let error = try_read(&unnamed, &ReadOptions::default()).unwrap_err();
        assert!(error.to_string().contains("perhaps `Verdict`"), "{error}");
        assert_eq!(error.remedy(), Some(Remedy::NameLabel));
        assert_eq!(
            try_read(&unnamed, &labelled_by("Label"))
                .unwrap()
                .classes
                .len(),
            3
        );
    }
    assert_eq!(
        read("Label,Area,Mean\negg,1.5,2\nworm,2.5,1\n").classes,
        ["egg", "worm"]
    );
}

#[test]
fn a_column_that_the_sample_fixes_is_left_out() {
    let text = lines("tow,depth,gear,size,label", 60, |row| {
        let tow = row / 10;
        format!(
            "{},{tow}.5,{},{},{}",
            7 * tow,
            ["wp2", "bongo"][tow % 2],
            noise(row, 0),
            CLASSES[row % 3]
        )
    });
    let options = ReadOptions {
        sample: Some("tow".into()),
        ..pool()
    };
    let table = try_read(&text, &options).unwrap();
    assert_eq!(
        left_out(&table),
        [("depth", FixedBySample), ("gear", FixedBySample)]
    );
    assert_eq!(table.column("depth").unwrap().cells.get(59), "5.5");
    assert_eq!(used(&read(text)).len(), 4);
}

#[test]
fn that_a_cell_is_missing_is_a_feature_where_it_tells_the_class() {
    let cell = |is_missing: bool, row| {
        if is_missing {
            String::new()
        } else {
            noise(row, 1).to_string()
        }
    };
    let table = with_column("tail", |row| cell(row % 3 == 0, row));
    assert_eq!(
        table.schema.feature_names(),
        ["size", "tail", "tail is missing"]
    );
    let new = table
        .schema
        .read(file("size,tail\n1,NaN\n1,0.5\n"), &pool())
        .unwrap();
    assert_eq!(new.features.column(2).to_vec(), [1.0, 0.0]);

    let by_chance = with_column("tail", |row| cell(row % 10 == 0, row));
    assert_eq!(by_chance.schema.feature_names(), ["size", "tail"]);
    let sodium = with_column("salt", |row| ["NA", "K", "CA", "K"][row % 4].into());
    assert_eq!(sodium.features.row(0).to_vec()[1..], [0.0, 0.0, 1.0]);
}

#[test]
fn equal_measurements_under_two_labels_are_named() {
    let measured = read("id,a,b,c,label\np,1.5,2.5,3.5,x\nq,1.5,2.5,3.6,x\nr,1.5,2.5,3.5,y\n");
    assert!(measured.report.warnings[0].contains("`p` (`x`) and `r` (`y`)"));
    let counted = read("a,b,c,label\n1,2,3,x\n1,2,3,y\n");
    assert!(counted.report.warnings.is_empty());
}
