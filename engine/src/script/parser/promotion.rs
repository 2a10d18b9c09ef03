//! The one place where Java needs types before a run: `c ? 1 : 2.0` is a double, whichever branch is taken.

use crate::script::arithmetic::{NUMBER_TYPES, number_type};
use crate::script::functions::Function;
use crate::script::tree::{Expr, Operation, Operator, Type};

/// As in Painless, nothing is widened if either branch is a `def`.
pub(super) fn conditional(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let common = type_of(&then).and_then(|then| wider(then, type_of(&otherwise)?));
    let choice = Expr::Conditional(Box::new([condition, then, otherwise]));
    match common {
        Some(common) => Expr::Cast(common, Box::new(choice)),
        None => choice,
    }
}

/// `None` unless both are types of numbers.
fn wider(a: Type, b: Type) -> Option<Type> {
    let width = |of| NUMBER_TYPES.iter().position(|&each| each == of);
    Some(NUMBER_TYPES[width(a)?.max(width(b)?)])
}

fn type_of(expr: &Expr) -> Option<Type> {
    use Operator::{Add, Divide, Multiply, Remainder, Subtract};
    match expr {
        Expr::Constant(value) => number_type(value),
        Expr::Variable(variable) => Some(variable.declared),
        Expr::Cast(to, _) => Some(*to),
        Expr::Negate(operand) => type_of(operand),
        Expr::Call(
            Function::Unary(_) | Function::Binary(_) | Function::Decay(..) | Function::Vectors(_),
            _,
        ) => Some(Type::Double),
        Expr::Operations(first, operations) => {
            operations.iter().try_fold(type_of(first)?, |left, next| match next {
                Operation::Binary(Add | Subtract | Multiply | Divide | Remainder, right) => {
                    wider(left, type_of(right)?)
                }
                _ => None,
            })
        }
        _ => None,
    }
}
