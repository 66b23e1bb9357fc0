//! Building a Markdown document block by block.

/// Markdown, with a blank line after every block.
#[derive(Default)]
pub struct Markdown(pub String);

impl Markdown {
    /// Adds a heading, paragraph or image.
    pub fn block(&mut self, text: impl AsRef<str>) {
        self.0.extend([text.as_ref().trim_end(), "\n\n"]);
    }

    /// Adds a table whose header is `corner` and then `columns`.
    pub fn table_with_corner(
        &mut self,
        corner: &str,
        columns: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let columns: Vec<String> = columns.into_iter().map(|name| name.to_string()).collect();
        let header = [corner]
            .into_iter()
            .chain(columns.iter().map(String::as_str));
        self.table(&Vec::from_iter(header), rows);
    }

    /// Adds a table.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let mut text = format!(
            "| {} |\n|{}\n",
            header.join(" | "),
            "---|".repeat(header.len())
        );
        text.extend(
            rows.into_iter()
                .map(|cells| format!("| {} |\n", cells.join(" | "))),
        );
        self.block(text);
    }
}
