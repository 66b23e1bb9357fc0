//! Finding the objects that a sheet's ids stand for.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::state::State;
use crate::error::refuse;
use crate::pool::saved_form;
use crate::store::{Desk, Judgement, ObjectId};
use crate::{Remedy, Result};

/// The object for each of a sheet's `rows`. The pool may have changed since the sheet was made, and
/// either may have been through a spreadsheet. An id that could mean two objects is refused.
pub(super) fn find_objects(
    state: &State,
    desk: &Desk,
    rows: &[(&str, Judgement)],
) -> Result<Vec<ObjectId>> {
    let present = || state.objects().filter(|(_, object)| object.is_present);
    let mut exact: HashMap<_, _> = rows.iter().map(|&(id, _)| (id, None)).collect();
    for (number, object) in present() {
        if let Some(found) = exact.get_mut(&*object.id) {
            *found = Some(number);
        }
    }
    let index = |objects: &mut dyn Iterator<Item = ObjectId>| {
        let mut index = HashMap::<_, Vec<_>>::new();
        for object in objects {
            let key = saved_form(state.id(object));
            index.entry(key).or_default().push(object);
        }
        index
    };
    let alike = LazyCell::new(|| index(&mut present().map(|(number, _)| number)));
    let asked = index(&mut state.open().filter(|&object| state.is_with(object, desk)));

    let last_sent = |object| {
        let offer = state.offer(object).filter(|_| state.is_with(object, desk));
        let shown = (state.shown.get(desk)).filter(|it| it.objects.contains(&object));
        let entries = [offer.map(|it| it.last), shown.map(|it| it.entry)];
        (entries.into_iter().max().flatten()).max(state.doubted.get(&object).copied())
    };
    let last_sheet = state.offers().filter_map(|it| last_sent(it.0)).max();
    let last_sheet = last_sheet.max(state.shown.get(desk).map(|it| it.entry));

    let find = |&(id, judgement): &(&str, Judgement)| {
        let former = state.former_ids.get(id).map_or(&[][..], Vec::as_slice);
        let key = saved_form(id);
        let object = match (exact[id], former) {
            (Some(object), _) | (None, &[(object, _)]) => object,
            (None, _) => match alike.get(&key).map(Vec::as_slice) {
                Some(&[object]) => object,
                _ => refuse!("the pool has no object with the id {id:?}"),
            },
        };

        // The sheet may mean an earlier bearer: one that was on the desk's last sheet, that still
        // waits, or that it has answered before.
        let may_be_meant = |&(other, until): &(ObjectId, _)| {
            let answer = state.answer(other).map(|answer| answer.judgement);
            let fits = (last_sent(other).is_some() && last_sheet < Some(until))
                || answer.is_none_or(|it| it == judgement)
                || state.doubted.contains_key(&other);
            other != object && fits && last_sent(object) < Some(until)
        };
        if former.iter().any(may_be_meant) {
            refuse!(Remedy::NewSheet => "the id {id:?} stood for another object when it was asked for");
        }
        if let Some(asked) = asked.get(&key).filter(|asked| !asked.contains(&object))
            && !rows.iter().any(|row| row.0 == state.id(asked[0]))
        {
            refuse!(
                "the id {id:?} was not asked for, but {:?} was; if a spreadsheet has changed it, open the sheet with its ids as text",
                state.id(asked[0])
            );
        }
        Ok(object)
    };
    rows.iter().map(find).collect()
}
