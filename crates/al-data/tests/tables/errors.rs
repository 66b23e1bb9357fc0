//! Bad input gets one line that gives the place and the cause.

use al_data::ReadOptions;

use crate::files::*;

#[test]
fn faults_in_text_name_their_row_and_column() {
    let far_down = lines("a,label", 200_000, |row| {
        format!("{},x", if row == 199_990 { "oops" } else { "1.5" })
    });
    let mostly_absent = lines("a,label", 400, |row| {
        if row % 3 == 0 {
            format!("0.{row},x")
        } else {
            "ND,x".into()
        }
    });
    for (text, expected) in [
        ("", "the file is empty"),
        ("a,label\n\n", "no rows of data"),
        (
            "Title\n\na,b,label\n1,2,x\n\n3,oops,y\n4,5,x\n",
            "row 6, column `b`: `oops` is not a number",
        ),
        ("a,label\noops,x\n1,y\n2,x\n", "row 2, column `a`: `oops`"),
        (&far_down, "row 199992, column `a`: `oops`"),
        (&mostly_absent, "row 3, column `a`: `ND`"),
        (
            "a,b,label\n1,12%,x\n2,15%,y\n4,31%,y\n",
            "row 2, column `b`: `12%`",
        ),
        (
            "a,label\n1,x\n-inf,y\n",
            "row 3, column `a`: `-inf` is infinite",
        ),
        ("a,label\n1,x\n1e39,y\n", "too large"),
        ("a,label\n1,x\n\"a\nb\x1b\",y\n2,x\n", "`a\\nb\\u{1b}`"),
        (
            "a,b,label\n1,2,x\n3,y\n4,5,x\n",
            "row 3: the row has 2 cells, but the table has 3 columns",
        ),
        (
            "a,b,label\n1,2,x\n3,4,5,y\n4,5,x\n",
            "row 3: the row has 4 cells",
        ),
        (
            "a,label\n1,x\n2,\"y\n3,x\n",
            "row 3: a cell begins with a quote",
        ),
        (
            "a,label\n1,\"x\n2,y\n3,\"z\"\n",
            "row 2: a cell begins with a quote",
        ),
        (
            "a,label\n1,x\n\"2\"5,y\n",
            "row 3: a cell begins with a quote",
        ),
        (
            "a,label\r\n\r\n1,\"x\r\ny\"\r\n\r\noops,z\r\n2,x",
            "row 5, column `a`",
        ),
        ("a,label\n1,5,x\n2,5,y\n", "row 2: the row has 3 cells"),
        ("a,a,label\n1,2,x\n", "columns 1 and 2 are both called `a`"),
        (
            "id,date,label\n1,2024-01-01,x\n",
            "no column can be a feature; left out (date or time): `date`",
        ),
        ("1 1:1\n2 2:1 1:1\n", "row 2: index 1 is out of order"),
        (
            "1 1:1\n2 1:1 oops\n",
            "row 2: `oops` is not of the form index:value",
        ),
        ("1,2 1:1\n", "several labels"),
    ] {
        assert_fails(try_read(text, &ReadOptions::default()), expected);
    }
}

#[test]
fn damaged_and_foreign_files_are_named_as_such() {
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 9].to_vec();
    for (bytes, expected) in [
        (
            cut(gzip("a,label\n1,x\n")),
            "not a complete, readable gzip file",
        ),
        (
            cut(xlsx(&[("a", "a,label\n1,x\n")])),
            "not a complete, readable zip or xlsx file",
        ),
        (
            npy("<f4", false, "(1000000000000, 3)", [0; 12]),
            "too short",
        ),
        (
            npy("<f4", false, "(1, 4294967296)", [0; 12]),
            "the limit is",
        ),
        (
            npy("<f4", false, &"[".repeat(50), []),
            "not that of a plain matrix",
        ),
        (
            npy("<f4", false, "(2, 18446744073709551615)", []),
            "not that of a plain matrix",
        ),
        (
            npy("<f4", false, "(2, 0xffffffffffffffff)", []),
            "not that of a plain matrix",
        ),
        (npy("|u1", false, "(1, 2, 2)", [0; 4]), "shape [1, 2, 2]"),
        (
            npy("<U1", false, "(1, 2)", [0; 8]),
            "floats, integers or booleans",
        ),
        (
            b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01".to_vec(),
            "this is a .png file",
        ),
        (
            b"a\0,\0b\0\n\x001\0,\x002\0".to_vec(),
            "UTF-16 with no byte-order mark",
        ),
        (
            b"% made up\n\n@RELATION x\n@attribute a numeric\n@data\n1\n".to_vec(),
            "an ARFF file",
        ),
        (b"\x89HDF\r\n\x1a\n".to_vec(), "HDF5"),
        (
            b"SQLite format 3\0\x10\0\x01\x01\0\x40\x20\x20\0\0\0\x02".to_vec(),
            "SQLite",
        ),
        (b"[\n  {\"a\": 1}\n]".to_vec(), "a JSON array"),
        (
            b"<!DOCTYPE html>\n<p>Sign in, please".to_vec(),
            "a web page",
        ),
        (zip(&[("content.xml", "<office/>")]), "OpenDocument"),
        (zip(&[("notes.pdf", "")]), "no table, but only `notes.pdf`"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1".to_vec(), "old .xls"),
    ] {
        assert_fails(try_read(bytes, &pool()), expected);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    for (bytes, expected) in [
        (
            "1 1:1\n2 99999999999:1\n".to_owned(),
            "row 2: `99999999999:1` has an index over the limit of 100000",
        ),
        (
            "1 100000:1\n".repeat(20_000),
            "over the limit of 1000000000 cells",
        ),
        ("1,".repeat(100_001), "the limit is 100000"),
        (
            lines("x,label", 3000, |row| format!("0.5,{row}")),
            "column `label`: its 3000 different numbers look like a measurement",
        ),
        (
            lines("x,label", 1001, |row| format!("0.5,c{row}")),
            "the limit is 1000 classes",
        ),
        (
            format!("x,label\n1,\"{}", "a\n".repeat(9 << 20)),
            "row 2: the row is over the limit of 16 MiB",
        ),
    ] {
        assert_fails(try_read(bytes, &pool()), expected);
    }
}

#[test]
fn a_zip_that_declares_too_much_is_refused_unread() {
    let mut bytes =
        zip(&["ecotaxa_1.tsv", "ecotaxa_2.tsv", "ecotaxa_3.tsv"].map(|name| (name, "")));
    for entry in 0..bytes.len() - 28 {
        if bytes[entry..].starts_with(b"PK\x01\x02") {
            let unpacked_size = entry + 24..entry + 28;
            bytes[unpacked_size].fill(0xfe);
        }
    }
    assert_fails(try_read(bytes, &pool()), "more than the limit of 8 GiB");
}

#[test]
fn an_unknown_column_gets_the_nearest_name() {
    assert_fails(
        try_read("width,species\n1,a\n", &labelled_by("specis")),
        "no column `specis`; did you mean `species`?",
    );
}

#[test]
fn training_needs_two_classes_and_labelling_needs_distinct_ids() {
    let mut table = read("id,x,label\np,1,a\nq,2,\np,4,a\n");
    assert_fails(
        table.retain_labelled(),
        "column `label`: every labelled row has the class `a`",
    );
    assert_fails(
        table.check_unique_ids(),
        "data rows 1 and 3 both have the id `p`",
    );
}
