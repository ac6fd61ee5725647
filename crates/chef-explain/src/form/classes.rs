//! The classes of characters that have names. All are within ASCII.

use crate::ranges::Ranges;
use std::sync::LazyLock;

pub struct Class {
    pub members: Ranges,
    /// What one member is, and what several are.
    pub one: &'static str,
    pub several: &'static str,
}

pub static CLASSES: LazyLock<[Class; 8]> = LazyLock::new(|| {
    let class = |one, several, has: fn(&u8) -> bool| Class {
        members: Ranges::of((0..128).filter(has)),
        one,
        several,
    };
    [
        class("a digit", "digits", u8::is_ascii_digit),
        class("a letter", "letters", u8::is_ascii_alphabetic),
        class("lowercase", "lowercase", u8::is_ascii_lowercase),
        class("uppercase", "uppercase", u8::is_ascii_uppercase),
        class("alphanumeric", "alphanumeric", u8::is_ascii_alphanumeric),
        class("a hex digit", "hex digits", u8::is_ascii_hexdigit),
        class("whitespace", "whitespace", |c| matches!(c, 9..=13 | b' ')),
        class("ASCII", "ASCII", u8::is_ascii),
    ]
});

pub fn named(members: &Ranges) -> Option<&'static Class> {
    CLASSES.iter().find(|class| class.members == *members)
}

/// Roughly how much it takes to write the class down.
pub fn weight(members: &Ranges) -> usize {
    named(members).map_or_else(|| members.weight(), |_| 3)
}

/// What lowercases to this code.
pub fn both_cases(code: u32) -> Ranges {
    match u8::try_from(code) {
        Ok(b'a'..=b'z') => Ranges::of([code - 32, code]),
        Ok(b'A'..=b'Z') => Ranges::default(),
        _ => Ranges::only(code),
    }
}
