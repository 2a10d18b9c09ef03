//! Expressions, by Java's precedence.

use std::ops::RangeInclusive;

use super::{Parser, promotion, type_named, unsupported};
use crate::error::{Error, Result};
use crate::script::functions::{Function, constant};
use crate::script::lexer::{self, is_word};
use crate::script::methods::Method;
use crate::script::tree::{Access, Assignment, Expr, Language, Operation, Operator, Step, Target, Type};
use crate::script::value::Value;

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 11] = [
    &["?:"],
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">=", "instanceof"],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn operator(sign: &str) -> Option<Operator> {
    Some(match sign {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        "&" => Operator::BitAnd,
        "|" => Operator::BitOr,
        "^" => Operator::BitXor,
        "<<" => Operator::ShiftLeft,
        ">>" => Operator::ShiftRight,
        ">>>" => Operator::ShiftRightUnsigned,
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.scoped(|this| {
            let first = this.operations(0)?;
            if this.take("?") {
                let then = this.expression()?;
                this.expect(":")?;
                return Ok(promotion::conditional(first, then, this.expression()?));
            }
            // The comparisons that end in `=` were taken as operations.
            let operator = match this.peek(0).strip_suffix('=').map(|sign| (sign, operator(sign))) {
                Some(("", _)) => None,
                Some((sign, Some(operator))) if !sign.ends_with('=') => Some(operator),
                _ => return Ok(first),
            };
            this.next += 1;
            let (target, value) = (this.target(first)?, this.expression()?);
            Ok(Expr::Assign(Box::new(Assignment { target, operator, value, gives_old_value: false })))
        })
    }

    fn target(&self, assigned: Expr) -> Result<Target> {
        let refusal = || Error::argument("only a declared variable, a key or an element can be assigned to");
        match assigned {
            Expr::Variable(variable) if self.inputs.iter().all(|(_, slot)| *slot != variable.slot) => {
                Ok(Target::Variable(variable))
            }
            Expr::Path(start, mut accesses) => {
                let key = match accesses.pop().map(|last| last.step) {
                    Some(Step::Member(name, _)) => Expr::Constant(Value::Text(name)),
                    Some(Step::Index(key)) => key,
                    _ => return Err(refusal()),
                };
                Ok(Target::Element { container: Expr::Path(start, accesses), key })
            }
            _ => Err(refusal()),
        }
    }

    /// Takes the operators from this level of [`PRECEDENCE`] on.
    fn operations(&mut self, loosest: usize) -> Result<Expr> {
        let first = self.unary()?;
        let mut operations = Vec::new();
        loop {
            let sign = self.peek(0);
            let Some(level) = (loosest..PRECEDENCE.len()).find(|&level| PRECEDENCE[level].contains(&sign))
            else {
                break;
            };
            self.next += 1;
            if sign == "instanceof" {
                operations.push(Operation::InstanceOf(self.type_name()?));
                continue;
            }
            let right = self.scoped(|this| this.operations(level + 1))?;
            operations.push(match (sign, operator(sign)) {
                (_, Some(operator)) => Operation::Binary(operator, right),
                ("&&", _) => Operation::And(right),
                ("||", _) => Operation::Or(right),
                _ => Operation::OrElse(right),
            });
        }
        Ok(if operations.is_empty() { first } else { Expr::Operations(Box::new(first), operations) })
    }

    fn unary(&mut self) -> Result<Expr> {
        let sign = self.peek(0);
        if let ("(", Some(to), ")") = (sign, type_named(self.peek(1)), self.peek(2)) {
            self.next += 3;
            return Ok(Expr::Cast(to, Box::new(self.scoped(Self::unary)?)));
        }
        if !matches!(sign, "-" | "+" | "!" | "~" | "++" | "--") {
            let operand = self.path()?;
            let sign = self.peek(0);
            return if self.take("++") || self.take("--") {
                self.count(operand, sign, true)
            } else {
                Ok(operand)
            };
        }
        self.next += 1;
        if sign == "-" && self.peek(0).starts_with(|first: char| first.is_ascii_digit()) {
            return self.number(sign);
        }
        let operand = Box::new(self.scoped(Self::unary)?);
        let with = |operator, number| vec![Operation::Binary(operator, Expr::Constant(Value::Int(number)))];
        Ok(match sign {
            "-" => Expr::Negate(operand),
            "!" => Expr::Not(operand),
            "+" => Expr::Operations(operand, with(Operator::Multiply, 1)),
            "~" => Expr::Operations(operand, with(Operator::BitXor, -1)),
            _ => self.count(*operand, sign, false)?,
        })
    }

    /// `++` or `--`.
    fn count(&self, counted: Expr, sign: &str, gives_old_value: bool) -> Result<Expr> {
        let (target, value) = (self.target(counted)?, Expr::Constant(Value::Int(1)));
        Ok(Expr::Assign(Box::new(Assignment {
            target,
            operator: operator(&sign[1..]),
            value,
            gives_old_value,
        })))
    }

    fn path(&mut self) -> Result<Expr> {
        let start = self.primary()?;
        let mut accesses = Vec::new();
        loop {
            let passes_null = self.take("?.");
            let step = if passes_null || self.take(".") {
                self.member()?
            } else if self.take("[") {
                let key = self.expression()?;
                self.expect("]").map(|()| Step::Index(key))?
            } else {
                break;
            };
            accesses.push(Access { step, passes_null });
        }
        Ok(if accesses.is_empty() { start } else { Expr::Path(Box::new(start), accesses) })
    }

    fn member(&mut self) -> Result<Step> {
        let name = self.word()?;
        if self.peek(0) != "(" {
            return Ok(Step::Member(name.into(), Method::getter(name)));
        }
        if name == "removeIf" {
            return self.scoped(Self::predicate);
        }
        let (method, arity) = Method::named(name).ok_or_else(|| unsupported("method", name))?;
        Ok(Step::Method(method, self.arguments(name, arity)?))
    }

    /// `(item -> test)`, the one lambda that there is.
    fn predicate(&mut self) -> Result<Step> {
        self.expect("(")?;
        let is_enclosed = self.take("(");
        let name = self.word()?;
        if is_enclosed {
            self.expect(")")?;
        }
        self.expect("->")?;
        let step = Step::RemoveIf(self.declare(name, Type::Any)?, self.expression()?);
        self.expect(")").map(|()| step)
    }

    fn arguments(&mut self, name: &str, arity: RangeInclusive<usize>) -> Result<Vec<Expr>> {
        self.expect("(")?;
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        if !arity.contains(&arguments.len()) {
            return Err(Error::unsupported(format!(
                "{name:?} with {} arguments is not supported",
                arguments.len()
            )));
        }
        Ok(arguments)
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek(0);
        match token.as_bytes().first() {
            Some(b'(') => self.in_parentheses(),
            Some(b'[') => self.collection(),
            Some(b'0'..=b'9') => self.number(""),
            Some(b'\'' | b'"') => self.expect(token).and(lexer::string(token)).map(Expr::Constant),
            _ => self.named(),
        }
    }

    fn number(&mut self, sign: &str) -> Result<Expr> {
        let token = self.peek(0);
        self.next += 1;
        Ok(Expr::Constant(match (self.language, format!("{sign}{token}").parse()) {
            (Language::Expression, Ok(number)) => Value::Double(number),
            _ => lexer::number(sign, token)?,
        }))
    }

    /// `[a, b]`, `[k: v]` or `[:]`.
    fn collection(&mut self) -> Result<Expr> {
        self.expect("[")?;
        if self.take(":") {
            return self.expect("]").map(|()| Expr::Map(Vec::new()));
        }
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        while !self.take("]") {
            if items.len() + entries.len() > 0 {
                self.expect(",")?;
            }
            let first = self.expression()?;
            if !entries.is_empty() || (items.is_empty() && self.peek(0) == ":") {
                self.expect(":")?;
                entries.push((first, self.expression()?));
            } else {
                items.push(first);
            }
        }
        Ok(if entries.is_empty() { Expr::List(items) } else { Expr::Map(entries) })
    }

    fn named(&mut self) -> Result<Expr> {
        let name = self.word()?;
        let is_class = name.starts_with(|first: char| first.is_ascii_uppercase())
            && self.locals.iter().all(|(local, _)| *local != name);
        match name {
            "true" | "false" => Ok(Expr::Constant(Value::Bool(name == "true"))),
            "null" => Ok(Expr::Constant(Value::Null)),
            "new" => self.construction(),
            _ if is_class && self.peek(0) == "." && is_word(self.peek(1)) => {
                let name = format!("{name}.{}", self.peek(1));
                self.next += 2;
                constant(&name).map_or_else(|| self.call(&name), |value| Ok(Expr::Constant(value)))
            }
            _ if self.language == Language::Formula && self.take(".") => {
                let name = format!("{name}.{}", self.word()?);
                self.variable(&name).map(Expr::Variable)
            }
            _ if self.peek(0) == "(" => self.call(name),
            _ => self.variable(name).map(Expr::Variable),
        }
    }

    fn call(&mut self, name: &str) -> Result<Expr> {
        let function = match self.language {
            Language::Painless | Language::Formula => Function::named(name),
            Language::Expression => Function::in_expression(name),
        };
        let function = function.ok_or_else(|| unsupported("function", name))?;
        Ok(Expr::Call(function, self.arguments(name, function.arity()..=function.arity())?))
    }

    fn construction(&mut self) -> Result<Expr> {
        let class = self.word()?;
        let made = type_named(class).filter(|made| matches!(made, Type::List | Type::Map));
        let made = made.ok_or_else(|| unsupported("constructor", class))?;
        Ok(match self.arguments(class, 0..=1)?.pop() {
            Some(original) => Expr::Copy(made, Box::new(original)),
            None if made == Type::List => Expr::List(Vec::new()),
            None => Expr::Map(Vec::new()),
        })
    }
}
