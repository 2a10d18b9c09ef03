//! One pass over a document's JSON that checks it, extends the mapping and emits its values.
//!
//! A document of mapped fields is read without a tree and without allocating.

use std::borrow::Cow;
use std::sync::Arc;

use jiter::{Jiter, Peek};

use super::dynamic::{self, Change, First, Guess};
use super::field::{Declared, FieldId, Origin};
use super::level::LevelId;
use super::scan::{
    Scalar, ScalarKind, check_nesting, in_source, not_json, open_document, read_scalar, repeated_key,
};
use super::schema::{Dynamic, IGNORED_FIELD, Located, Node, ObjectId, ROOT, Schema};
use super::seen_keys::SeenKeys;
use super::settings::Settings;
use super::shapes::Trail;
use super::survey::{Revision, Survey};
use super::types::{FieldKind, MAX_DIMENSIONS, Meaning};
use super::values::{FieldValue, NO_FIELD, Stored, Values, refused_by};
use super::whole::{MAX_PARTS, Whole, WholeReader};
use crate::codec::number::widen;
use crate::error::{Error, ErrorKind, Result};
use crate::json::brief;

/// Where the values under a key go.
enum Receiver<'a> {
    Field(FieldId),
    Object(ObjectId),
    /// Nowhere: they are only checked.
    Skipped,
    /// To a field or object that the first of them will add.
    New(ObjectId, Cow<'a, str>),
}

pub(super) struct Walk<'a> {
    pub source: &'a str,
    /// Copied when the document first changes it.
    pub schema: Cow<'a, Schema>,
    pub settings: &'a Settings,
    pub refuses_blanks: bool,
    pub survey: Option<&'a Survey>,
    /// Set beside an error that another type for an open guess would avoid.
    pub wanted: &'a mut Option<Revision>,
    pub keys: &'a mut SeenKeys,
    pub out: &'a mut Values,
    /// That of the innermost nested object that is being read.
    pub level: LevelId,
    pub nested_objects: usize,
    pub trail: &'a mut Trail,
}

impl<'a> Walk<'a> {
    pub fn document(mut self, json: &mut Jiter<'_>) -> Result<Option<Arc<Schema>>> {
        open_document(json)?;
        self.object(json, self.schema.object(ROOT).is_enabled().then_some(ROOT), 1)?;
        json.finish().map_err(not_json)?;
        self.finish()
    }

    pub fn finish(mut self) -> Result<Option<Arc<Schema>>> {
        self.emit_constants()?;
        self.check_timestamp()?;
        let Cow::Owned(mut schema) = self.schema else { return Ok(None) };
        schema.link()?;
        schema.check_names(self.settings)?;
        Ok(Some(Arc::new(schema)))
    }

    fn emit_constants(&mut self) -> Result<()> {
        let constants = self.schema.constants.iter().map(|&id| self.schema.field(id));
        for field in constants.filter(|field| field.level == self.level) {
            let text = field.constant.as_deref().unwrap_or_default();
            self.out.push(field, Scalar { kind: ScalarKind::String, text }, true, &mut None)?;
        }
        Ok(())
    }

    fn check_timestamp(&self) -> Result<()> {
        let Some(name) = self.schema.root.timestamp_field() else { return Ok(()) };
        let id = self.schema.named(name).map(|field| field.id);
        match self.out.entries[self.out.first_entry..].iter().filter(|entry| Some(entry.field) == id).count()
        {
            1 => Ok(()),
            count => Err(Error::document(format!(
                "_data_stream_timestamp asks for one value in the field {name:?}, and the document has {count}"
            ))),
        }
    }

    fn object(&mut self, json: &mut Jiter<'_>, mapped: Option<ObjectId>, depth: usize) -> Result<()> {
        check_nesting(depth)?;
        let number = self.keys.start_object();
        let mut next = json.known_object().map_err(not_json)?;
        while let Some(key) = next {
            let node = mapped.and_then(|object| self.schema.object(object).children.get(key).copied());
            self.check_unique(number, key, node)?;
            let mut target = match (node, mapped) {
                (Some(Node::Field(id)), _) => Receiver::Field(id),
                (Some(Node::Object(id)), _) if self.schema.object(id).is_enabled() => Receiver::Object(id),
                (None, Some(object)) => self.follow(object, key)?,
                _ => Receiver::Skipped,
            };
            let peek = json.peek().map_err(not_json)?;
            self.value(json, peek, &mut target, depth)?;
            next = json.next_key().map_err(not_json)?;
        }
        Ok(())
    }

