//! The few pieces of HTML that the page is made of. Only `escape` takes plain text.

pub fn escape(text: &str) -> String {
    let text = crate::terminal::escape(text);
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

pub fn element(tag: &str, content: &str) -> String {
    format!("<{tag}>{content}</{tag}>\n")
}

pub fn section(heading: &str, explanation: &str, content: &str) -> String {
    element("h2", heading) + &element("p", explanation) + content
}

pub fn table(header: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let header = String::from_iter(header.iter().map(|name| element("th", name.as_ref())));
    let rows = rows.iter().map(|row| {
        let cells = String::from_iter(row.iter().map(|cell| element("td", cell)));
        element("tr", &cells)
    });
    element(
        "table",
        &(element("tr", &header) + &String::from_iter(rows)),
    )
}
