//! Tokens to a tree: statements here, and what they hold in `expression`.

mod expression;
mod promotion;

use super::lexer::{self, Token, is_word};
use super::tree::{Assignment, Expr, Language, Program, Slot, Statement, Target, Type, Variable};
use super::value::Value;
use crate::error::{Error, Result};
use crate::json::brief;

/// The parser and the runner recurse on what nests.
const MAX_NESTING: usize = 64;
/// Names are searched one by one, and every variable is cleared for every run.
const MAX_VARIABLES: usize = 256;

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    language: Language,
    /// Those in scope, the innermost last.
    locals: Vec<(&'a str, Variable)>,
    inputs: Vec<(String, Slot)>,
    slots: usize,
    depth: usize,
    loops: usize,
}

pub(super) fn parse(source: &str, language: Language) -> Result<Program> {
    let tokens = lexer::tokens(source);
    let mut parser = Parser {
        tokens,
        next: 0,
        language,
        locals: Vec::new(),
        inputs: Vec::new(),
        slots: 0,
        depth: 0,
        loops: 0,
    };
    let mut body = match language {
        Language::Painless | Language::Formula => parser.statements()?,
        Language::Expression => vec![Statement::Evaluate(parser.expression()?)],
    };
    if body.is_empty() || !parser.peek(0).is_empty() {
        return Err(parser.unexpected());
    }
    // The last expression is the result.
    if let Some(last) = body.pop() {
        body.push(if let Statement::Evaluate(result) = last { Statement::Return(result) } else { last });
    }
    Ok(Program { language, body, inputs: parser.inputs, slots: parser.slots })
}

fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "def" | "Object" => Type::Any,
        "boolean" | "Boolean" => Type::Boolean,
        "byte" => Type::Byte,
        "short" => Type::Short,
        "int" | "Integer" => Type::Int,
        "long" | "Long" => Type::Long,
        "float" | "Float" => Type::Float,
        "double" | "Double" => Type::Double,
        "Number" => Type::Number,
        "String" => Type::String,
        "List" | "ArrayList" | "Collection" => Type::List,
        "Map" | "HashMap" | "LinkedHashMap" => Type::Map,
        "ZonedDateTime" | "Instant" => Type::Date,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    fn statements(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !matches!(self.peek(0), "" | "}") {
            if !self.take(";") {
                statements.push(self.statement()?);
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement> {
        let statement = match self.peek(0) {
            "{" => return self.scoped(Self::block),
            "if" => return self.branches(),
            "for" | "while" => return self.scoped(Self::repetition),
            word @ ("do" | "try" | "throw" | "switch" | "void") => return Err(unsupported("keyword", word)),
            "break" | "continue" if self.loops == 0 => return Err(self.unexpected()),
            "break" => self.expect("break").map(|()| Statement::Break)?,
            "continue" => self.expect("continue").map(|()| Statement::Continue)?,
            "return" => {
                self.next += 1;
                let is_bare = matches!(self.peek(0), "" | ";" | "}");
                Statement::Return(if is_bare { Expr::Constant(Value::Null) } else { self.expression()? })
            }
            _ => self.declaration_or_expression()?,
        };
        if !matches!(self.peek(0), "" | "}") {
            self.expect(";")?;
        }
        Ok(statement)
    }

    fn block(&mut self) -> Result<Statement> {
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}").map(|()| Statement::Block(statements))
    }

    fn branches(&mut self) -> Result<Statement> {
        let mut branches = Vec::new();
        while self.take("if") {
            branches.push((self.in_parentheses()?, self.scoped(Self::statement)?));
            if !self.take("else") {
                return Ok(Statement::If { branches, otherwise: None });
            }
        }
        Ok(Statement::If { branches, otherwise: Some(Box::new(self.scoped(Self::statement)?)) })
    }

    fn repetition(&mut self) -> Result<Statement> {
        if self.take("while") {
            return Ok(Statement::While {
                condition: self.in_parentheses()?,
                body: self.body()?,
                afterwards: None,
            });
        }
        self.expect("for")?;
        self.expect("(")?;
        if self.peek(1) == "in" || self.peek(2) == ":" {
            let declared = if self.peek(1) == "in" { Type::Any } else { self.type_name()? };
            let name = self.word()?;
            self.next += 1;
            let items = self.expression()?;
            self.expect(")")?;
            return Ok(Statement::Each {
                variable: self.declare(name, declared)?,
                items,
                body: self.body()?,
            });
        }
        let start = self.before(";", Self::declaration_or_expression)?;
        let condition = self.before(";", Self::expression)?.unwrap_or(Expr::Constant(Value::Bool(true)));
        let afterwards = self.before(")", Self::expression)?;
        let repeated = Statement::While { condition, body: self.body()?, afterwards };
        Ok(Statement::Block(start.into_iter().chain([repeated]).collect()))
    }

    fn body(&mut self) -> Result<Box<Statement>> {
        self.loops += 1;
        let body = self.statement()?;
        self.loops -= 1;
        Ok(Box::new(body))
    }

    fn declaration_or_expression(&mut self) -> Result<Statement> {
        let is_array = self.peek(1) == "[" && self.peek(2) == "]";
        if !is_word(self.peek(0))
            || !(is_array || is_word(self.peek(1)))
            || self.peek(0) == "new"
            || self.peek(1) == "instanceof"
        {
            return self.expression().map(Statement::Evaluate);
        }
        let mut declared = self.type_name()?;
        if is_array {
            self.next += 2;
            declared = Type::List;
        }
        let mut assignments = Vec::new();
        while assignments.is_empty() || self.take(",") {
            let name = self.word()?;
            if self.peek(0) == "(" {
                return Err(unsupported("declaration of the function", name));
            }
            let value = if self.take("=") { self.expression()? } else { Expr::Constant(initial(declared)) };
            let target = Target::Variable(self.declare(name, declared)?);
            let assignment = Assignment { target, operator: None, value, gives_old_value: false };
            assignments.push(Statement::Evaluate(Expr::Assign(Box::new(assignment))));
        }
        Ok(Statement::Block(assignments))
    }

    fn in_parentheses(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let inside = self.expression()?;
        self.expect(")").map(|()| inside)
    }

    /// What stands before `end`, if anything does.
    fn before<T>(&mut self, end: &str, read: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let found = if self.peek(0) == end { None } else { Some(read(self)?) };
        self.expect(end).map(|()| found)
    }

    /// Reads one level further in. What is declared there ends there.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(Error::limit(format!("it is nested past the limit of {MAX_NESTING} levels")));
        }
        let locals = self.locals.len();
        self.depth += 1;
        let inside = read(self)?;
        self.depth -= 1;
        self.locals.truncate(locals);
        Ok(inside)
    }

    fn declare(&mut self, name: &'a str, declared: Type) -> Result<Variable> {
        if self.locals.iter().any(|(other, _)| *other == name) {
            return Err(Error::argument(format!("the variable [{}] is already defined", brief(&name))));
        }
        let variable = Variable { slot: self.new_slot()?, declared };
        self.locals.push((name, variable));
        Ok(variable)
    }

    /// A name that was not declared is an input.
    fn variable(&mut self, name: &str) -> Result<Variable> {
        if let Some((_, variable)) = self.locals.iter().find(|(other, _)| *other == name) {
            return Ok(*variable);
        }
        let slot = match self.inputs.iter().find(|(other, _)| other == name) {
            Some(&(_, slot)) => slot,
            None => self.new_slot().inspect(|&slot| self.inputs.push((name.into(), slot)))?,
        };
        Ok(Variable { slot, declared: if name == "_score" { Type::Double } else { Type::Any } })
    }

    fn new_slot(&mut self) -> Result<Slot> {
        if self.slots == MAX_VARIABLES {
            return Err(Error::limit(format!("it has more variables than the limit of {MAX_VARIABLES}")));
        }
        self.slots += 1;
        Ok(self.slots - 1)
    }

    fn type_name(&mut self) -> Result<Type> {
        let name = self.word()?;
        type_named(name).ok_or_else(|| unsupported("type", name))
    }

    /// Empty past the end.
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |token| token.text)
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek(0) == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn word(&mut self) -> Result<&'a str> {
        let word = Some(self.peek(0)).filter(|text| is_word(text)).ok_or_else(|| self.unexpected())?;
        self.next += 1;
        Ok(word)
    }

    fn unexpected(&self) -> Error {
        match self.tokens.get(self.next) {
            None => Error::argument("it ends too soon"),
            Some(token) if matches!(token.text, "=~" | "==~" | "/") => {
                unsupported("regular expression", token.rest)
            }
            Some(token) if matches!(token.text, "->" | "::") => {
                unsupported("lambda or method reference", token.rest)
            }
            Some(token) if matches!(token.text, "===" | "!==") => unsupported("operator", token.text),
            Some(token) => Error::argument(format!("it cannot be read from {:?} on", brief(&token.rest))),
        }
    }
}

/// What a variable holds that was declared without a value.
fn initial(declared: Type) -> Value {
    match declared {
        Type::Boolean => Value::Bool(false),
        Type::Byte | Type::Short | Type::Int | Type::Long | Type::Float | Type::Double => Value::Int(0),
        _ => Value::Null,
    }
}

fn unsupported(what: &str, name: &str) -> Error {
    Error::unsupported(format!("the {what} {:?} is not supported", brief(&name)))
}
