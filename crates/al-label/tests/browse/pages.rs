//! Pages of predictions, and accepting them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use al_label::{Browse, Order};
use al_loop::svm_prob::SvmParams;
use al_loop::{Random, Recipe};

use super::*;

fn of_class(class: &str, order: Order, size: usize) -> Browse {
    Browse {
        class: Some(class.into()),
        order,
        size,
        ..Browse::default()
    }
}

fn pairs(page: &[Question]) -> impl Iterator<Item = (&str, &str)> {
    (page.iter()).map(|it| (&*it.id, it.suggestion.as_deref().unwrap()))
}

fn first_page(project: &mut Project, browse: &Browse) -> Vec<Question> {
    let survey = project.survey().unwrap();
    project.browse(&survey, browse).unwrap()
}

#[test]
fn a_page_has_the_exports_classes_for_its_class_and_sample() {
    let field = Field::usual();
    let mut project = field.started();
    let export = project.export().unwrap();
    let expected =
        (export.predictions()).filter(|(id, class)| *class == "b" && number(id) % 2 == 1);
    let expected = BTreeSet::from_iter(expected.map(|(id, _)| id.to_string()));

    let mut browse = of_class("b", Order::Surest, 1000);
    browse.sample = Some("south".into());
    let survey = project.survey().unwrap();
    let page = project.browse(&survey, &browse).unwrap();
    assert_eq!(BTreeSet::from_iter(ids(&page)), expected);
    let piles = project.piles(&survey, Some("south")).unwrap();
    let sizes = BTreeMap::from_iter(piles.iter().map(|it| (&*it.class, it.n_objects)));
    assert_eq!((sizes["b"], sizes.values().sum()), (expected.len(), 300));

    browse.sample = Some("east".into());
    assert_fails(project.browse(&survey, &browse), "`north`");
    assert_fails(
        project.browse(&survey, &of_class("d", Order::Surest, 9)),
        "no class",
    );
    assert_fails(
        project.browse(&survey, &of_class("a", Order::Surest, 1001)),
        "1 to 1000",
    );
}

#[test]
fn each_order_gives_the_head_of_the_whole_pile() {
    let field = Field::usual();
    let mut project = field.started();
    let survey = project.survey().unwrap();
    let mut page = |order, size| {
        project
            .browse(&survey, &of_class("a", order, size))
            .unwrap()
    };
    type Key<'a> = &'a dyn Fn(&Question) -> f64;
    let keys: [(_, Key); 3] = [
        (Order::Surest, &|it| -f64::from(it.confidence.unwrap())),
        (Order::LeastSure, &|it| f64::from(it.confidence.unwrap())),
        (Order::Largest, &|it| -field.place_of(&it.id)[0]),
    ];
    for (order, key) in keys {
        let all = page(order, 1000);
        assert!(all.is_sorted_by_key(key), "{order:?}");
        assert_eq!(page(order, 30), all[..30]);
    }

    let walk = |page: Vec<Question>| -> f64 {
        let places = Vec::from_iter(page.iter().map(|it| field.place_of(&it.id)));
        let step = |pair: &[[f64; 2]]| (pair[0][0] - pair[1][0]).hypot(pair[0][1] - pair[1][1]);
        places.windows(2).map(step).sum()
    };
    assert!(walk(page(Order::Alike, 1000)) < 0.4 * walk(page(Order::Surest, 1000)));
}

#[test]
fn accepting_is_one_action_of_its_own_origin_that_the_model_learns_from() {
    let field = Field::usual();
    let mut project = field.started();
    let before = first_page(&mut project, &of_class("b", Order::Surest, 20));
    let page = first_page(&mut project, &of_class("a", Order::Surest, 100));
    // The person calls them all `b`, which the model must then take up.
    let validated = project
        .validate(page.iter().map(|it| (&*it.id, "b")))
        .unwrap();
    assert_eq!((validated.n_accepted, project.n_labelled()), (100, 160));
    let after = first_page(&mut project, &of_class("b", Order::Surest, 1000));
    assert!(after.iter().any(|it| field.place_of(&it.id)[0] < 20.0));

    let file = rusqlite::Connection::open(field.path("0.al")).unwrap();
    let query = "SELECT event FROM entries WHERE event LIKE '%bulk%'";
    let event: String = file.query_one(query, [], |row| row.get(0)).unwrap();
    assert_eq!(event.matches("\"bulk\"").count(), 100);

    assert_eq!(project.undo().unwrap(), "100 answers");
    assert_eq!(
        first_page(&mut project, &of_class("b", Order::Surest, 20)),
        before
    );
}

