//! Splices an update's changes into a source, so that the rest keeps its bytes.
//!
//! Objects merge, other values are replaced where they stand, and new keys go last. A dot in a key stands for
//! an object, so a change finds its field however the two sides spell the path, and the source's spelling stays.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::raw::{self, Member};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{MAX_DEPTH, within};

/// A new value for a key of the object at hand.
#[derive(Clone)]
struct Change<'a> {
    key: Cow<'a, str>,
    /// The key as the update spells it, unless it has been joined or cut.
    quoted_key: Option<&'a str>,
    value: &'a str,
}

/// What becomes of one member of the source.
#[derive(Default)]
struct Fate<'a> {
    replacement: Option<&'a str>,
    /// Changes to the object that it is.
    inner: Vec<Change<'a>>,
}

pub(super) fn merge(old: &str, changes: &str, out: &mut String) -> Result<()> {
    apply(old, changes_in(changes)?, out)
}

fn changes_in(object: &str) -> Result<Vec<Change<'_>>> {
    let change = |Member { key, quoted_key, value, .. }| Change { key, quoted_key: Some(quoted_key), value };
    Ok(raw::members(object)?.into_iter().map(change).collect())
}

/// Each way to cut a key at a dot, the shortest first part first. Dots past a mapping's depth are in no field's path.
fn cuts(key: &str) -> impl Iterator<Item = (&str, &str)> {
    key.match_indices('.').take(MAX_DEPTH).map(|(dot, _)| (&key[..dot], &key[dot + 1..]))
}

fn apply(old: &str, changes: Vec<Change<'_>>, out: &mut String) -> Result<()> {
    let members = raw::members(old)?;
    let dotted = members.iter().flat_map(|member| cuts(&member.key)).map(|(object, _)| object).collect();
    let changes = spread(changes, &dotted)?;
    let mut by_key = HashMap::default();
    for change in &changes {
        if by_key.insert(&*change.key, change.value).is_some() {
            return Err(Error::syntax(format!("the key {:?} is given twice", brief(&change.key))));
        }
    }
    let is_replaced = |key: &str| by_key.get(key).is_some_and(|value| !raw::is_object(value));
    let (fates, added) = assign(&members, &changes, is_replaced)?;

    let mut copied = old.find('{').map_or(0, |brace| brace + 1);
    out.push_str(&old[..copied]);
    let mut is_first = true;
    for (at, (member, fate)) in members.iter().zip(fates).enumerate() {
        let before = &old[copied..member.value_at];
        copied = member.value_at + member.value.len();
        if fate.replacement.is_none() && cuts(&member.key).any(|(object, _)| is_replaced(object)) {
            continue;
        }
        let has_stray_comma = std::mem::take(&mut is_first) && at > 0;
        out.push_str(if has_stray_comma { before.trim_start().trim_start_matches(',') } else { before });
        match fate.replacement {
            Some(new) if !is_same(member.value, new)? => out.push_str(new),
            None if !fate.inner.is_empty() => apply(member.value, fate.inner, out)?,
            _ => out.push_str(member.value),
        }
    }
    for Change { key, quoted_key, value } in added {
        let quoted = quoted_key.map_or_else(|| serde_json::Value::from(&**key).to_string(), str::to_owned);
        out.extend([if std::mem::take(&mut is_first) { "" } else { "," }, &quoted, ":", value]);
    }
    out.push_str(&old[copied..]);
    Ok(())
}

/// Turns `"size": {"width": 1}` into `"size.width": 1` where `size` is among the objects spelt with dots.
fn spread<'a>(changes: Vec<Change<'a>>, dotted: &HashSet<&str>) -> Result<Vec<Change<'a>>> {
    let mut flat = Vec::with_capacity(changes.len());
    for change in changes {
        if raw::is_object(change.value) && dotted.contains(&*change.key) {
            let joined = |Change { key, value, .. }| Change {
                key: format!("{}.{key}", change.key).into(),
                quoted_key: None,
                value,
            };
            flat.extend(spread(changes_in(change.value)?.into_iter().map(joined).collect(), dotted)?);
        } else {
            flat.push(change);
        }
    }
    Ok(flat)
}