    #[inline]
    fn check_unique(&mut self, number: u64, key: &str, node: Option<Node>) -> Result<()> {
        // Once this document has changed the mapping, a mapped key may have been unmapped a moment ago.
        let needs_hash = node.is_none() || matches!(self.schema, Cow::Owned(_));
        if node.is_some_and(|node| self.keys.repeats_node(number, node))
            || (needs_hash && self.keys.repeats_key(number, key))
        {
            return Err(repeated_key(key));
        }
        Ok(())
    }

    /// The target of a key that has dots or no mapping.
    fn follow(&self, object: ObjectId, key: &str) -> Result<Receiver<'a>> {
        if !self.schema.is_reachable(object, key) {
            return Ok(Receiver::Skipped);
        }
        let place = self.schema.locate(object, key)?;
        self.schema.check_within_reach(self.level, key, &place)?;
        match place {
            Located::Mapped(Node::Field(id)) => Ok(Receiver::Field(id)),
            Located::Mapped(Node::Object(id)) => Ok(Receiver::Object(id)),
            Located::Unmapped(parent, rest) => match self.schema.dynamic(parent) {
                Dynamic::Add | Dynamic::TemplateOrSkip | Dynamic::TemplateOrRefuse => {
                    Ok(Receiver::New(parent, in_source(self.source, rest)))
                }
                Dynamic::Skip => Ok(Receiver::Skipped),
                Dynamic::Refuse => Err(self.not_in_strict_mapping(parent, rest)),
            },
        }
    }

    #[cold]
    fn not_in_strict_mapping(&self, parent: ObjectId, key: &str) -> Error {
        let object = self.schema.object(parent);
        Error::document(format!("the mapping is strict, and has no field {:?}", brief(&object.path_of(key))))
            .with_hint("add the field with `shardwell mapping INDEX --body FILE`")
            .suggesting(key, object.children.keys().map(|key| &**key))
    }

    #[inline(always)]
    fn value(
        &mut self,
        json: &mut Jiter<'_>,
        peek: Peek,
        target: &mut Receiver<'a>,
        depth: usize,
    ) -> Result<()> {
        match peek {
            Peek::Array | Peek::Object => self.compound(json, peek, target, depth),
            _ => {
                let start = json.current_index();
                self.out.reading_at = start as u32 + u32::from(peek == Peek::String);
                let value = read_scalar(json, self.source, peek)?;
                let field = self.field_at(target, value)?;
                field.map_or(Ok(()), |id| self.emit_and_copy(id, value))?;
                match target {
                    Receiver::Field(_) | Receiver::Skipped => {
                        self.trail.push(start..json.current_index(), field)
                    }
                    // Only `null` is no value here.
                    Receiver::Object(_) | Receiver::New(..) => self.trail.spoil(),
                }
                Ok(())
            }
        }
    }

    #[inline(always)]
    pub fn emit_and_copy(&mut self, id: FieldId, value: Scalar<'_>) -> Result<()> {
        let mut stored = None;
        self.emit(id, value, &mut stored)?;
        if self.schema.field(id).copy_to.is_empty() { Ok(()) } else { self.copy(id, value, &mut stored) }
    }

    /// An array or an object, which is one value to some types.
    fn compound(
        &mut self,
        json: &mut Jiter<'_>,
        peek: Peek,
        target: &mut Receiver<'a>,
        depth: usize,
    ) -> Result<()> {
        if peek == Peek::Object || self.has_template_for_array(target) {
            self.map_new(target, First::Object)?;
        }
        match *target {
            Receiver::Field(id) if self.schema.field(id).takes_whole_values() => {
                let value = self.read_whole(json, peek, id, depth)?;
                self.emit_whole(id, &value)
            }
            _ if peek == Peek::Array => self.array(json, target, depth + 1),
            _ => match self.object_at(target)? {
                Some(id) if self.schema.object(id).is_nested == Some(true) => {
                    self.nested_object(json, id, depth + 1)
                }
                mapped => self.object(json, mapped, depth + 1),
            },
        }
    }

    fn read_whole(
        &mut self,
        json: &mut Jiter<'_>,
        peek: Peek,
        id: FieldId,
        depth: usize,
    ) -> Result<Whole<'a>> {
        self.trail.spoil();
        let inside = self.source.get(json.current_index() + 1..).unwrap_or_default();
        self.out.reading_at = (self.source.len() - inside.trim_ascii_start().len()) as u32;
        let field = self.schema.field(id);
        let most_parts = if field.vectors().is_some() { MAX_DIMENSIONS as usize } else { MAX_PARTS };
        WholeReader::new(self.source, most_parts).read(json, peek, depth).map_err(|error| error.within(field))
    }

    #[inline(never)]
    fn emit_whole(&mut self, id: FieldId, value: &Whole) -> Result<()> {
        let field = self.schema.field(id);
        let pushed = self.out.push_whole(field, value).and_then(|()| {
            let mut followers = field.followers.iter().map(|&id| self.schema.field(id));
            followers.try_for_each(|follower| self.out.push_after(field, follower, value))
        });
        if let (Ok(()), Whole::Array(numbers)) = (&pushed, value)
            && field.vectors().is_some_and(|vectors| vectors.length.is_none())
        {
            self.schema.to_mut().field_mut(id).fix_vector_length(numbers.len());
        }
        pushed.or_else(|error| self.ignore_malformed(id, error))
    }

    fn nested_object(&mut self, json: &mut Jiter<'_>, id: ObjectId, depth: usize) -> Result<()> {
        self.trail.spoil();
        self.nested_objects += 1;
        let limit = self.settings.options.limits.nested_objects;
        limit.check("the number of the document's nested objects", || self.nested_objects)?;
        let outer = std::mem::replace(&mut self.level, self.schema.object(id).level);
        self.out.add(NO_FIELD, FieldValue::Object(self.level));
        self.object(json, Some(id), depth)?;
        self.emit_constants()?;
        self.level = outer;
        Ok(())
    }

    /// Whether a template takes a new key's array as one value, as for a vector or a point. Otherwise its first element decides.
    fn has_template_for_array(&self, target: &Receiver) -> bool {
        let Receiver::New(parent, key) = target else { return false };
        self.schema.templated(*parent, key, Guess::OBJECT).is_some_and(|mapping| {
            Declared::read(key, &mapping, self.settings).is_ok_and(|declared| {
                matches!(declared.field.meaning(), Meaning::Opaque | Meaning::Points | Meaning::Shapes)
            })
        })
    }

    /// Maps a new key, name by name: a template for an object may bring fields of its own, or take no new ones.
    fn map_new(&mut self, target: &mut Receiver<'a>, first: First) -> Result<()> {
        while let Receiver::New(parent, key) = target {
            match self.schema.dynamic(*parent) {
                Dynamic::Add => {}
                _ if self.schema.has_template(*parent, key, first) => {}
                Dynamic::TemplateOrRefuse => return Err(self.not_in_strict_mapping(*parent, key)),
                _ => {
                    // A template may match another value under this key, so the document's shape is no guide.
                    self.trail.spoil();
                    *target = Receiver::Skipped;
                    break;
                }
            }
            self.schema.to_mut().add_dynamic(*parent, key, first, self.settings, self.survey)?;
            *target = self.follow(*parent, key)?;
        }
        Ok(())
    }

    fn array(&mut self, json: &mut Jiter<'_>, target: &mut Receiver<'a>, depth: usize) -> Result<()> {
        check_nesting(depth)?;
        let mut next = json.known_array().map_err(not_json)?;
        while let Some(peek) = next {
            self.value(json, peek, target, depth)?;
            next = json.array_step().map_err(not_json)?;
        }
        Ok(())
    }

    fn object_at(&mut self, target: &Receiver) -> Result<Option<ObjectId>> {
        match *target {
            Receiver::Object(id) => Ok(Some(id)),
            Receiver::Field(id) => {
                self.trail.spoil();
                let field = self.schema.field(id);
                *self.wanted = self.is_blank(id).then(|| Revision::after_blanks(field, Guess::OBJECT));
                let error = refused_by(field, Error::document("an object is not a value of this type"));
                self.ignore_malformed(id, error).map(|()| None)
            }
            Receiver::Skipped | Receiver::New(..) => Ok(None),
        }
    }

    #[inline(always)]
    fn field_at(&mut self, target: &mut Receiver<'a>, value: Scalar<'_>) -> Result<Option<FieldId>> {
        match *target {
            Receiver::Field(id) => Ok(Some(id)),
            Receiver::Skipped => Ok(None),
            _ if value.kind == ScalarKind::Null => Ok(None),
            Receiver::Object(_) if value.text.is_empty() && !self.refuses_blanks => Ok(None),
            Receiver::Object(id) => Err(self.schema.not_a_field(id)),
            Receiver::New(..) => self.new_field_at(target, value),
        }
    }

    #[cold]
    fn new_field_at(&mut self, target: &mut Receiver<'a>, value: Scalar<'_>) -> Result<Option<FieldId>> {
        self.map_new(target, First::Scalar(value))?;
        self.field_at(target, value)
    }

    /// Gives a field's value to those that it names in `copy_to`.
    #[inline(never)]
    fn copy(&mut self, id: FieldId, value: Scalar<'_>, stored: &mut Stored) -> Result<()> {
        for copy in 0..self.schema.field(id).copy_to.len() {
            let mut target = self.follow(ROOT, &self.schema.field(id).copy_to[copy])?;
            if let Some(id) = self.field_at(&mut target, value)? {
                self.emit(id, value, stored)?;
            }
        }
        Ok(())
    }

    /// Gives a value to a field and its followers.
    #[inline(always)]
    fn emit(&mut self, id: FieldId, value: Scalar<'_>, stored: &mut Stored) -> Result<()> {
        if self.is_blank(id) {
            self.end_blanks(id, value)?;
        }
        let field = self.schema.field(id);
        if matches!(field.kind, FieldKind::Points(_)) && !field.followers.is_empty() {
            return self.emit_whole(id, &Whole::Scalar(value.kind, value.text.into()));
        }
        if let Err(error) = self.emit_own(id, value, stored) {
            self.misfit(id, value, error)?;
        }
        for place in 0..self.schema.field(id).followers.len() {
            let follower = self.schema.field(id).followers[place];
            if let Err(error) = self.out.push(self.schema.field(follower), value, self.refuses_blanks, stored)
            {
                self.ignore_malformed(follower, error)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn misfit(&mut self, id: FieldId, value: Scalar<'_>, error: Error) -> Result<()> {
        self.ignore_malformed(id, error).inspect_err(|_| self.want_text(id, value))
    }

    /// Lists the field in `_ignored` if it may go without a value that it refused. Otherwise the error stands.
    #[cold]
    fn ignore_malformed(&mut self, id: FieldId, error: Error) -> Result<()> {
        let field = self.schema.field(id);
        match self.schema.named(IGNORED_FIELD) {
            Some(ignored) if field.ignore_malformed && error.kind() != ErrorKind::LimitExceeded => self
                .out
                .push(ignored, Scalar { kind: ScalarKind::String, text: &field.name }, true, &mut None),
            _ => Err(error),
        }
    }

    #[inline(always)]
    fn emit_own(&mut self, id: FieldId, value: Scalar<'_>, stored: &mut Stored) -> Result<()> {
        if let Some(change) = dynamic::change_for(self.schema.field(id), value.text)? {
            self.change(id, change);
        }
        self.out.push(self.schema.field(id), value, self.refuses_blanks, stored)
    }

    #[inline(always)]
    fn is_blank(&self, id: FieldId) -> bool {
        self.survey.is_some_and(|survey| survey.is_blank(id))
    }

    /// Asks for the type of a value that follows nothing but empty strings. A boolean stays text, since a
    /// boolean field would take those as false.
    #[cold]
    fn end_blanks(&mut self, id: FieldId, value: Scalar<'_>) -> Result<()> {
        let (field, guess) = (self.schema.field(id), self.schema.guess(value));
        if matches!(guess.type_name, "text" | "boolean") {
            return Ok(());
        }
        *self.wanted = Some(Revision::after_blanks(field, guess));
        Err(Error::document(format!("{field} must become {}", guess.type_name)))
    }

    #[cold]
    fn want_text(&mut self, id: FieldId, misfit: Scalar<'_>) {
        let field = self.schema.field(id);
        let is_guessed_number = field.number_kind().is_some() && !field.is_templated;
        if is_guessed_number && self.survey.is_some_and(|survey| survey.is_open(id)) {
            *self.wanted = Some(Revision::to_text(field, misfit.text, self.survey));
        }
    }

    #[cold]
    fn change(&mut self, id: FieldId, change: Change) {
        let field = self.schema.to_mut().field_mut(id);
        match change {
            Change::NeverWiden => field.origin = Origin::DynamicExact,
            Change::WidenToDouble => {
                field.kind = FieldKind::double();
                let own = &mut self.out.entries[self.out.first_entry..];
                for entry in own.iter_mut().filter(|entry| entry.field == id) {
                    if let FieldValue::Number(key) = &mut entry.value {
                        *key = widen(*key);
                    }
                }
            }
        }
    }
}
