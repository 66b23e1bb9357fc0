use al_image::FeatureSet;
use tempfile::{TempDir, tempdir};

use super::*;

/// A key, 17 features and a checksum.
const ROW_BYTES: u64 = 8 + 17 * 4 + 8;

fn shelf(store: &Store) -> Shelf {
    store.shelf(&ExtractorId::new(FeatureSet::Sipper))
}

fn row(key: u64) -> Vec<f32> {
    (0..17).map(|at| key as f32 - 0.1 * at as f32).collect()
}

fn fill(store: &Store, keys: impl IntoIterator<Item = u64>) {
    let shelf = shelf(store);
    keys.into_iter().for_each(|key| shelf.put(key, &row(key)));
}

/// The keys below 1,000 that are stored, each of which must have its own row.
fn stored(store: &Store) -> Vec<u64> {
    let shelf = shelf(store);
    let found = (0..1000).filter_map(|key| Some((key, shelf.get(key)?)));
    let found = found.inspect(|(key, features)| assert_eq!(*features, row(*key)));
    found.map(|(key, _)| key).collect()
}

fn new_store() -> (TempDir, Store) {
    let folder = tempdir().unwrap();
    let store = Store::at(folder.path());
    (folder, store)
}

fn files(folder: &TempDir) -> Vec<PathBuf> {
    let files = tidy::segment_files(&folder.path().join(FORMAT));
    files.into_iter().map(|file| file.path).collect()
}

/// Makes every segment an hour older.
fn age(folder: &TempDir) {
    for path in files(folder) {
        let file = File::options().write(true).open(path).unwrap();
        let time = file.metadata().unwrap().modified().unwrap();
        file.set_modified(time - Duration::from_secs(3600)).unwrap();
    }
}

#[test]
fn rows_are_found_only_by_the_extractor_that_stored_them() {
    let (_folder, store) = new_store();
    fill(&store, [3, 5]);
    assert_eq!(stored(&store), [3, 5]);
    let older = store.shelf(&ExtractorId::version_1(FeatureSet::Sipper));
    assert_eq!(older.get(3), None);
}

#[test]
fn a_run_that_is_killed_keeps_what_it_had_written() {
    let (_folder, store) = new_store();
    let killed = shelf(&store);
    killed.put(1, &row(1));
    killed.unwritten.lock().unwrap().since -= WRITE_INTERVAL;
    killed.put(2, &row(2));
    std::mem::forget(killed);
    assert_eq!(stored(&store), [1, 2]);
}

#[test]
fn damage_anywhere_loses_rows_and_never_changes_one() {
    let (folder, store) = new_store();
    fill(&store, [1, 2]);
    let path = files(&folder).remove(0);
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 2;
        fs::write(&path, flipped).unwrap();
        assert_eq!(stored(&store).len(), 1);
        fs::write(&path, &whole[..at]).unwrap();
        assert_eq!(stored(&store), [0; 0]);
    }
    fs::write(&path, [&whole[..20], &[0; 9], &whole[29..]].concat()).unwrap();
    fill(&store, [1]);
    assert_eq!(stored(&store), [1, 2]);
    assert_eq!(stored(&store), [1, 2]);
}

#[test]
fn many_runs_at_once_lose_nothing_and_leave_few_files() {
    let (folder, store) = new_store();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let store = &store;
            scope.spawn(move || (0..50).for_each(|run| fill(store, [4 * run + thread, 200])));
        }
    });
    assert_eq!(stored(&store), Vec::from_iter(0..=200));
    assert!(files(&folder).len() <= 16);
}

#[test]
fn the_rows_used_longest_ago_are_dropped_at_the_limit() {
    let (folder, mut store) = new_store();
    store.max_bytes = 3 * ROW_BYTES;
    for key in 1..=3 {
        fill(&store, [key]);
        age(&folder);
    }
    shelf(&store).get(1).unwrap();
    fill(&store, [4]);
    assert_eq!(stored(&store), [1, 3, 4]);

    age(&folder);
    fill(&store, 10..20);
    assert_eq!(stored(&store), Vec::from_iter(10..20));
}

#[test]
fn nothing_is_deleted_while_another_run_reads() {
    let (folder, mut store) = new_store();
    fill(&store, [1]);
    age(&folder);
    let partial = files(&folder)[0].with_extension(segment::PARTIAL);
    fs::write(&partial, "half").unwrap();
    store.max_bytes = 0;
    let reader = shelf(&store);
    fill(&store, []);
    assert!(files(&folder).len() == 1 && partial.exists());
    drop(reader);
    assert!(files(&folder).is_empty() && !partial.exists());
}

#[test]
fn a_folder_that_cannot_be_written_stops_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for store in [Store::at(file.path()), Store::none()] {
        fill(&store, [1]);
        assert_eq!(stored(&store), [0; 0]);
    }
}
