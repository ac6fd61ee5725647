//! Hints from the text of a source line, in any language. They choose among true forms, and never
//! make one true.

use num_bigint::BigInt;

#[derive(Default)]
pub struct Hints {
    /// Its integers, in decimal or hexadecimal.
    pub numerals: Vec<BigInt>,
    /// What its string literals hold.
    quoted: String,
    /// The rest.
    code: String,
}

impl Hints {
    pub fn of(source: &str) -> Hints {
        let (mut hints, mut quote) = (Hints::default(), None);
        let mut characters = source.chars();
        while let Some(c) = characters.next() {
            match (quote, c) {
                (None, '"' | '\'') => quote = Some(c),
                (None, _) => hints.code.push(c),
                (Some(_), '\\') => _ = characters.next(),
                (Some(open), _) if open == c => quote = None,
                (Some(_), _) => hints.quoted.push(c),
            }
        }
        let words = hints.code.split(|c: char| !c.is_alphanumeric() && c != '_');
        let parse = |word: &str| match word.strip_prefix("0x") {
            Some(digits) => BigInt::parse_bytes(digits.as_bytes(), 16),
            None => BigInt::parse_bytes(word.as_bytes(), 10),
        };
        for numeral in words.filter_map(parse) {
            let negative = hints
                .code
                .contains(&format!("-{numeral}"))
                .then(|| -&numeral);
            hints.numerals.extend(negative.into_iter().chain([numeral]));
        }
        hints
    }

    pub fn quotes(&self, code: &BigInt) -> bool {
        let character = u32::try_from(code).ok().and_then(char::from_u32);
        character.is_some_and(|c| self.quoted.contains(c))
    }

    pub fn compares(&self) -> bool {
        let code = self
            .code
            .replace("<<", "")
            .replace(">>", "")
            .replace("->", "");
        ["==", "!=", "~=", "<", ">", " in "]
            .iter()
            .any(|sign| code.contains(sign))
    }

    pub fn masks(&self) -> bool {
        self.code.replace("&&", "").contains('&')
    }
}
