use std::fs;

use al_image::{Extractor, FeatureSet, Image, ImageFolder};
use tempfile::TempDir;

use crate::{JPEGS, PNG};

fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    // Its own name begins with a dot, which must not hide it.
    let root = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

#[test]
fn images_are_listed_in_order_with_labels_and_without_strays() {
    let names = [
        "snow/2024/c.TIF",
        "loose.png",
        "Ögon fläck/b.JPG",
        "snow/a.jpeg",
        "snow/folder.png/d.bmp",
        "snow/Thumbs.db",
        "notes.txt",
        "snow/._a.jpeg",
        ".thumbnails/a.png",
        "snow/@eaDir/a.jpeg/small.jpg",
    ];
    let root = folder_of(&names.map(|name| (name, PNG)));
    let folder = ImageFolder::scan(root.path()).unwrap();
    let listed: Vec<_> = folder
        .files()
        .iter()
        .map(|file| (&*file.id, file.label.as_deref()))
        .collect();
    let snow = Some("snow");
    let expected = [
        (names[1], None),
        (names[0], snow),
        (names[3], snow),
        (names[4], snow),
        (names[2], Some("Ögon fläck")),
    ];
    assert_eq!(listed, expected);
    let passed_over: Vec<_> = folder.passed_over().iter().map(|file| &file.id).collect();
    assert_eq!(passed_over, ["notes.txt", "snow/Thumbs.db"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_those_that_dangle_are_named() {
    use std::os::unix::fs::symlink;
    let (root, elsewhere) = (folder_of(&[]), folder_of(&[("a.png", PNG)]));
    symlink(elsewhere.path(), root.path().join("linked")).unwrap();
    symlink(root.path(), root.path().join("loop")).unwrap();
    symlink("nowhere", root.path().join("notes.txt")).unwrap();
    symlink("nowhere", root.path().join("gone.png")).unwrap();
    symlink("nowhere", root.path().join("latest")).unwrap();
    symlink("itself", root.path().join("itself")).unwrap();
    symlink("nowhere", root.path().join(".#lock")).unwrap();
    let folder = ImageFolder::scan(root.path()).unwrap();
    let ids: Vec<_> = folder.files().iter().map(|file| &file.id).collect();
    assert_eq!(ids, ["linked/a.png"]);
    assert_eq!(
        folder.notes(),
        ["passed over `gone.png`, `itself`, `latest`, `notes.txt` (a link that leads nowhere)"]
    );
}

#[test]
fn files_that_are_not_read_are_named_for_what_they_are() {
    let iso = |brand: &str| format!("\0\0\0\x18ftyp{brand}\0\0\0\0mif1{brand}").into_bytes();
    for (name, bytes, kind) in [
        ("IMG_1.HEIC", iso("heic"), "HEIC"),
        ("a.avif", iso("avif"), "AVIF"),
        ("tow.mp4", iso("mp42"), "MP4"),
        ("a.gif", b"GIF89a".into(), "GIF"),
        ("plate.pdf", b"%PDF-1.7".into(), "PDF"),
        ("DSC_1.NEF", b"MM\0*".into(), "RAW"),
        ("D20220522T003051_IFCB134.roi", vec![200; 9], "IFCB"),
    ] {
        let beside = folder_of(&[(name, &bytes), ("a.png", PNG)]);
        let alone = folder_of(&[(name, &bytes)]);
        for message in [
            ImageFolder::scan(beside.path()).unwrap().notes().concat(),
            ImageFolder::scan(alone.path()).unwrap_err().to_string(),
        ] {
            let (_, after_name) = message.split_once(name).unwrap();
            assert!(after_name.contains(kind), "{message}");
        }
    }
    let misnamed = Image::decode(&iso("heic")).unwrap_err().to_string();
    assert!(misnamed.contains("HEIC"), "{misnamed}");
}

#[test]
fn many_other_files_take_few_lines() {
    let names: Vec<_> = (0..40)
        .flat_map(|number| [format!("{number}.csv"), format!("log.x{number}")])
        .chain(["a.png".to_owned()])
        .collect();
    let root = folder_of(&Vec::from_iter(
        names.iter().map(|name| (&**name, &b"1"[..])),
    ));
    let notes = ImageFolder::scan(root.path()).unwrap().notes();
    assert_eq!(notes.len(), 13);
    assert!(notes[0].ends_with("`12.csv` and 35 more") && notes[12].ends_with("and 24 more"));
}

#[test]
fn a_folder_without_images_is_an_error() {
    let root = folder_of(&[("a.gif", b"GIF89a")]);
    assert!(
        ImageFolder::scan(root.path())
            .unwrap_err()
            .to_string()
            .contains("no PNG")
    );
    assert!(
        ImageFolder::scan(root.path().join("absent"))
            .unwrap_err()
            .to_string()
            .contains("absent")
    );
}

#[test]
fn rows_keep_their_order_and_broken_files_are_named() {
    let root = folder_of(&[
        ("a.png", PNG),
        ("b.png", b""),
        ("c.png", JPEGS[0]),
        ("d.jpg", b"<html>"),
        ("e.jpg", JPEGS[1]),
    ]);
    let folder = ImageFolder::scan(root.path()).unwrap();
    let extractor = Extractor::new(FeatureSet::Shape).unwrap();
    let error = extractor
        .extract_all(folder.files(), Image::open)
        .unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("b.png: not a PNG, JPEG, TIFF, BMP or WebP image"),
        "{error}"
    );

    let readable = [0, 2, 4].map(|index| &folder.files()[index]);
    let features = extractor.extract_all(&readable, Image::open).unwrap();
    for (row, file) in features.rows().into_iter().zip([PNG, JPEGS[0], JPEGS[1]]) {
        assert_eq!(
            row.to_vec(),
            extractor.extract(&Image::decode(file).unwrap())
        );
    }
}
