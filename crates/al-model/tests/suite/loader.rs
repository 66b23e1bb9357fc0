//! Reading a pool again, and data that are already in memory.

use std::fs;

use al_model::{Dataset, ModelOptions, Reading};
use ndarray::array;
use tempfile::tempdir;

use crate::raw::pool;

#[test]
fn a_pool_is_read_again_as_at_first_whatever_was_added_or_renamed() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("pool.csv");
    fs::write(&path, "key,length\nk1,1.5\nk2,2.5\nk3,9.5\n").unwrap();
    let mut options = pool();
    options.table.id = Some("key".into());
    let first = Dataset::open(&path, &options, &|_| ()).unwrap();
    let reading: Reading =
        serde_json::from_value(serde_json::to_value(&first.reading).unwrap()).unwrap();

    fs::write(&path, "width,class,length,tag\n7,a,2.5,k2\n8,a,,k3\n").unwrap();
    let again = Dataset::reopen(&path, &reading, &pool(), &|_| ()).unwrap();
    assert_eq!(again.table.features, array![[2.5], [2.5]]);
    assert_eq!(
        (&*again.table.ids.get(1), &again.table.labels),
        ("k3", &vec![None, None])
    );
    assert_eq!(again.content_hashes()[0], first.content_hashes()[1]);
}

#[test]
fn arrays_train_a_model_and_bad_ones_are_refused() {
    let names = || vec!["a".to_owned(), "b".to_owned()];
    let features = array![[0.0, 1.0], [0.2, 1.0], [5.0, 1.0], [5.2, 1.0], [9.0, 9.0]];
    let labels = [Some("None"), Some("None"), Some("-1"), Some("-1"), None];
    let data = Dataset::from_arrays(names(), features.clone(), labels).unwrap();
    let trained = ModelOptions::default().train(data, 0, &|_| ()).unwrap();
    assert_eq!(
        (trained.n_rows, trained.model.classes()),
        (4, &["-1".to_owned(), "None".to_owned()][..])
    );

    assert!(Dataset::from_arrays(names(), features.clone(), [None]).is_err());
    assert!(Dataset::from_arrays(vec![], features, labels).is_err());
    let error = Dataset::from_arrays(names(), array![[1.0, f32::NAN]], [None]).unwrap_err();
    assert!(error.to_string().contains("column `b`"), "{error}");
}
