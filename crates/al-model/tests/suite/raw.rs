//! Instruments' raw files, made up in their real layouts, and the scales that inputs give.

use std::fs;
use std::path::Path;

use al_data::Label;
use al_model::{DataOptions, Dataset, Store};
use image::{Rgb, RgbImage};
use tempfile::tempdir;

pub fn pool() -> DataOptions {
    let mut options = DataOptions {
        store: Store::none(),
        ..DataOptions::default()
    };
    options.table.label = Label::IfPresent;
    options
}

fn open(path: &Path) -> Dataset {
    Dataset::open(path, &pool(), &|_| ()).unwrap()
}

fn ids(data: &Dataset) -> Vec<String> {
    data.table.ids.iter().map(String::from).collect()
}

fn image(data: &Dataset, row: usize) -> image::DynamicImage {
    image::load_from_memory(&data.images.as_ref().unwrap().read(row).unwrap()).unwrap()
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: f64) {
    assert!(
        (found.unwrap() / expected - 1.0).abs() < 1e-6,
        "{found:?} is not {expected}"
    );
}

#[test]
fn ifcb_samples_give_their_images_and_volumes_in_both_layouts() {
    let folder = tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let later = |size: &str| {
        format!(
            "1,0.5,{}700,800,{size},0,0,0,0,9.5,0.1\r\n",
            "0.1,".repeat(11)
        )
    };
    let triggers = later("0,0,0") + &later("4,3,0") + &later("2,5,12");
    write("D20240101T000000_IFCB100.adc", triggers.as_bytes());
    write(
        "D20240101T000000_IFCB100.hdr",
        b"runTime: 1210.5\t\r\ninhibitTime: 10.5\r\n",
    );
    write("D20240101T000000_IFCB100.roi", &Vec::from_iter(0..22));
    let early = "1,.3,0,0,0,0,0,0,.25,20,67,3,2,1,-.2,\n2,9,0,0,0,0,0,1.25,60,-11,-11,0,0,7,-.4,\n";
    write("IFCB1_2009_001_000000.adc", early.as_bytes());
    write("IFCB1_2009_001_000000.roi", &Vec::from_iter(100..107));
    write("notes.docx", b"");

    let data = open(folder.path());
    assert_eq!(
        ids(&data),
        [
            "D20240101T000000_IFCB100_00002",
            "D20240101T000000_IFCB100_00003",
            "IFCB1_2009_001_000000_00001"
        ]
    );
    assert_eq!(data.table.samples.as_ref().unwrap().of_rows, [0, 0, 1]);
    assert_eq!(
        (image(&data, 1).width(), image(&data, 1).into_bytes()),
        (2, Vec::from_iter(12..22))
    );
    assert_eq!(image(&data, 2).into_bytes(), Vec::from_iter(101..107));
    assert!(
        data.table
            .report
            .to_string()
            .contains("passed over `notes.docx`")
    );

    // Twenty minutes at 0.25 ml a minute; a minute less a second and 0.073 s.
    let scales = data.scales();
    assert_close(scales.volumes_ml[0], 5.0);
    assert_close(scales.volumes_ml[2], 58.927 * 0.25 / 60.0);
    assert_eq!(scales.pixels_um, [None; 3]);

    write("D20240101T000000_IFCB100.roi", &[0; 20]);
    let error = Dataset::open(folder.path(), &pool(), &|_| ())
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("IFCB100_00003") && error.contains("ends before"),
        "{error}"
    );
    write("IFCB1_2009_001_000000.adc", b"1,.3,0,0");
    let options = DataOptions {
        skip_broken: true,
        ..pool()
    };
    let rest = Dataset::open(folder.path(), &options, &|_| ()).unwrap();
    assert_eq!(ids(&rest), ["D20240101T000000_IFCB100_00002"]);
    assert!(
        rest.table
            .report
            .to_string()
            .contains("row 1 is not that of an IFCB trigger")
    );
}

