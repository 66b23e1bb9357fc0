//! Building a Markdown document block by block.

/// Markdown, with a blank line after every block.
#[derive(Default)]
pub struct Markdown(pub String);

impl Markdown {
    /// Adds a heading, paragraph or image.
    pub fn block(&mut self, text: impl AsRef<str>) {
        self.0.extend([text.as_ref().trim_end(), "\n\n"]);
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