/// Gives each change to the members that it concerns, and returns apart those that concern none.
fn assign<'c, 'a>(
    members: &[Member<'_>],
    changes: &'c [Change<'a>],
    is_replaced: impl Fn(&str) -> bool,
) -> Result<(Vec<Fate<'c>>, Vec<&'c Change<'a>>)> {
    let places: HashMap<&str, usize> = members.iter().map(|member| &*member.key).zip(0..).collect();
    let (mut fates, mut added): (Vec<_>, _) = (members.iter().map(|_| Fate::default()).collect(), Vec::new());
    for change in changes {
        let own = places.get(&*change.key).copied();
        match own {
            Some(at) if raw::is_object(members[at].value) && raw::is_object(change.value) => {
                fates[at].inner.extend(changes_in(change.value)?);
            }
            Some(at) => fates[at].replacement = Some(change.value),
            None => {}
        }
        let around = cuts(&change.key).filter(|(object, _)| !is_replaced(object));
        let around = around.filter_map(|(object, rest)| Some((*places.get(object)?, rest))).collect();
        let objects = objects_to_change(members, around, own.is_some())?;
        if own.is_none() && objects.is_empty() {
            added.push(change);
        }
        for (at, rest) in objects {
            fates[at].inner.push(Change { key: rest.into(), quoted_key: None, value: change.value });
        }
    }
    Ok((fates, added))
}

/// Of the members on the way to a dotted key, each with the rest of that key: the objects that have the field,
/// or else the innermost, unless the change `has_place` already.
fn objects_to_change<'k>(
    members: &[Member<'_>],
    around: Vec<(usize, &'k str)>,
    has_place: bool,
) -> Result<Vec<(usize, &'k str)>> {
    let innermost = around.iter().rfind(|&&(at, _)| raw::is_object(members[at].value)).copied();
    if around.len() == 1 && innermost.is_some() && !has_place {
        return Ok(around);
    }
    let mut holders = Vec::new();
    for (at, rest) in around {
        let Member { key, value, .. } = &members[at];
        match holds(value, rest)? {
            true if raw::is_array(value) => {
                return Err(Error::document(format!(
                    "{:?} is inside the list {:?}, so it is not clear which item is to change",
                    brief(&rest),
                    brief(key)
                ))
                .with_hint("give the whole list"));
            }
            true => holders.push((at, rest)),
            false => {}
        }
    }
    Ok(if holders.is_empty() && !has_place { innermost.into_iter().collect() } else { holders })
}

/// Whether a value has anything at or under a dotted path.
fn holds(value: &str, path: &str) -> Result<bool> {
    if raw::is_array(value) {
        return raw::elements(value)?
            .into_iter()
            .try_fold(false, |found, item| Ok(found || holds(item, path)?));
    }
    if !raw::is_object(value) {
        return Ok(false);
    }
    raw::members(value)?.iter().try_fold(false, |found, Member { key, value, .. }| {
        let inside = path.strip_prefix(&**key).and_then(|rest| rest.strip_prefix('.'));
        let is_there = within(key, path).is_some();
        Ok(found || is_there || inside.map_or(Ok(false), |rest| holds(value, rest))?)
    })
}

/// Spacing, escapes and key order make no difference. A number's spelling does: it is the user's to choose.
fn is_same(old: &str, new: &str) -> Result<bool> {
    let pairs = match (old.as_bytes().first(), new.as_bytes().first()) {
        _ if old == new => return Ok(true),
        (Some(b'"'), Some(b'"')) => return Ok(raw::text(old)? == raw::text(new)?),
        (Some(b'['), Some(b'[')) => {
            let (old, new) = (raw::elements(old)?, raw::elements(new)?);
            (old.len() == new.len()).then(|| old.into_iter().zip(new).collect::<Vec<_>>())
        }
        (Some(b'{'), Some(b'{')) => {
            let (old, new) = (raw::members(old)?, raw::members(new)?);
            let mut new = raw::by_key(&new)?;
            let pairs: Option<_> = old.iter().map(|old| Some((old.value, new.remove(&*old.key)?))).collect();
            pairs.filter(|_| new.is_empty())
        }
        _ => None,
    };
    let Some(pairs) = pairs else { return Ok(false) };
    pairs.into_iter().try_fold(true, |same, (old, new)| Ok(same && is_same(old, new)?))
}