#[test]
fn flowcam_runs_give_their_particles_from_an_export_or_a_list() {
    let folder = tempdir().unwrap();
    let collage = RgbImage::from_fn(30, 20, |x, y| Rgb([8 * x as u8, 12 * y as u8, 7]));
    for run in ["a", "b"] {
        fs::create_dir(folder.path().join(run)).unwrap();
        for name in [
            &format!("{run}_000001.tif"),
            &format!("{run}_000001_bin.tif"),
            "cal_image_000001.tif",
        ] {
            collage.save(folder.path().join(run).join(name)).unwrap();
        }
    }
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let export = "Particle ID,Image File,Image Height,Image Width,Image X,Image Y,Class\n\
        1,a_000001.tif,4,6,0,0,\n2,a_000001.tif,5,3,10,15,Ciliate\n";
    write("a/a.csv", export);
    write(
        "a/a_run_summary.txt",
        "Run:\r\n\tFluid Volume Imaged: 0,0290 ml\r\n\tCalibration Factor: 0.55\r\n",
    );
    let fields = "id|int32\nimage_x|int32\nimage_y|int32\nimage_w|int32\nimage_h|int32\ncal_const|double\ncollage_file|string";
    write(
        "b/b.lst",
        &format!("017\nnum-fields|7\n{fields}\n1|20|2|10|8|1.25|b_000001.tif\n"),
    );

    let data = open(folder.path());
    assert_eq!(ids(&data), ["a_1", "a_2", "b_1"]);
    assert_eq!(
        (&data.table.labels, &*data.table.classes[0]),
        (&vec![None, Some(0), None], "Ciliate")
    );
    for (row, [x, y, width, height]) in [(1, [10, 15, 3, 5]), (2, [20, 2, 10, 8])] {
        let expected = image::imageops::crop_imm(&collage, x, y, width, height).to_image();
        assert_eq!(image(&data, row).to_rgb8(), expected);
    }
    assert!(!data.table.report.to_string().contains("passed over"));
    let scales = data.scales();
    assert_eq!(scales.volumes_ml, [Some(0.029), Some(0.029), None]);
    assert_eq!(scales.pixels_um, [Some(0.55), Some(0.55), Some(1.25)]);

    write("a/a.csv", &export.replace("10,15", "10,16"));
    let error = Dataset::open(folder.path(), &pool(), &|_| ())
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`a_2`") && error.contains("within the collage"),
        "{error}"
    );
}

#[test]
fn exports_give_the_water_behind_each_object() {
    let folder = tempdir().unwrap();
    let scales = |columns: &str, rows: &[&str]| {
        let rows = rows
            .iter()
            .enumerate()
            .map(|(at, row)| format!("o{at},{}.5,{row}\n", 400 + at));
        let path = folder.path().join("export.csv");
        fs::write(
            &path,
            format!(
                "object_id,object_area,sample_id,acq_id,{columns}\n{}",
                String::from_iter(rows)
            ),
        )
        .unwrap();
        open(&path).scales()
    };
    let zooscan = scales(
        "sample_tot_vol,acq_sub_part,process_particle_pixel_size_mm",
        &["s,d1,21,16,0.0106", "s,d2,21,128,0.0106", "t,d1,99999,16,"],
    );
    assert_eq!(
        zooscan.volumes_ml,
        [Some(21e6 / 16.0), Some(21e6 / 128.0), None]
    );
    assert_close(zooscan.pixels_um[0], 10.6);
    assert_eq!(
        (zooscan.pixels_um[2], zooscan.areas_px[1]),
        (None, Some(401.5))
    );

    // 600 litres in 300 ml, of which 2 ml and 1 ml were imaged; the same at half strength.
    let planktoscope = scales(
        "sample_total_volume,sample_concentrated_sample_volume,sample_dilution_factor,acq_imaged_volume",
        &[
            "s,1,600,300,,2",
            "s,1,600,300,,2",
            "s,2,600,300,,1",
            "t,1,600,300,0.5,2",
            "u,1,,300,,2",
        ],
    );
    assert_eq!(
        planktoscope.volumes_ml,
        [Some(6e3), Some(6e3), Some(6e3), Some(2e3), None]
    );
}
