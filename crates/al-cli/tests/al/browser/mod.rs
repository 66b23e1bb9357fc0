//! The page in Chromium and in Firefox, worked by keys and clicks as a person would.

mod actions;
mod browsing;
mod journey;
mod showing;

use crate::sandbox::Sandbox;
use crate::served::{Served, eventually};
use crate::webdriver::{Browser, DOWN, ENTER, ESCAPE, Engine};

/// Makes two tests of each of these functions.
macro_rules! in_each_browser {
    ($($module:ident::$test:ident,)*) => {$(
        mod $test {
            #[test]
            fn chromium() {
                super::$module::$test(super::Engine::Chromium);
            }

            #[test]
            fn firefox() {
                super::$module::$test(super::Engine::Firefox);
            }
        }
    )*};
}

in_each_browser! {
    journey::a_person_labels_undoes_reloads_survives_a_restart_and_exports,
    actions::an_action_applies_to_the_object_on_show_and_only_once,
    actions::a_typed_name_gives_that_very_class,
    actions::each_tab_has_its_own_objects_and_undo_and_is_told_of_a_conflict,
    browsing::only_what_was_seen_and_not_marked_is_accepted,
    browsing::a_pool_is_validated_to_its_end_and_undo_brings_a_page_back,
    browsing::a_key_does_not_answer_an_outline_that_is_scrolled_away,
    browsing::a_search_starts_from_a_class_or_from_any_object,
    browsing::true_size_draws_a_micrometre_as_long_in_every_tile,
    browsing::samples_show_what_al_counts_writes,
    showing::long_names_of_many_classes_are_never_cut_short,
    showing::rows_are_shown_as_they_are_in_the_file,
    showing::review_goes_through_every_label_and_enter_confirms_it,
    showing::a_hung_server_and_the_end_of_the_pool_are_shown,
}

/// A served project and a browser on its page, which must have thrown nothing by the end.
struct Page {
    browser: Browser,
    served: Served,
    sandbox: Sandbox,
}

impl Page {
    fn open(engine: Engine, sandbox: Sandbox) -> Self {
        let (served, browser) = (sandbox.serve(), Browser::start(engine, &sandbox));
        served.wait_for_fit();
        browser.open(&served.url);
        browser.expect("#count", "labelled");
        Self {
            browser,
            served,
            sandbox,
        }
    }

    /// Waits until the page has `n` labels and nothing on its way.
    #[track_caller]
    fn expect_labelled(&self, n: usize) {
        self.browser.expect_n(".saving", 0);
        let is_right = || self.browser.each("#count b", "node.innerText") == [n.to_string()];
        eventually(&format!("{n} labels"), || is_right().then_some(()));
    }

    fn label_of(&self, id: &str) -> Option<String> {
        self.browser.expect_n(".saving", 0);
        self.sandbox.labels().remove(id)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.browser.errors(), [""; 0]);
        }
    }
}

/// A project of `n_rows` whose first `n_labelled` have their classes, `even` and `odd`.
fn parities(n_rows: usize, n_labelled: usize) -> Sandbox {
    let sandbox = Sandbox::with_project(n_rows);
    answer(
        &sandbox,
        (0..n_labelled).map(|n| (format!("o{n}"), ["even", "odd"][n % 2])),
    );
    sandbox
}

fn answer<'a>(sandbox: &Sandbox, answers: impl IntoIterator<Item = (String, &'a str)>) {
    let rows = String::from_iter(
        answers
            .into_iter()
            .map(|(id, class)| format!("{id},{class}\n")),
    );
    sandbox.write("answers.csv", format!("id,label\n{rows}"));
    sandbox.al("answer p.al answers.csv --as colleague");
}

fn outlined(browser: &Browser) -> String {
    eventually("an outlined object", || {
        browser
            .each("section:not([hidden]) .cursor", "node.title")
            .pop()
    })
}

/// The selector of the item with this `id`, in the view on show.
fn item(id: &str) -> String {
    format!("main > :not([hidden]) .item[title='{id}']")
}

fn click_item(browser: &Browser, id: &str) {
    browser.click(&format!("{} .verdict", item(id)));
}

/// The ids of the batch, once it has suggestions.
fn suggested_batch(browser: &Browser) -> Vec<String> {
    browser.expect("#accept-all", "Accept 16");
    browser.each("#batch .item", "node.title")
}