#[test]
fn an_old_survey_follows_answers_merges_and_what_was_passed_over() {
    let field = Field::usual();
    let mut project = field.started();
    let survey = project.survey().unwrap();
    let mut browse = of_class("a", Order::Surest, 1000);
    let of_a = project.browse(&survey, &browse).unwrap();
    project.validate(pairs(&of_a[..5])).unwrap();
    browse.passed = vec![
        (of_a[5].id.clone(), "a".into()),
        (of_a[6].id.clone(), "b".into()),
    ];
    assert_eq!(project.browse(&survey, &browse).unwrap(), of_a[6..]);

    project.place_class("a>b").unwrap();
    let with_parts = project.browse(&survey, &browse).unwrap();
    assert!(pairs(&with_parts).any(|(_, class)| class == "b"));
    project.rename_class("b", "a").unwrap();
    let merged = project.browse(&survey, &browse).unwrap();
    assert!(merged.len() == with_parts.len() && pairs(&merged).all(|(_, class)| class == "a"));
}

#[test]
fn each_author_has_their_own_objects() {
    let field = Field::usual();
    let (mut first, mut second) = (field.started(), field.open_as("second"));
    let mut browse = of_class("a", Order::LeastSure, 60);
    let sheet = field.open_as("third").next(20).unwrap();
    let pages = [&mut first, &mut second].map(|project| first_page(project, &browse));
    let asked = field.open_as("fourth").next(20).unwrap();
    let picked = asked.iter().filter(|it| !it.is_audit);
    let all = Vec::from_iter(pages.iter().flatten().chain(&sheet).chain(picked));
    assert_eq!(
        BTreeSet::from_iter(all.iter().map(|it| &it.id)).len(),
        all.len()
    );

    browse.takes_over = true;
    let taken = ids(&first_page(&mut second, &browse));
    assert!(taken.contains(&pages[0][0].id));
}

#[test]
fn accepting_replaces_no_answer_and_gives_no_audit_answer() {
    let field = Field::usual();
    let (mut first, mut second) = (field.started(), field.open_as("second"));
    let everything = Browse {
        size: 1000,
        ..Browse::default()
    };
    let page = first_page(&mut first, &everything);
    // All else is on show, so these are drawn at random.
    let drawn = ids(&second.next(10).unwrap());
    let other = page.iter().find(|it| !drawn.contains(&it.id)).unwrap();
    second.answer([(&*other.id, "odd one")]).unwrap();

    let validated = first.validate(pairs(&page)).unwrap();
    assert_eq!((validated.n_accepted, validated.n_drawn), (529, 10));
    assert_eq!(validated.conflicts[0].theirs, "odd one");
    let labels = BTreeMap::from_iter(first.labels());
    assert!(labels[&*other.id] == "odd one" && drawn.iter().all(|id| !labels.contains_key(&**id)));
    assert_eq!(first.status().unwrap().n_audited, 0);
    let taking = Browse {
        takes_over: true,
        ..everything
    };
    assert_eq!(first_page(&mut first, &taking), []);
}

/// The surest objects leave the pool, so the rest is harder than the audit sample was. A plain SVM
/// on random questions is quick, and leaves the audit no other bias to mend.
#[test]
fn the_audit_stays_true_of_what_is_left() {
    let field = Field::usual();
    let (mut errors, mut drops) = (Vec::new(), Vec::new());
    for seed in 0..40 {
        let mut project = field.init(seed);
        project.set_recipe(Recipe {
            strategy: Arc::new(Random),
            learner: Arc::new(SvmParams::default()),
            start_size: 0,
            ..Recipe::auto()
        });
        let asked = ids(&project.next(250).unwrap());
        field.answer(&mut project, &asked);
        let before = project.status().unwrap().accuracy.unwrap().value;
        let browse = Browse {
            size: 175,
            ..Browse::default()
        };
        let page = first_page(&mut project, &browse);
        let truly = page.iter().map(|it| (&*it.id, field.class_of(&it.id)));
        project.validate(truly).unwrap();

        let export = project.export().unwrap();
        let right = (export.predictions()).filter(|(id, class)| field.class_of(id) == *class);
        let truth = right.count() as f64 / 175.0;
        errors.push(project.status().unwrap().accuracy.unwrap().value - truth);
        drops.push(before - truth);
    }
    let [bias, drop] = [errors, drops].map(|it| it.iter().sum::<f64>() / it.len() as f64);
    // One estimate has a standard deviation of about 0.12, and so their mean one of 0.02.
    assert!(
        bias.abs() < 0.05 && drop > 0.1,
        "{bias} with a drop of {drop}"
    );
}

#[test]
fn a_stored_project_with_a_browsed_page_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let fixture = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-2-browsed");
    for name in ["pool.csv", "project.al"] {
        std::fs::copy(fixture.join(name), folder.path().join(name)).unwrap();
    }
    let project = Project::open(folder.path().join("project.al"), &|_| ()).unwrap();
    let labels = [
        ("o1", "small"),
        ("o2", "small"),
        ("o5", "large"),
        ("o6", "large"),
    ];
    assert_eq!(Vec::from_iter(project.labels()), labels);
}
