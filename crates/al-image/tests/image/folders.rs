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
    assert_eq!(folder.n_passed_over(), 2);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_dangling_image_is_named() {
    use std::os::unix::fs::symlink;
    let (root, elsewhere) = (folder_of(&[]), folder_of(&[("a.png", PNG)]));
    symlink(elsewhere.path(), root.path().join("linked")).unwrap();
    symlink(root.path(), root.path().join("loop")).unwrap();
    symlink("nowhere", root.path().join("notes.txt")).unwrap();
    symlink("nowhere", root.path().join("gone.png")).unwrap();
    let folder = ImageFolder::scan(root.path()).unwrap();
    let ids: Vec<_> = folder.files().iter().map(|file| &file.id).collect();
    assert_eq!(ids, ["gone.png", "linked/a.png"]);
    assert!(
        Image::open(&folder.files()[0])
            .unwrap_err()
            .to_string()
            .contains("gone.png")
    );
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
            .ends_with("b.png: not a PNG, JPEG, TIFF or BMP image"),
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
