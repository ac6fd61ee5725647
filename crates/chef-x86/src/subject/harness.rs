//! The script that stands for `--function` or `diff`.

use super::Options;

const BOUNDS: &str = "# Bounds: ";

/// What a written script says of itself.
pub struct Heading<'a> {
    pub bounds: &'a str,
    pub is_diff: bool,
}

impl Heading<'_> {
    pub fn of(script: &str) -> Option<Heading<'_>> {
        Some(Heading {
            bounds: script.lines().next()?.strip_prefix(BOUNDS)?,
            is_diff: script.contains("(DifferenceTest):\n"),
        })
    }
}

pub struct Harness {
    function: String,
    other: Option<String>,
    options: Options,
    max_size: u32,
    max_items: u32,
    max_depth: u32,
    int_bits: u32,
}

/// JSON's strings are Python's too.
fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("text is JSON")
}

impl Harness {
    /// The script spells every bound out, so that a run keeps its meaning if the defaults change.
    pub fn new(function: String, other: Option<String>, options: Options) -> Harness {
        Harness {
            function,
            other,
            max_size: options.max_size.unwrap_or(32),
            max_items: options.max_items.unwrap_or(4),
            max_depth: options.max_depth.unwrap_or(3),
            int_bits: options.int_bits.unwrap_or(64),
            options,
        }
    }

    fn is_diff(&self) -> bool {
        self.other.is_some()
    }

    /// The function's own.
    pub fn name(&self) -> &str {
        (self.function.rsplit([':', '.']).next()).expect("a split gives a part")
    }

    fn class(&self) -> String {
        let words = self.name().split('_').flat_map(|word| {
            let mut letters = word.chars();
            let first = letters.next().into_iter().flat_map(char::to_uppercase);
            first.chain(letters)
        });
        let name = String::from_iter(words.skip_while(|letter| letter.is_numeric()));
        match (self.is_diff(), name.as_str()) {
            (true, _) => name + "Diff",
            (false, "Function") => "OwnFunctionTest".into(),
            (false, _) => name + "Test",
        }
    }

    pub fn source(&self) -> String {
        let (base, errors) = match self.is_diff() {
            true => ("DifferenceTest", "alike"),
            false => ("FunctionTest", "expected"),
        };
        let mut settings = vec![("function", quoted(&self.function))];
        settings.extend(self.other.iter().map(|other| ("other", quoted(other))));
        settings.extend(self.options.hints.iter().map(|it| ("hints", quoted(it))));
        let mut imports = Vec::new();
        if !self.options.expect.is_empty() {
            let modules = self
                .options
                .expect
                .iter()
                .filter_map(|name| module_of(name));
            imports.extend(modules.map(|module| format!("import {module}\n")));
            imports.sort();
            imports.dedup();
            let classes = self.options.expect.iter();
            let classes = String::from_iter(classes.map(|it| it.replace(':', ".") + ", "));
            settings.push((errors, format!("({})", classes.trim_end())));
        }
        let truth = |flag| if flag { "True" } else { "False" }.to_owned();
        settings.extend([
            ("max_size", self.max_size.to_string()),
            ("max_items", self.max_items.to_string()),
            ("max_depth", self.max_depth.to_string()),
            ("int_bits", self.int_bits.to_string()),
            ("ascii", truth(self.options.ascii)),
            ("warm_up", truth(self.options.warm_up)),
        ]);
        let body = settings
            .iter()
            .map(|(name, it)| format!("    {name} = {it}\n"));
        format!(
            "{BOUNDS}{}.\n{}from chef import {base}\n\n\nclass {}({base}):\n{}",
            self.bounds(),
            imports.concat(),
            self.class(),
            String::from_iter(body)
        )
    }

    fn bounds(&self) -> String {
        let alphabet = if self.options.ascii {
            "ASCII"
        } else {
            "Unicode"
        };
        format!(
            "{alphabet} text and bytes of up to {}, {} items, depth {}, {}-bit ints; \
             an iterator's first 1,000 items",
            self.max_size, self.max_items, self.max_depth, self.int_bits
        )
    }
}

/// `None` for a built-in class.
fn module_of(class: &str) -> Option<&str> {
    let parts = class.split_once(':').or(class.rsplit_once('.'));
    parts.map(|(module, _)| module)
}
