//! How a path's inputs nest in lists, tuples and dicts. A value is kept as its parts in prefix
//! order, which is the order in which a guest declares them.

use crate::InputValue;
use crate::abi::kind;
use rustc_hash::FxHashMap;

/// Readers of a test recurse, and JSON parsers give up at about a hundred levels.
const DEEPEST: usize = 32;
const MOST_PARTS: usize = 1 << 20;

/// A container's head, or all of any other value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Scalar(InputValue),
    List(usize),
    Tuple(usize),
    /// Counts both keys and values.
    Dict(usize),
}

impl Part {
    /// `None` unless this `chef_input_kind` is a container that can have `len` parts.
    pub fn container(code: u32, len: usize) -> Option<Part> {
        match code {
            kind::LIST => Some(Part::List(len)),
            kind::TUPLE => Some(Part::Tuple(len)),
            kind::DICT if len.is_multiple_of(2) => Some(Part::Dict(len)),
            _ => None,
        }
    }

    fn children(&self) -> usize {
        match *self {
            Part::Scalar(_) => 0,
            Part::List(len) | Part::Tuple(len) | Part::Dict(len) => len,
        }
    }
}

pub(crate) fn take_apart(value: &InputValue, parts: &mut Vec<Part>) {
    match value {
        InputValue::List(items) | InputValue::Tuple(items) => {
            parts.push(match value {
                InputValue::List(_) => Part::List(items.len()),
                _ => Part::Tuple(items.len()),
            });
            items.iter().for_each(|item| take_apart(item, parts));
        }
        InputValue::Dict(entries) => {
            parts.push(Part::Dict(2 * entries.len()));
            for (key, value) in entries {
                take_apart(key, parts);
                take_apart(value, parts);
            }
        }
        scalar => parts.push(Part::Scalar(scalar.clone())),
    }
}

/// `None` if the parts end too soon.
fn assemble(parts: &mut impl Iterator<Item = Part>) -> Option<InputValue> {
    Some(match parts.next()? {
        Part::Scalar(value) => value,
        Part::List(len) => InputValue::List(repeat(len, || assemble(parts))?),
        Part::Tuple(len) => InputValue::Tuple(repeat(len, || assemble(parts))?),
        Part::Dict(len) => {
            InputValue::Dict(repeat(len / 2, || assemble(parts).zip(assemble(parts)))?)
        }
    })
}

fn repeat<T>(count: usize, mut next: impl FnMut() -> Option<T>) -> Option<Vec<T>> {
    (0..count).map(|_| next()).collect()
}

/// The inputs as tests show them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shapes {
    /// The name of each outermost value.
    names: Vec<String>,
    /// For each of them, the highest number that has been put after it.
    uses: FxHashMap<String, usize>,
    /// `None` stands for the next symbolic leaf.
    parts: Vec<Option<Part>>,
    /// Where the latest outermost value begins, and the name that the guest gave it.
    latest: (usize, String),
    /// How many parts each open container lacks, the innermost last.
    open: Vec<usize>,
}

impl Shapes {
    /// Returns the leaf's name in tests and explanations.
    pub fn add_leaf(&mut self, name: String) -> String {
        self.add(name, None)
    }

    pub fn add_part(&mut self, name: String, part: Part) -> Result<(), String> {
        if self.parts.len() >= MOST_PARTS {
            return Err(format!("one path's inputs have at most {MOST_PARTS} parts"));
        }
        if self.open.len() == DEEPEST && part.children() > 0 {
            return Err(format!("an input nests at most {DEEPEST} containers"));
        }
        self.add(name, Some(part));
        Ok(())
    }

    fn add(&mut self, name: String, part: Option<Part>) -> String {
        match self.open.last_mut() {
            Some(lacking) => *lacking -= 1,
            None => {
                let unused = self.claim(&name);
                self.names.push(unused);
                self.latest = (self.parts.len(), name.clone());
            }
        }
        self.open.extend(part.as_ref().map(Part::children));
        while self.open.pop_if(|lacking| *lacking == 0).is_some() {}
        self.parts.push(part);
        let within = name.strip_prefix(&self.latest.1).unwrap_or(&name);
        format!("{}{within}", self.latest_place().0)
    }

    /// The name itself if it is new, and else the first free one of `name#2`, `name#3` and so on.
    fn claim(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while self.uses.contains_key(&name) {
            let uses = self
                .uses
                .get_mut(stem)
                .expect("it was the first to be tried");
            *uses += 1;
            name = format!("{stem}#{uses}");
        }
        self.uses.insert(name.clone(), 1);
        name
    }

    /// The name of the latest outermost value, and the number of the latest part within it.
    pub fn latest_place(&self) -> (&str, usize) {
        let name = self.names.last().expect("a part has been added");
        (name, self.parts.len() - 1 - self.latest.0)
    }

    /// Leaves out a container that the path did not live to complete.
    pub fn fill(&self, mut leaves: impl Iterator<Item = InputValue>) -> Vec<(String, InputValue)> {
        let mut parts = (self.parts.iter())
            .map_while(|part| part.clone().or_else(|| leaves.next().map(Part::Scalar)));
        let value = |name: &String| Some((name.clone(), assemble(&mut parts)?));
        self.names.iter().map_while(value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use InputValue::{Bool, Dict, Integer, List, Tuple};

    #[test]
    fn leaves_are_named_after_their_container_and_put_back_into_it() {
        let (mut shapes, mut names) = (Shapes::default(), Vec::new());
        names.push(shapes.add_leaf("x".into()));
        let key = Part::Scalar(Integer(7));
        for part in [Part::Dict(2), key, Part::List(2), Part::Tuple(0)] {
            shapes.add_part("x".into(), part).unwrap();
        }
        names.push(shapes.add_leaf("x[7][1]".into()));
        assert_eq!(shapes.latest_place(), ("x#2", 4));
        shapes.add_part("unfinished".into(), Part::List(1)).unwrap();
        assert_eq!(names, ["x", "x#2[7][1]"]);

        let nested = Dict(vec![(Integer(7), List(vec![Tuple(vec![]), Bool(true)]))]);
        let mut parts = Vec::new();
        take_apart(&nested, &mut parts);
        assert_eq!(assemble(&mut parts.into_iter()).as_ref(), Some(&nested));
        assert_eq!(
            shapes.fill([Integer(1), Bool(true)].into_iter()),
            [("x".into(), Integer(1)), ("x#2".into(), nested)]
        );
    }

    #[test]
    fn nesting_is_bounded() {
        let mut shapes = Shapes::default();
        let mut open = || shapes.add_part("x".into(), Part::List(1));
        assert!((0..DEEPEST).all(|_| open().is_ok()));
        assert!(open().is_err());
    }
}
