//! Java's arithmetic: operands widen to the wider of their types, and whole numbers wrap.

use std::cmp::Ordering;

use super::failure;
use super::heap::Heap;
use super::tree::{Operator, Type};
use super::value::Value;
use crate::error::{Error, Result};

/// Two numbers in their common type.
pub(super) enum Pair {
    Ints(i32, i32),
    Longs(i64, i64),
    Floats(f32, f32),
    Doubles(f64, f64),
}

impl Pair {
    #[inline]
    pub fn of(a: &Value, b: &Value) -> Option<Self> {
        use Value::{Float, Int, Long};
        let single =
            |value: &Value| if let Float(it) = value { Some(*it) } else { Some(value.as_i64()? as f32) };
        Some(match (a, b) {
            (Int(a), Int(b)) => Self::Ints(*a, *b),
            (Int(_) | Long(_), Int(_) | Long(_)) => Self::Longs(a.as_i64()?, b.as_i64()?),
            (Int(_) | Long(_) | Float(_), Int(_) | Long(_) | Float(_)) => {
                Self::Floats(single(a)?, single(b)?)
            }
            _ if a.is_number() && b.is_number() => Self::Doubles(a.as_f64()?, b.as_f64()?),
            _ => return None,
        })
    }

    pub fn order(&self) -> Option<Ordering> {
        match self {
            Self::Ints(a, b) => a.partial_cmp(b),
            Self::Longs(a, b) => a.partial_cmp(b),
            Self::Floats(a, b) => a.partial_cmp(b),
            Self::Doubles(a, b) => a.partial_cmp(b),
        }
    }
}

pub(super) fn apply(operator: Operator, a: &Value, b: &Value, heap: &Heap) -> Result<Value> {
    use Operator::*;
    let Some(pair) = Pair::of(a, b) else { return apply_to_others(operator, a, b, heap) };
    let holds = |test: fn(Ordering) -> bool| Value::Bool(pair.order().is_some_and(test));
    let mismatch = || cannot_apply(operator, a, b);
    Ok(match (operator, &pair) {
        (Equal, _) => holds(Ordering::is_eq),
        (NotEqual, _) => Value::Bool(pair.order() != Some(Ordering::Equal)),
        (Less, _) => holds(Ordering::is_lt),
        (LessOrEqual, _) => holds(Ordering::is_le),
        (Greater, _) => holds(Ordering::is_gt),
        (GreaterOrEqual, _) => holds(Ordering::is_ge),
        (ShiftLeft | ShiftRight | ShiftRightUnsigned, _) => shift(operator, a, b.whole()? as u32)?,
        (_, &Pair::Ints(a, b)) => Value::Int(on_whole(operator, a.into(), b.into())? as i32),
        (_, &Pair::Longs(a, b)) => Value::Long(on_whole(operator, a, b)?),
        // A double has room for the exact result to round to the same float.
        (_, &Pair::Floats(a, b)) => {
            Value::Float(on_fractions(operator, a.into(), b.into()).ok_or_else(mismatch)? as f32)
        }
        (_, &Pair::Doubles(a, b)) => Value::Double(on_fractions(operator, a, b).ok_or_else(mismatch)?),
    })
}

fn apply_to_others(operator: Operator, a: &Value, b: &Value, heap: &Heap) -> Result<Value> {
    Ok(match (operator, a, b) {
        (Operator::Equal, ..) => Value::Bool(heap.equals(a, b, 0)?),
        (Operator::NotEqual, ..) => Value::Bool(!heap.equals(a, b, 0)?),
        (Operator::Add, Value::Text(_), _) | (Operator::Add, _, Value::Text(_)) => {
            let mut text = String::new();
            heap.spell(a, &mut text, 0)?;
            heap.spell(b, &mut text, 0)?;
            Value::Text(text.into())
        }
        (Operator::BitAnd, Value::Bool(a), Value::Bool(b)) => Value::Bool(a & b),
        (Operator::BitOr, Value::Bool(a), Value::Bool(b)) => Value::Bool(a | b),
        (Operator::BitXor, Value::Bool(a), Value::Bool(b)) => Value::Bool(a ^ b),
        _ => return Err(cannot_apply(operator, a, b)),
    })
}

fn cannot_apply(operator: Operator, a: &Value, b: &Value) -> Error {
    failure(format_args!("cannot apply [{operator:?}] to {} and {}", a.kind(), b.kind()))
}

