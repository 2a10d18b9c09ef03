//! Runs a script: its inputs and its result here, and the walk through its tree in `walk`.

mod walk;

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use self::walk::{Walk, truth};
use super::failure;
use super::heap::Heap;
use super::tree::{Language, Program};
use super::value::Value;
use crate::error::Result;

/// What `doc` reads: the values of one document, field by field.
pub(crate) trait Document {
    fn has_field(&self, name: &str) -> bool;

    /// A number for the field, which the other methods take.
    fn field(&mut self, name: &str) -> Result<usize>;

    fn count(&self, field: usize) -> usize;

    /// Values ascend. It is an error if there is none at `index`.
    fn value(&self, field: usize, index: usize) -> Result<Value>;

    /// It is an error if the field is of another type, or the document has none.
    fn vector(&mut self, field: usize) -> Result<&[f32]>;
}

/// For a script that has only variables.
pub(crate) struct NoDocument;

impl Document for NoDocument {
    fn has_field(&self, _: &str) -> bool {
        false
    }

    fn field(&mut self, _: &str) -> Result<usize> {
        Err(failure("there is no doc here"))
    }

    fn count(&self, _: usize) -> usize {
        0
    }

    fn value(&self, _: usize, _: usize) -> Result<Value> {
        Err(failure("there is no doc here"))
    }

    fn vector(&mut self, _: usize) -> Result<&[f32]> {
        Err(failure("there is no doc here"))
    }
}

/// A script, ready to run. For each run: set the inputs, call [`Self::run`], and read the result before the next.
pub(crate) struct Runner {
    program: Arc<Program>,
    heap: Heap,
    variables: Vec<Value>,
    /// What they hold before any input is set.
    initial: Vec<Value>,
    params: Value,
    has_run: bool,
}

impl Runner {
    pub(super) fn new(program: Arc<Program>, params: &Map<String, Json>, is_reused: bool) -> Self {
        let mut heap = Heap::default();
        let mut initial = vec![Value::Null; program.slots];
        let all_params = heap.import_map(params);
        for (name, slot) in &program.inputs {
            initial[*slot] = match (name.as_str(), params.get(name)) {
                ("params", _) => all_params.clone(),
                ("doc", _) => Value::Document,
                (_, Some(param)) if program.language == Language::Expression => heap.import(param),
                _ => Value::Null,
            };
        }
        if is_reused {
            heap.keep_all();
        }
        Self { program, heap, variables: initial.clone(), initial, params: all_params, has_run: false }
    }

    /// Gives a variable, such as `_score` or `_value`, its value for the next run.
    pub fn set(&mut self, name: &str, value: Value) {
        self.forget_run();
        if let Some(slot) = self.program.slot_of(name) {
            self.variables[slot] = value;
        }
    }

    /// Adds to `params` for the next run. An expression has them as variables.
    pub fn set_params<'n>(&mut self, more: impl IntoIterator<Item = (&'n str, Value)>) {
        self.forget_run();
        let Value::Map(own) = self.params else { return };
        let mut entries = self.heap.map(own).clone();
        for (name, value) in more {
            if self.program.language == Language::Expression {
                self.set(name, value.clone());
            }
            entries.insert(name.into(), value);
        }
        let params = self.heap.adopt(entries);
        self.set("params", params);
    }

    /// JSON as a value for the next run.
    pub fn import(&mut self, json: &Json) -> Value {
        self.forget_run();
        self.heap.import(json)
    }

    /// The result is never a [`Value::Field`]: that comes as a list.
    pub fn run(&mut self, document: &mut dyn Document) -> Result<Value> {
        self.forget_run();
        self.has_run = true;
        self.heap.renew_limits();
        let is_expression = self.program.language == Language::Expression;
        Walk { heap: &mut self.heap, variables: &mut self.variables, document, is_expression }
            .run(&self.program.body)
    }

    /// A result as a condition.
    pub fn truth(&self, value: &Value) -> Result<bool> {
        truth(value, self.program.language == Language::Expression)
    }

    /// A result or an input as JSON.
    pub fn export(&self, value: &Value) -> Result<Json> {
        self.heap.renew_limits();
        self.heap.export(value, 0)
    }

    /// A result as Java's `toString` spells it.
    pub fn spell(&self, value: &Value) -> Result<Arc<str>> {
        self.heap.spelled(value)
    }

    /// The items of a result that is a list, none for `null`, and otherwise the result alone.
    pub fn items<'v>(&'v self, value: &'v Value) -> &'v [Value] {
        match value {
            Value::List(list) => self.heap.list(*list),
            Value::Null => &[],
            _ => std::slice::from_ref(value),
        }
    }

    fn forget_run(&mut self) {
        if std::mem::take(&mut self.has_run) {
            self.heap.forget_run();
            self.variables.clone_from(&self.initial);
        }
    }
}
