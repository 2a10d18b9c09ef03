//! One run through a script's tree. Every node is a step.

use smallvec::SmallVec;

use super::Document;
use crate::error::Result;
use crate::json::brief;
use crate::script::arithmetic::{apply, cast, is_instance, negate, update, widen};
use crate::script::failure;
use crate::script::functions::{Function, Measure};
use crate::script::heap::{Entries, Heap};
use crate::script::methods::{Method, index};
use crate::script::tree::{Access, Assignment, Expr, Operation, Statement, Step, Target, Type, Variable};
use crate::script::value::Value;
use crate::simd::vectors;

/// Of a vector, for about the time of any other step.
const NUMBERS_PER_STEP: usize = 8;

pub(super) struct Walk<'a> {
    pub heap: &'a mut Heap,
    pub variables: &'a mut [Value],
    pub document: &'a mut dyn Document,
    pub is_expression: bool,
}

/// Where a statement leads.
enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

pub(super) fn truth(value: &Value, is_expression: bool) -> Result<bool> {
    if is_expression && value.is_number() { Ok(value.number()? != 0.0) } else { value.boolean() }
}

impl Walk<'_> {
    pub fn run(mut self, body: &[Statement]) -> Result<Value> {
        match self.block(body)? {
            Flow::Return(result) => self.detached(result),
            _ => Ok(Value::Null),
        }
    }

    fn block(&mut self, statements: &[Statement]) -> Result<Flow> {
        for statement in statements {
            match self.execute(statement)? {
                Flow::Next => {}
                leap => return Ok(leap),
            }
        }
        Ok(Flow::Next)
    }

    fn execute(&mut self, statement: &Statement) -> Result<Flow> {
        self.heap.step(1)?;
        match statement {
            Statement::Evaluate(expr) => self.evaluate(expr).map(|_| Flow::Next),
            Statement::Return(expr) => self.evaluate(expr).map(Flow::Return),
            Statement::Break => Ok(Flow::Break),
            Statement::Continue => Ok(Flow::Continue),
            Statement::Block(statements) => self.block(statements),
            Statement::If { branches, otherwise } => {
                for (condition, branch) in branches {
                    if self.holds(condition)? {
                        return self.execute(branch);
                    }
                }
                otherwise.as_ref().map_or(Ok(Flow::Next), |branch| self.execute(branch))
            }
            Statement::While { condition, body, afterwards } => {
                while self.holds(condition)? {
                    match self.execute(body)? {
                        Flow::Break => break,
                        Flow::Return(result) => return Ok(Flow::Return(result)),
                        Flow::Next | Flow::Continue => {
                            afterwards.as_ref().map(|it| self.evaluate(it)).transpose()?
                        }
                    };
                }
                Ok(Flow::Next)
            }
            Statement::Each { variable, items, body } => self.each(*variable, items, body),
        }
    }

    fn each(&mut self, variable: Variable, items: &Expr, body: &Statement) -> Result<Flow> {
        let items = self.argument(items)?;
        let Value::List(list) = items else { return Err(items.is_not("a list")) };
        let length = self.heap.list(list).len();
        for place in 0..length {
            self.variables[variable.slot] = cast(self.heap.list(list)[place].clone(), variable.declared)?;
            match self.execute(body)? {
                Flow::Break => break,
                Flow::Return(result) => return Ok(Flow::Return(result)),
                _ if self.heap.list(list).len() != length => {
                    return Err(failure("a loop changed its own list"));
                }
                Flow::Next | Flow::Continue => {}
            }
        }
        Ok(Flow::Next)
    }

    fn holds(&mut self, condition: &Expr) -> Result<bool> {
        let value = self.evaluate(condition)?;
        self.truth(&value)
    }

    fn truth(&self, value: &Value) -> Result<bool> {
        truth(value, self.is_expression)
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        self.heap.step(1)?;
        let value = match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Variable(variable) => Ok(self.variables[variable.slot].clone()),
            Expr::List(items) => self.arguments(items).and_then(|items| self.heap.new_list(items.into_vec())),
            Expr::Map(entries) => self.map(entries),
            Expr::Copy(made, original) => self.copy(*made, original),
            Expr::Negate(operand) => negate(&self.evaluate(operand)?),
            Expr::Not(operand) => self.holds(operand).map(|truth| Value::Bool(!truth)),
            Expr::Cast(to, operand) => cast(self.evaluate(operand)?, *to),
            Expr::Operations(first, operations) => self.operations(first, operations),
            Expr::Conditional(parts) => {
                let chosen = if self.holds(&parts[0])? { &parts[1] } else { &parts[2] };
                self.evaluate(chosen)
            }
            Expr::Path(start, accesses) => self.path(start, accesses),
            Expr::Call(Function::Vectors(measure), arguments) => self.measure(*measure, arguments),
            Expr::Call(function, arguments) => function.call(&self.arguments(arguments)?, self.heap),
            Expr::Assign(assignment) => self.assign(assignment),
        };
        self.in_language(value?)
    }

    /// An expression computes with doubles alone, and a field stands for its value.
    #[inline]
    fn in_language(&mut self, value: Value) -> Result<Value> {
        if !self.is_expression {
            return Ok(value);
        }
        Ok(match value {
            Value::Field(field) => {
                self.on_field(field, Method::Value, &[]).and_then(|it| self.in_language(it))?
            }
            Value::Bool(truth) => Value::Double(u8::from(truth).into()),
            _ => value.as_f64().map_or(value, Value::Double),
        })
    }

    /// A value that may be kept: a field becomes a list.
    fn detached(&mut self, value: Value) -> Result<Value> {
        let Value::Field(field) = value else { return Ok(value) };
        let values = (0..self.document.count(field)).map(|place| self.field_value(field, place));
        let values = values.collect::<Result<_>>()?;
        self.heap.new_view(values)
    }

    fn field_value(&self, field: usize, place: usize) -> Result<Value> {
        let value = self.document.value(field, place)?;
        if let Value::Text(text) = &value {
            self.heap.reserve(text.len())?;
        }
        Ok(value)
    }

    /// Elasticsearch's functions take the field's name, and OpenSearch's `doc[name]`.
    fn measure(&mut self, measure: Measure, arguments: &[Expr]) -> Result<Value> {
        let given = match self.argument(&arguments[0])? {
            Value::List(list) => self.heap.list(list).iter().map(|number| Ok(number.number()? as f32)),
            other => return Err(other.is_not("a list of numbers")),
        };
        let given = given.collect::<Result<Vec<_>>>()?;
        self.heap.step(given.len() / NUMBERS_PER_STEP)?;
        let field = match self.evaluate(&arguments[1])? {
            Value::Field(field) => field,
            name => self.document.field(name.text()?)?,
        };
        match self.document.vector(field)? {
            own if own.len() == given.len() => Ok(Value::Double(measure(&given, own))),
            own => Err(failure(format_args!("the vector has {} numbers, not {}", given.len(), own.len()))),
        }
    }

    fn argument(&mut self, expr: &Expr) -> Result<Value> {
        self.evaluate(expr).and_then(|value| self.detached(value))
    }

    fn arguments(&mut self, exprs: &[Expr]) -> Result<SmallVec<[Value; 2]>> {
        exprs.iter().map(|expr| self.argument(expr)).collect()
    }

    fn map(&mut self, pairs: &[(Expr, Expr)]) -> Result<Value> {
        let mut entries = Entries::default();
        for (key, value) in pairs {
            let key = self.argument(key)?;
            entries.insert(self.heap.spelled(&key)?, self.argument(value)?);
        }
        self.heap.new_map(entries)
    }

    fn copy(&mut self, made: Type, original: &Expr) -> Result<Value> {
        match (made, self.argument(original)?) {
            (Type::List, Value::List(list)) => self.heap.new_list(self.heap.list(list).to_vec()),
            (Type::Map, Value::Map(map)) => self.heap.new_map(self.heap.map(map).clone()),
            (_, other) => Err(other.is_not(&format!("a {made:?}"))),
        }
    }

    fn operations(&mut self, first: &Expr, operations: &[Operation]) -> Result<Value> {
        let mut left = self.argument(first)?;
        for operation in operations {
            self.heap.step(1)?;
            let result = match operation {
                Operation::Binary(operator, right) => {
                    apply(*operator, &left, &self.argument(right)?, self.heap)?
                }
                Operation::And(right) => Value::Bool(self.truth(&left)? && self.holds(right)?),
                Operation::Or(right) => Value::Bool(self.truth(&left)? || self.holds(right)?),
                Operation::OrElse(right) if left == Value::Null => self.evaluate(right)?,
                Operation::OrElse(_) => left,
                Operation::InstanceOf(class) => Value::Bool(is_instance(&left, *class)),
            };
            left = self.in_language(result)?;
        }
        Ok(left)
    }

    fn path(&mut self, start: &Expr, accesses: &[Access]) -> Result<Value> {
        let mut value = self.evaluate(start)?;
        for Access { step, passes_null } in accesses {
            self.heap.step(1)?;
            value = match (step, &value) {
                (_, Value::Null) if *passes_null => Value::Null,
                (Step::Member(name, _), Value::Map(map)) => {
                    self.heap.scan(name)?;
                    self.heap.map(*map).get(name).cloned().unwrap_or_default()
                }
                (Step::Member(name, _), Value::Document) => Value::Field(self.document.field(name)?),
                (Step::Member(_, Some(getter)), _) if value != Value::Null => {
                    self.call(value, *getter, &[])?
                }
                (Step::Member(name, _), _) => {
                    return Err(failure(format_args!("{} has no [{}]", value.kind(), brief(name))));
                }
                (Step::Index(key), _) => {
                    let key = self.argument(key).map(|key| self.counted_from_start(&value, key))?;
                    self.call(value, Method::Get, &[key])?
                }
                (Step::Method(method, arguments), _) => {
                    let arguments = self.arguments(arguments)?;
                    self.call(value, *method, &arguments)?
                }
                (Step::RemoveIf(variable, test), _) => self.remove_if(&value, *variable, test)?,
            };
        }
        Ok(value)
    }

    /// In brackets, `-1` is the last item.
    fn counted_from_start(&self, container: &Value, key: Value) -> Value {
        let length = match *container {
            Value::List(list) => self.heap.list(list).len(),
            Value::Field(field) => self.document.count(field),
            _ => return key,
        };
        key.as_i64().filter(|&at| at < 0).map_or(key, |at| Value::Long(at + length as i64))
    }

    fn call(&mut self, on: Value, method: Method, arguments: &[Value]) -> Result<Value> {
        match (&on, method) {
            (Value::Field(field), _) => self.on_field(*field, method, arguments),
            (Value::Document, Method::Get) => {
                self.document.field(&self.heap.spelled(&arguments[0])?).map(Value::Field)
            }
            (Value::Document, Method::ContainsKey) => {
                Ok(Value::Bool(self.document.has_field(&self.heap.spelled(&arguments[0])?)))
            }
            _ => method.call(&on, arguments, self.heap),
        }
    }

    fn on_field(&mut self, field: usize, method: Method, arguments: &[Value]) -> Result<Value> {
        let count = self.document.count(field);
        match method {
            Method::Size => Ok(Value::of_count(count)),
            Method::IsEmpty => Ok(Value::Bool(count == 0)),
            Method::Value | Method::Lat | Method::Lon if count == 0 && self.is_expression => {
                Ok(Value::Double(0.0))
            }
            Method::Value => self.field_value(field, 0),
            Method::Get => self.field_value(field, index(&arguments[0], count.max(1))?),
            Method::VectorValue => {
                let numbers =
                    self.document.vector(field)?.iter().map(|&number| Value::Float(number)).collect();
                self.heap.new_view(numbers)
            }
            Method::Magnitude => Ok(Value::Float(vectors::length(self.document.vector(field)?) as f32)),
            Method::Values => self.detached(Value::Field(field)),
            Method::Lat | Method::Lon | Method::ArcDistance | Method::PlaneDistance => {
                method.call(&self.field_value(field, 0)?, arguments, self.heap)
            }
            _ => method.call(&self.detached(Value::Field(field))?, arguments, self.heap),
        }
    }

    fn remove_if(&mut self, from: &Value, variable: Variable, test: &Expr) -> Result<Value> {
        let Value::List(list) = *from else { return Err(from.is_not("a list")) };
        let items = self.heap.list(list).to_vec();
        self.heap.reserve_items(items.len())?;
        let mut kept = Vec::new();
        for item in &items {
            self.variables[variable.slot] = item.clone();
            kept.extend((!self.holds(test)?).then(|| item.clone()));
        }
        let has_removed = kept.len() < items.len();
        *self.heap.list_mut(list)? = kept;
        Ok(Value::Bool(has_removed))
    }

    fn assign(&mut self, assignment: &Assignment) -> Result<Value> {
        let Assignment { target, operator, value, gives_old_value } = assignment;
        let (old, new) = match target {
            Target::Variable(variable) => {
                let (old, value) = (self.variables[variable.slot].clone(), self.evaluate(value)?);
                let new = match operator {
                    Some(operator) => cast(update(*operator, &old, &value, self.heap)?, variable.declared)?,
                    None => widen(value, variable.declared)?,
                };
                self.variables[variable.slot] = new.clone();
                (old, new)
            }
            Target::Element { container, key } => {
                let container = self.argument(container)?;
                let key = self.argument(key).map(|key| self.counted_from_start(&container, key))?;
                let old = Method::Get.call(&container, std::slice::from_ref(&key), self.heap)?;
                let mut new = self.argument(value)?;
                if let Some(operator) = operator {
                    new = update(*operator, &old, &new, self.heap)?;
                }
                let store = if matches!(container, Value::List(_)) { Method::Set } else { Method::Put };
                store.call(&container, &[key, new.clone()], self.heap)?;
                (old, new)
            }
        };
        Ok(if *gives_old_value { old } else { new })
    }
}
