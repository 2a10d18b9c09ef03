//! A script with its names resolved.
//!
//! Runs of operators, of accesses and of `else if` are lists, so the tree is only as deep as the source nests.

use std::sync::Arc;

use super::functions::Function;
use super::methods::Method;
use super::value::Value;

/// A variable's place among a run's variables.
pub(super) type Slot = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Painless,
    /// Lucene's: every value is a double, and a missing one is 0.
    Expression,
    /// A similarity's: the inputs have dotted names, such as `doc.freq`.
    Formula,
}

pub(super) struct Program {
    pub language: Language,
    pub body: Vec<Statement>,
    /// The variables that it reads and does not declare.
    pub inputs: Vec<(String, Slot)>,
    pub slots: usize,
}

impl Program {
    pub fn slot_of(&self, input: &str) -> Option<Slot> {
        self.inputs.iter().find(|(name, _)| name == input).map(|&(_, slot)| slot)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Any,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Number,
    String,
    List,
    Map,
    Date,
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub slot: Slot,
    pub declared: Type,
}

pub(super) enum Statement {
    Evaluate(Expr),
    Block(Vec<Statement>),
    If { branches: Vec<(Expr, Statement)>, otherwise: Option<Box<Statement>> },
    While { condition: Expr, body: Box<Statement>, afterwards: Option<Expr> },
    Each { variable: Variable, items: Expr, body: Box<Statement> },
    Return(Expr),
    Break,
    Continue,
}

pub(super) enum Expr {
    Constant(Value),
    Variable(Variable),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    /// `new ArrayList(…)` or `new HashMap(…)`.
    Copy(Type, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Cast(Type, Box<Expr>),
    /// Applied from the left.
    Operations(Box<Expr>, Vec<Operation>),
    Conditional(Box<[Expr; 3]>),
    Path(Box<Expr>, Vec<Access>),
    Call(Function, Vec<Expr>),
    Assign(Box<Assignment>),
}

pub(super) enum Operation {
    Binary(Operator, Expr),
    And(Expr),
    Or(Expr),
    /// `?:`
    OrElse(Expr),
    InstanceOf(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

pub(super) struct Access {
    pub step: Step,
    /// `?.`
    pub passes_null: bool,
}

pub(super) enum Step {
    /// A map's key, or else the getter that the name stands for.
    Member(Arc<str>, Option<Method>),
    Index(Expr),
    Method(Method, Vec<Expr>),
    RemoveIf(Variable, Expr),
}

pub(super) struct Assignment {
    pub target: Target,
    /// That of `+=` and the like.
    pub operator: Option<Operator>,
    pub value: Expr,
    /// As `x++` does.
    pub gives_old_value: bool,
}

pub(super) enum Target {
    Variable(Variable),
    Element { container: Expr, key: Expr },
}
