use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use al_image::FeatureSet;
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempDir;

use super::manifest::{self, Entry, Supply};
use super::plankton::{CLASS_NAMES, Plankton};
use super::store::Store;

/// The digest of "abc", from the SHA-2 standard.
const ABC_SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const WHOLE_REPLY: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc";
const SHORT_REPLY: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na";

fn empty_store() -> (TempDir, Store) {
    let root = TempDir::new().unwrap();
    let store = Store {
        committed: root.path().join("committed"),
        mirror: Some(root.path().join("mirror")),
        cache: root.path().join("cache"),
        patience: Duration::from_secs(15),
    };
    (root, store)
}

/// A data set whose loopback server answers one request, then hangs up or falls silent.
fn served(supply: Supply, reply: &'static str, hang_up: bool) -> Entry {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/abc", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(reply.as_bytes()).unwrap();
        if !hang_up {
            let _ = stream.read(&mut [0]);
        }
    });
    Entry {
        name: "abc".into(),
        file: "abc.txt".into(),
        supply,
        address: Some(address),
        sha256: Some(ABC_SHA256.into()),
        ..manifest::all()[0].clone()
    }
}

fn write(path: PathBuf, bytes: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn committed_files_have_the_manifests_digests() {
    let store = Store {
        mirror: None,
        ..Store::from_environment()
    };
    for dataset in manifest::all()
        .iter()
        .filter(|dataset| dataset.supply == Supply::Committed)
    {
        assert_eq!(
            store.locate(dataset).unwrap(),
            store.committed.join(&dataset.file)
        );
    }
    assert!(
        super::locate("irises")
            .unwrap_err()
            .remedy
            .contains("iris, wine")
    );
}

#[test]
fn a_small_set_is_downloaded_once() {
    let (_root, store) = empty_store();
    let dataset = served(Supply::OnDemand, WHOLE_REPLY, true);
    for _ in 0..2 {
        assert_eq!(fs::read(store.locate(&dataset).unwrap()).unwrap(), b"abc");
    }
}

#[test]
fn a_large_set_is_downloaded_only_on_request() {
    let (_root, store) = empty_store();
    let dataset = served(Supply::OnRequest, WHOLE_REPLY, true);
    assert!(
        store
            .locate(&dataset)
            .unwrap_err()
            .remedy
            .contains("cargo xtask fetch abc")
    );
    assert_eq!(
        store.fetch(&dataset).unwrap(),
        store.locate(&dataset).unwrap()
    );
}

#[test]
fn a_failed_download_says_why_and_leaves_no_file() {
    for (reply, hang_up, cause) in [
        (SHORT_REPLY, true, "disconnected"),
        (SHORT_REPLY, false, "timeout"),
        ("HTTP/1.1 200 OK\r\n\r\nab", true, "sha256"),
        (
            "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabd",
            true,
            "sha256",
        ),
        (
            "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n",
            true,
            "503",
        ),
    ] {
        let (_root, mut store) = empty_store();
        if !hang_up {
            store.patience = Duration::from_millis(200);
        }
        let missing = store
            .fetch(&served(Supply::OnDemand, reply, hang_up))
            .unwrap_err();
        assert!(missing.reason.contains(cause), "{missing}");
        assert_eq!(fs::read_dir(&store.cache).map_or(0, Iterator::count), 0);
    }
}

#[test]
fn the_mirror_stands_in_for_the_network() {
    let (root, store) = empty_store();
    let dataset = served(Supply::OnDemand, SHORT_REPLY, true);
    let mirrored = write(root.path().join("mirror/abc.txt"), "abc");
    assert_eq!(store.locate(&dataset).unwrap(), mirrored);
    assert_eq!(store.fetch(&dataset).unwrap(), store.cache.join("abc.txt"));
}

#[test]
fn a_damaged_copy_is_named_and_then_replaced() {
    let (_root, store) = empty_store();
    let dataset = served(Supply::OnRequest, WHOLE_REPLY, true);
    write(store.cache.join("abc.txt"), "ab");
    assert!(
        store
            .locate(&dataset)
            .unwrap_err()
            .reason
            .contains("abc.txt is damaged")
    );
    assert_eq!(fs::read(store.fetch(&dataset).unwrap()).unwrap(), b"abc");
}

/// An archive laid out like the publisher's, in which every image is one black pixel.
fn plankton_archive(images_per_folder: usize) -> Vec<u8> {
    let mut bitmap = b"BM\x1e\0\0\0\0\0\0\0\x1a\0\0\0\x0c\0\0\0\x01\0\x01\0\x01\0\x18\0".to_vec();
    bitmap.extend([0; 4]);
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for folder in [
        "trichodesmium_puff",
        "copepod_calanoid_eggs",
        "copepod_cyclopoid_oithona",
        "copepod_cyclopoid_copilia",
        "appendicularian_straight",
        "detritus_blob",
    ] {
        let images = (0..images_per_folder).map(|index| format!("{index}.bmp"));
        for name in images.chain(["Thumbs.db".into(), "._0.bmp".into()]) {
            let mut header = tar::Header::new_gnu();
            header.set_size(bitmap.len() as u64);
            header.set_mode(0o644);
            archive
                .append_data(
                    &mut header,
                    format!("2.3/data/{folder}/{name}"),
                    &bitmap[..],
                )
                .unwrap();
        }
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn an_archive_and_its_unpacked_folder_give_the_same_balanced_sample() {
    let (root, store) = empty_store();
    let bytes = plankton_archive(1490);
    let unpacked = root.path().join("mirror/plankton/planktonset");
    tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..]))
        .unpack(&unpacked)
        .unwrap();
    assert_eq!(
        store.locate(manifest::find("plankton").unwrap()).unwrap(),
        unpacked
    );

    let archive = write(root.path().join("set.tar.gz"), bytes);
    let ids = |path: &Path, seed| -> Vec<String> {
        Plankton::load(path, seed)
            .unwrap()
            .images
            .into_iter()
            .map(|image| image.id)
            .collect()
    };
    assert_eq!(ids(&archive, 1), ids(&unpacked, 1));
    assert_ne!(ids(&archive, 1), ids(&archive, 2));

    let plankton = Plankton::load(&archive, 1).unwrap();
    assert_eq!(
        plankton.source,
        "a copy of PlanktonSet 1.0 (archive, 7450 images in the five classes)"
    );
    assert_eq!(
        plankton.classes(),
        (0..5 * 1486).map(|row| row / 1486).collect::<Vec<_>>()
    );
    let oithona = &plankton.images[1486];
    assert_eq!(CLASS_NAMES[oithona.class], "Oithona");
    assert!(oithona.id.starts_with("copepod_cyclopoid_oithona/"));
    assert_eq!(
        plankton.features(FeatureSet::Sipper).unwrap().dim(),
        (7430, 17)
    );
}

#[test]
fn a_cut_or_scanty_plankton_archive_is_refused() {
    let (root, store) = empty_store();
    let whole = plankton_archive(1486);
    for (bytes, cause) in [
        (&whole[..whole.len() - 4], "damaged"),
        (
            &plankton_archive(3)[..],
            "copepod_calanoid* folders hold 3 images",
        ),
    ] {
        write(
            root.path().join("mirror/plankton/planktonset.tar.gz"),
            bytes,
        );
        let missing = store
            .locate(manifest::find("plankton").unwrap())
            .unwrap_err();
        assert!(missing.reason.contains(cause), "{missing}");
    }
}