fn on_whole(operator: Operator, a: i64, b: i64) -> Result<i64> {
    Ok(match operator {
        Operator::Divide | Operator::Remainder if b == 0 => return Err(failure("/ by zero")),
        Operator::Add => a.wrapping_add(b),
        Operator::Subtract => a.wrapping_sub(b),
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a.wrapping_div(b),
        Operator::Remainder => a.wrapping_rem(b),
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        _ => a ^ b,
    })
}

fn on_fractions(operator: Operator, a: f64, b: f64) -> Option<f64> {
    Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        _ => return None,
    })
}

fn shift(operator: Operator, number: &Value, by: u32) -> Result<Value> {
    Ok(match (operator, number) {
        (Operator::ShiftLeft, Value::Int(number)) => Value::Int(number.wrapping_shl(by)),
        (Operator::ShiftRight, Value::Int(number)) => Value::Int(number.wrapping_shr(by)),
        (_, Value::Int(number)) => Value::Int(number.cast_unsigned().wrapping_shr(by).cast_signed()),
        (Operator::ShiftLeft, _) => Value::Long(number.whole()?.wrapping_shl(by)),
        (Operator::ShiftRight, _) => Value::Long(number.whole()?.wrapping_shr(by)),
        _ => Value::Long(number.whole()?.cast_unsigned().wrapping_shr(by).cast_signed()),
    })
}

pub(super) fn negate(value: &Value) -> Result<Value> {
    Ok(match *value {
        Value::Int(number) => Value::Int(number.wrapping_neg()),
        Value::Long(number) => Value::Long(number.wrapping_neg()),
        Value::Float(number) => Value::Float(-number),
        _ => Value::Double(-value.number()?),
    })
}

pub(super) fn is_instance(value: &Value, of: Type) -> bool {
    match (of, value) {
        (Type::Any, _) => *value != Value::Null,
        (Type::Number, _) => value.is_number(),
        (Type::Boolean, Value::Bool(_))
        | (Type::Int, Value::Int(_))
        | (Type::Long, Value::Long(_))
        | (Type::Float, Value::Float(_))
        | (Type::Double, Value::Double(_))
        | (Type::String, Value::Text(_))
        | (Type::Date, Value::Date(_))
        | (Type::List, Value::List(_) | Value::Field(_))
        | (Type::Map, Value::Map(_) | Value::Document) => true,
        _ => false,
    }
}

/// An explicit cast, which may lose digits.
pub(super) fn cast(value: Value, to: Type) -> Result<Value> {
    let int = || value.as_i64().map_or_else(|| value.number().map(|it| it as i32), |it| Ok(it as i32));
    Ok(match to {
        Type::Byte => Value::Int((int()? as i8).into()),
        Type::Short => Value::Int((int()? as i16).into()),
        Type::Int => Value::Int(int()?),
        Type::Long => Value::Long(value.as_i64().map_or_else(|| value.number().map(|it| it as i64), Ok)?),
        Type::Float => Value::Float(value.as_i64().map_or(value.number()? as f32, |it| it as f32)),
        Type::Double => Value::Double(value.number()?),
        Type::Boolean => Value::Bool(value.boolean()?),
        _ if value == Value::Null || is_instance(&value, to) => value,
        _ => return Err(value.is_not(&format!("a {to:?}"))),
    })
}

/// `old OP= value`. As in Java, a number keeps its type: an int that gains 1.5 is an int.
pub(super) fn update(operator: Operator, old: &Value, value: &Value, heap: &Heap) -> Result<Value> {
    let new = apply(operator, old, value, heap)?;
    match number_type(old).filter(|_| new.is_number()) {
        Some(own) => cast(new, own),
        None => Ok(new),
    }
}

/// From the narrowest to the widest.
pub(super) const NUMBER_TYPES: [Type; 4] = [Type::Int, Type::Long, Type::Float, Type::Double];

pub(super) fn number_type(value: &Value) -> Option<Type> {
    NUMBER_TYPES.into_iter().find(|&each| is_instance(value, each))
}

/// The cast of an assignment, which may only widen.
pub(super) fn widen(value: Value, to: Type) -> Result<Value> {
    let narrows = match to {
        Type::Byte | Type::Short | Type::Int => !matches!(value, Value::Int(_)),
        Type::Long => value.as_i64().is_none(),
        Type::Float => matches!(value, Value::Double(_)),
        _ => false,
    };
    if narrows {
        let to = format!("{to:?}").to_lowercase();
        return Err(failure(format_args!("{} cannot be assigned to [{to}] without a cast", value.kind())));
    }
    cast(value, to)
}
