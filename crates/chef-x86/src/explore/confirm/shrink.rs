//! Makes an input shorter and plainer, step by step, for as long as it shows the same finding.
//! Only a step down in [`weight`] is taken, and nothing is left to chance.

use super::plainness::{leaves, leaves_mut, weight};
use super::{numbers, strings};
use crate::run_folder::Inputs;
use chef_engine::InputValue;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

/// An integer input `xs.length` counts the items `xs[0]`, `xs[1]` and so on.
const LENGTH: &str = ".length";

/// What comes of a run on some inputs.
pub enum Trial {
    /// It shows the finding. These are the inputs that it used.
    Holds(Inputs),
    Differs,
    /// The test's sizes or assumptions rule the inputs out.
    Rejected,
    /// No further run is to be had.
    Spent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Taken,
    Refused,
    Rejected,
}

struct Shrinker<'a> {
    best: Inputs,
    attempt: &'a mut dyn FnMut(&Inputs) -> Trial,
    /// By a hash of the inputs.
    failures: HashMap<u64, Step>,
    is_spent: bool,
}

/// An input's name, and the number of one of its [`leaves`].
type Place = (String, usize);

/// One value to work on. If it is in several places, they change together.
pub struct Focus<'s, 'a> {
    shrinker: &'s mut Shrinker<'a>,
    places: Vec<Place>,
}

/// `start` must hold.
pub fn shrink(start: Inputs, attempt: &mut dyn FnMut(&Inputs) -> Trial) -> Inputs {
    let mut shrinker = Shrinker {
        best: start,
        attempt,
        failures: HashMap::new(),
        is_spent: false,
    };
    loop {
        let before = shrinker.best.clone();
        shrinker.remove_items();
        for pass in [strings::shorten, numbers::lessen, strings::make_plain] {
            for places in shrinker.places() {
                let shrinker = &mut shrinker;
                pass(&mut Focus { shrinker, places });
            }
        }
        shrinker.remove_inputs();
        if shrinker.is_spent || shrinker.best == before {
            return shrinker.best;
        }
    }
}

impl Shrinker<'_> {
    fn try_inputs(&mut self, inputs: Inputs) -> Step {
        if self.is_spent || weight(&inputs) >= weight(&self.best) {
            return Step::Refused;
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(&serde_json::to_vec(&inputs).expect("inputs are JSON"));
        if let Some(&step) = self.failures.get(&hasher.finish()) {
            return step;
        }
        let step = match (self.attempt)(&inputs) {
            Trial::Holds(used) if weight(&used) < weight(&self.best) => {
                self.best = used;
                return Step::Taken;
            }
            Trial::Holds(_) | Trial::Differs => Step::Refused,
            Trial::Rejected => Step::Rejected,
            Trial::Spent => {
                self.is_spent = true;
                Step::Refused
            }
        };
        self.failures.insert(hasher.finish(), step);
        step
    }

    /// First the places of each value that is in several, and then each place by itself.
    fn places(&self) -> Vec<Vec<Place>> {
        let (mut alike, mut index) = (Vec::<Vec<Place>>::new(), HashMap::new());
        let mut single = Vec::new();
        for (name, value) in &self.best.0 {
            for (number, leaf) in leaves(value).into_iter().enumerate() {
                let at = *index.entry(format!("{leaf:?}")).or_insert(alike.len());
                alike.resize(alike.len().max(at + 1), Vec::new());
                alike[at].push((name.clone(), number));
                if !matches!(
                    leaf,
                    InputValue::Integer(0) | InputValue::Float(0) | InputValue::Bool(false)
                ) {
                    single.push(vec![(name.clone(), number)]);
                }
            }
        }
        alike.retain(|places| places.len() > 1);
        [alike, single].concat()
    }

    /// For a guest that does not say which inputs it has used.
    fn remove_inputs(&mut self) {
        for (name, _) in self.best.0.clone().iter().rev() {
            let mut inputs = self.best.clone();
            inputs.0.retain(|input| input.0 != *name);
            self.try_inputs(inputs);
        }
    }

    /// Lowering a length drops only the last items.
    fn remove_items(&mut self) {
        let lists = self.best.0.iter().filter_map(|input| match input.1 {
            InputValue::Integer(length) => Some((input.0.strip_suffix(LENGTH)?.to_owned(), length)),
            _ => None,
        });
        for (list, length) in Vec::from_iter(lists) {
            for index in (0..length.min(self.best.0.len() as i128)).rev() {
                self.try_inputs(without_item(&self.best, &list, index));
            }
        }
    }
}

fn without_item(inputs: &Inputs, list: &str, gone: i128) -> Inputs {
    let adapt = |(name, value): &(String, InputValue)| {
        let rest = name.strip_prefix(list).unwrap_or_default();
        if let (LENGTH, InputValue::Integer(length)) = (rest, value) {
            return Some((name.clone(), InputValue::Integer(length - 1)));
        }
        let item = rest.split_once('[').filter(|(part, _)| {
            part.is_empty() || part.starts_with('.') && !part[1..].contains('.')
        });
        let item = item.and_then(|(part, rest)| {
            let (index, rest) = rest.split_once(']')?;
            Some((part, index.parse::<i128>().ok()?, rest))
        });
        let name = match item {
            Some((_, index, _)) if index == gone => return None,
            Some((part, index, rest)) if index > gone => {
                format!("{list}{part}[{}]{rest}", index - 1)
            }
            _ => name.clone(),
        };
        Some((name, value.clone()))
    };
    Inputs(inputs.0.iter().filter_map(adapt).collect())
}

impl Focus<'_, '_> {
    /// `None` once the value is no longer used, or no run is left.
    pub fn value(&self) -> Option<&InputValue> {
        let (name, number) = &self.places[0];
        let input = self.shrinker.best.0.iter().find(|input| input.0 == *name)?;
        (leaves(&input.1).get(*number).copied()).filter(|_| !self.shrinker.is_spent)
    }

    pub fn try_value(&mut self, value: InputValue) -> Step {
        let inputs = self.with(&value);
        self.shrinker.try_inputs(inputs)
    }

    /// For a string whose length may be an input too.
    pub fn try_shorter(&mut self, value: InputValue, before: usize, after: usize) -> Step {
        let step = self.try_value(value.clone());
        let mut inputs = self.with(&value);
        let mut values = inputs.0.iter_mut().map(|input| &mut input.1);
        match values.find(|value| **value == InputValue::Integer(before as i128)) {
            Some(length) if step != Step::Taken => *length = InputValue::Integer(after as i128),
            _ => return step,
        }
        match self.shrinker.try_inputs(inputs) {
            Step::Rejected => step,
            other => other,
        }
    }

    fn with(&self, value: &InputValue) -> Inputs {
        let mut inputs = self.shrinker.best.clone();
        for (name, whole) in &mut inputs.0 {
            let mut leaves = leaves_mut(whole);
            for (_, number) in self.places.iter().filter(|place| place.0 == *name) {
                if let Some(leaf) = leaves.get_mut(*number) {
                    **leaf = value.clone();
                }
            }
        }
        inputs
    }
}

#[cfg(test)]
mod tests;
